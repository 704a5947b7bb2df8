"""A published clip is held once, and nothing that was paid for is bought again because of that."""

import shutil
from functools import partial

import pyarrow.parquet as pq
import pytest
from support.crashes import plain_build, states_of
from support.project import NO_CALLS

from tonewright import api


def size_of(paths):
    return sum(path.stat().st_size for path in paths if path.is_file())


def loose_clips(project):
    return list(project.out.glob(".work/clips/*/*"))


def test_after_publishing_work_is_a_small_share_of_the_shards(draft):
    plain_build(draft, train=16)
    assert loose_clips(draft) == []
    assert size_of(draft.out.glob(".work/**/*")) < 0.2 * size_of(draft.out.glob("data/*"))


def test_a_failed_take_stays_in_work_and_a_looser_limit_reuses_it(draft, server):
    first_take = iter([True])
    server.on_speech = lambda request: request["input"].replace(" and ", " an ") if next(first_take, False) else None
    plain_build(draft, train=1)
    (take,) = loose_clips(draft)
    assert server.calls()["tts"] == 6
    draft.qc["max_error_rate"] = 0.5
    draft.qc["asr"]["model"] = "whisper-2"  # so that the row is checked again
    plain_build(draft, remake=["train"])
    assert server.calls() == NO_CALLS | {"asr": 5}
    assert (draft.rows()[0]["query"]["sha256"], loose_clips(draft)) == (take.stem, [])


def test_rows_that_left_come_back_with_no_call_after_their_version_is_pruned(draft, server):
    plain_build(draft, train=3)
    rows = draft.rows()
    plain_build(draft, remake=["train"], train=1)
    assert loose_clips(draft) == []
    server.calls()
    states = []
    with states_of(draft.out, states):
        assert api.versions(draft.out, "prune", keep=1)["removed"] == [1]
    assert len(loose_clips(draft)) == 10 < len(states)
    states.append(draft.out)
    for draft.out in states:
        plain_build(draft, train=3)
        assert (draft.rows(), server.calls(), loose_clips(draft)) == (rows, NO_CALLS, [])


@pytest.mark.parametrize("is_dropped", [False, True])
def test_rows_that_only_versions_hold_are_not_bought_again_once_work_is_deleted(draft, server, is_dropped):
    draft.spec["topics"] = ["work", "pets"]
    plain_build(draft, train=1)
    plain_build(draft, train=4)
    ids = [row["id"] for row in draft.rows()]
    if is_dropped:
        api.drop(draft.out, where="slot = 3", reason="dull")
    api.versions(draft.out, "restore", 1)
    shutil.rmtree(draft.out / ".work")
    draft.spec["topics"] += ["rain", "exams", "trains"]
    server.calls()
    if not is_dropped:
        assert not any(api.plan(draft.save(), draft.out)["calls"].values())
    plain_build(draft)
    assert server.calls() == ({"llm": 1, "tts": 5, "asr": 5} if is_dropped else NO_CALLS)
    assert [row["id"] in ids for row in draft.rows()] == [True, True, True, not is_dropped]


def test_damage_inside_a_shard_costs_only_the_speech_that_it_hit(draft, server):
    draft.spec["storage"] = {"row_group_mb": 0.01}
    plain_build(draft, train=3)
    rows, path = draft.rows(), draft.out / draft.manifest()["shards"][0]["path"]
    group = pq.read_metadata(path).row_group(1)
    (audio,) = (one for one in map(group.column, range(group.num_columns)) if one.path_in_schema == "query_audio.bytes")
    with path.open("r+b") as file:
        file.seek(audio.dictionary_page_offset + 1000)
        file.write(b"damage")
    server.calls()
    plain_build(draft)
    assert (draft.rows(), server.calls()) == (rows, NO_CALLS | {"tts": 1})


def test_without_a_manifest_the_remedy_repeats_no_call(draft, server, tmp_path):
    plain_build(draft, train=2)
    rows, old = draft.rows(), draft.out
    for name in ("manifest.json", ".manifest.json.copy"):
        (old / name).unlink()
    with pytest.raises(api.BadInput, match="copy data and rejects into versions/unlisted"):
        plain_build(draft)
    draft.out = tmp_path / "new"
    shutil.copytree(old / ".work", draft.out / ".work")
    shutil.copytree(old / "data", draft.out / "versions/unlisted/data")
    server.calls()
    plain_build(draft)
    assert (draft.rows(), server.calls()) == (rows, NO_CALLS)


def test_pruned_rows_are_not_bought_again_though_work_was_once_deleted(draft, server):
    draft.spec["topics"] = ["work", "pets"]
    plain_build(draft, train=1)
    plain_build(draft, train=3)
    shutil.rmtree(draft.out / ".work")
    draft.spec["topics"] += ["rain", "money", "school"]
    plain_build(draft)
    api.versions(draft.out, "restore", 1)
    api.versions(draft.out, "prune", keep=1)
    server.calls()
    plain_build(draft, train=3)
    assert server.calls() == NO_CALLS


def test_a_restore_can_be_undone_though_a_current_shard_was_replaced_by_a_bad_copy(draft):
    plain_build(draft, train=1)
    plain_build(draft, train=2)
    rows, shard = draft.rows(), draft.out / draft.manifest()["shards"][-1]["path"]
    shard.unlink()
    shard.write_bytes(b"an interrupted copy")
    api.versions(draft.out, "restore", 1)
    api.versions(draft.out, "restore", 2)
    assert draft.rows() == rows


def test_a_shard_that_drop_wrote_keeps_its_clips_when_its_end_is_cut_off(draft, server):
    plain_build(draft, train=3)
    api.drop(draft.out, where="slot = 2", reason="dull")
    api.versions(draft.out, "prune", keep=1)
    shard = draft.out / draft.manifest()["shards"][0]["path"]
    shard.write_bytes(shard.read_bytes()[:-4])
    server.calls()
    plain_build(draft)
    assert server.calls()["tts"] == 5  # for the dropped row's place alone


def test_plan_counts_a_deleted_shard_as_kept_where_the_build_would_put_it_back(draft):
    plain_build(draft, train=2)
    (shard := draft.out / draft.manifest()["shards"][0]["path"]).unlink()
    shutil.rmtree(draft.out / ".work")
    assert api.plan(draft.save(), draft.out)["dataset"] == {"train": {"keep": 2, "make": 0, "remove": 0}}
    assert not shard.exists()


def test_the_only_good_copy_of_a_shard_outlives_a_resplit_that_replaces_it(draft, server):
    draft.spec["tts"] |= {"second": draft.tts | {"model": "cosyvoice3"}, "third": draft.tts | {"model": "fish-speech"}}
    draft.spec["splits"]["train"]["tts"] = "speaker"
    plain_build(draft, train=1)
    resplit = partial(api.resplit, draft.out, "train", draft.folder / "resplit", spec=draft.save())
    resplit(tts="second")
    (shard,) = draft.folder.glob("resplit/data/*")
    shard.unlink()
    shard.write_bytes(b"an interrupted copy")
    resplit(tts="third")
    server.calls()
    resplit(tts="second")
    assert server.calls() == NO_CALLS


def test_a_deleted_shard_that_can_be_put_back_still_counts_for_what_is_held_out(draft, server):
    draft.hold_everything_out()
    plain_build(draft, train=1, test=1)
    shutil.rmtree(draft.out / ".work")
    next(draft.out.glob("data/train*")).unlink()
    draft.spec["llms"]["third"] = draft.llm | {"model": "gpt-4o"}
    draft.spec["splits"]["train"]["llms"], draft.spec["splits"]["test"]["llms"] = "third", "writer"
    server.calls()
    with pytest.raises(api.BadInput, match="deepseek"):
        plain_build(draft, test=2)
    assert server.calls() == NO_CALLS
