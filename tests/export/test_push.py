"""`push`, through the real client, against a hub on loopback."""

import json
from contextlib import closing

import pytest
from huggingface_hub import DatasetCard, constants
from support.crafted import Crafted
from support.project import run
from support.standin import Raw
from support.upload_hub import REPO, TOKEN, UploadHub

from tonewright import api
from tonewright.export.hub.contents import public_manifest
from tonewright.schemas.manifest import Credit, Manifest
from tonewright.store.card.edits import updated_card
from tonewright.store.card.licences import non_commercial


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The client reads its environment on import, so this process needs its constants set as well."""
    with closing(UploadHub()) as hub:
        environment = {"HF_ENDPOINT": hub.url, "HF_TOKEN": TOKEN, "HF_HOME": str(tmp_path / "hf")}
        for name, value in (
            environment | {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
        ).items():
            monkeypatch.setenv(name, value)
        settings = {"ENDPOINT": hub.url, "HF_HUB_DISABLE_XET": True, "HF_HUB_DISABLE_IMPLICIT_TOKEN": False}
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        yield hub


@pytest.fixture
def dataset(tmp_path):
    made = Crafted(tmp_path / "dataset")
    for id, split in (("one", "train"), ("two", "train"), ("three", "test")):
        replies = [made.reply(f"{id} {grade}", 0.1, grade=grade) for grade in (1, 4)]
        made.add(id, split, made.user(f"I am {id}.", emotion="sad"), replies)
    manifest = json.loads((made.save() / "manifest.json").read_text())
    manifest["spec"] |= {"license": "cc-by-4.0", "engine": {"kind": "dask", "address": "tcp://node7:8786"}}
    manifest["spec"]["tts"]["speaker"] |= {
        "bank": f"{tmp_path}/my voices/bank.csv",
        "command": f"run --in={tmp_path}/m",
    }
    manifest["cohorts"] = [{"split": "train", "settings": {"tts.speaker.bank": "C:\\Users\\me\\a.csv"}, "slots": []}]
    manifest["credits"] += [{"stage": "voices", "model": "actors", "revision": None, "licence": "CC BY-NC-SA 4.0"}]
    (made.folder / "manifest.json").write_text(json.dumps(manifest | {"prompts": {}}))
    (made.folder / "README.md").write_text(updated_card("", Manifest(**manifest)) + "\nOur own words.\n")
    return made.folder


def downloaded(hub, folder):
    for name, content in hub.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def test_a_built_dataset_arrives_whole_and_private(project, server, hub, tmp_path):
    import datasets

    refusals = [Raw(400, b"Cannot say that")]
    server.on_speech = lambda _: refusals.pop() if refusals else None
    project.build(train=2)
    summary = api.push(project.out, REPO)
    assert hub.private is summary["private"] is True and "states no licence" in summary["warnings"][0]
    copy = downloaded(hub, tmp_path / "copy")
    assert api.verify(copy)["ok"] and list(copy.glob("prompts/*.jinja"))
    assert len(datasets.load_dataset(str(copy), cache_dir=tmp_path / "cache")["train"]) == 2
    rows = json.dumps(api.sql(copy, "SELECT * FROM dialogues"))
    assert "'speaker' answered 400: Cannot say that" in rows
    assert str(tmp_path) not in rows and server.url not in rows

    project.spec["license"] = "CC BY 4.0"
    project.build()
    assert not api.push(project.out, REPO)["warnings"] and len(hub.sent) == 1
    assert DatasetCard(hub.files["README.md"].decode()).data.license == "cc-by-4.0"


def test_nothing_local_or_personal_is_uploaded(dataset, hub, tmp_path):
    api.drop(dataset, where="id = 'two'", reason="Rater A17 marked it bad")
    for name in ("ratings/rater_a17.csv", "notes.txt", "data/mine.parquet", "prompts/mine@1.jinja", "report.html"):
        (dataset / name).parent.mkdir(exist_ok=True)
        (dataset / name).write_text("id\n")
    api.push(dataset, REPO)
    shards = [shard["path"] for shard in json.loads((dataset / "manifest.json").read_text())["shards"]]
    assert sorted(hub.files) == [".gitattributes", "README.md", "croissant.json", *sorted(shards), "manifest.json"]
    text = b"".join(hub.files[name] for name in ("README.md", "croissant.json", "manifest.json")).decode()
    assert not [word for word in (tmp_path.name, "my voices", "Users", "A17", "node7", ":39831") if word in text]
    assert "Our own words." in hub.files["README.md"].decode()
    assert api.verify(downloaded(hub, tmp_path / "copy"))["ok"]


@pytest.mark.parametrize(
    ("reason", "published"),
    [
        ("Maria found it dull", "[rater] found it dull"),
        ("says Maria Lopez", "says [rater]"),
        ("Weiß and Jose\u0301 agree", "[rater] and [rater] agree"),
        ("王芳说不自然", "[rater]说不自然"),
        ("listed in /home/me/bad.txt", "listed in bad.txt"),
        ("A rater gave Mariana 1", "A rater gave Mariana 1"),
    ],
)
def test_the_reason_for_a_drop_is_published_without_names_or_folders(dataset, reason, published):
    stored = json.loads((dataset / "manifest.json").read_text())
    stored["counts"]["rejected"] = {reason: 1}
    raters = ["maria-lopez", "weiss", "josé", "王芳", "rater-1"]
    assert public_manifest(Manifest(**stored), raters).counts.rejected == {published: 1}


@pytest.mark.parametrize("files", [["train.csv"], ["manifest.json", "data/train.parquet"], ["clips/a.WAV"]])
def test_another_dataset_s_repository_is_left_as_it_is(dataset, hub, files):
    hub.private, hub.files = True, (theirs := dict.fromkeys(["README.md", *files], b"Theirs")).copy()
    with pytest.raises(api.BadInput, match="holds another dataset"):
        api.push(dataset, REPO)
    assert hub.files == theirs


def test_the_card_and_the_command_warn_of_a_non_commercial_ingredient(dataset, hub):
    assert "actors (CC BY-NC-SA 4.0)" in api.push(dataset, REPO)["warnings"][0]
    assert "whatever its own licence says: actors (CC BY-NC-SA 4.0)." in hub.files["README.md"].decode()


@pytest.mark.parametrize(
    ("licence", "is_restricted"),
    [(name, True) for name in ("cc-by-nc-4.0", "CC BY-NC-ND", "NonCommercial", "research use only", "仅限非商业用途")]
    + [(name, False) for name in ("Apache-2.0", "CC BY-SA 4.0", "NCSA", "Acme Inc. licence", None)],
)
def test_non_commercial_licences_are_told_by_their_wording(licence, is_restricted):
    credit = Credit(stage="tts", model="voice", revision=None, licence=licence)
    assert bool(non_commercial(Manifest.model_construct(credits=[credit]))) == is_restricted


def test_a_later_push_removes_its_old_files_and_no_others(dataset, hub):
    api.push(dataset, REPO)
    (old,) = (name for name in hub.files if name.startswith("data/train"))
    hub.files |= {"LICENSE": b"Ours", "data/notes.md": b"Ours", "prompts/graded@1.jinja": b"Old"}
    api.drop(dataset, where="id = 'two'", reason="private")
    summary = api.push(dataset, REPO)
    assert summary["removed"] == [old, "prompts/graded@1.jinja"] and len(hub.sent) == 3
    assert hub.files.keys() == {*summary["files"], ".gitattributes", "LICENSE", "data/notes.md"}
    assert api.push(dataset, REPO)["commit"] == summary["commit"]


def test_a_broken_upload_changes_nothing_and_resumes(dataset, hub):
    hub.most_uploads = 1
    with pytest.raises(api.StoppedShort, match="Push again"):
        api.push(dataset, REPO)
    assert list(hub.files) == [".gitattributes"]
    hub.most_uploads = None
    assert set(api.push(dataset, REPO)["files"]) < hub.files.keys() and len(hub.sent) == 2


def test_a_public_repository_takes_a_push_only_when_asked(dataset, hub):
    hub.private = False
    with pytest.raises(api.BadInput, match="is public"):
        api.push(dataset, REPO)
    assert not hub.sent and len(hub.commits) == 1
    assert api.push(dataset, REPO, public=True)["private"] is False and "manifest.json" in hub.files


@pytest.mark.parametrize("has_dropped", [False, True])
def test_a_private_repository_is_opened_only_if_its_history_has_no_other_rows(dataset, hub, has_dropped):
    api.push(dataset, REPO)
    if has_dropped:
        api.drop(dataset, where="id = 'two'", reason="private")
        with pytest.raises(api.BadInput, match="earlier commits"):
            api.push(dataset, REPO, public=True)
    else:
        api.push(dataset, REPO, public=True)
    assert hub.private is has_dropped


def test_bad_input_is_refused_before_any_upload(dataset, hub, monkeypatch):
    with pytest.raises(api.BadInput, match="not a repository's name"):
        api.push(dataset, "lab/my data")
    hub.files["data/train-00000-of-00001.parquet"] = b"Theirs"
    with pytest.raises(api.BadInput, match="holds another dataset"):
        api.push(dataset, REPO)
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    with pytest.raises(api.BadInput, match="hf auth login"):
        api.push(dataset, REPO)
    next(dataset.glob("data/test-*")).write_bytes(b"")
    with pytest.raises(api.CheckFailed, match="damaged"):
        api.push(dataset, REPO)
    assert not hub.sent


def test_the_command_uploads_through_xet(dataset, hub, monkeypatch):
    monkeypatch.delenv("HF_HUB_DISABLE_XET", raising=False)
    summary = json.loads(run("push", dataset, REPO, "--public", "--json").stdout)
    assert "error" not in summary, summary["error"]
    assert hub.private is summary["private"] is False and any("/xorbs/" in path for path in hub.sent)
    for shard in json.loads(hub.files["manifest.json"])["shards"]:
        assert hub.files[shard["path"]].decode() == shard["sha256"]


def test_mlcroissant_validates_the_description_and_reads_rows_by_it(dataset, hub, tmp_path):
    import mlcroissant

    api.push(dataset, REPO)
    copy = downloaded(hub, tmp_path / "copy")
    loaded = mlcroissant.Dataset(copy / "croissant.json", mapping={"repository": copy})
    assert not loaded.metadata.issues.errors
    assert loaded.metadata.license == ["cc-by-4.0"] and "actors" in str(loaded.metadata.data_limitations)
    (row,) = loaded.records("split-test")
    assert (row["split-test/id"], row["split-test/query_text"]) == (b"three", b"I am three.")
    assert list(row["split-test/response_grades"]) == [1, 4]
    described = json.loads(hub.files["croissant.json"])
    assert described["rai:hasSyntheticData"] is True
    assert {"deepseek-flash", "qwen3-tts", "actors"} <= {one["name"] for one in described["prov:wasDerivedFrom"]}
