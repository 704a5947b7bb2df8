"""A shard that lacks a newer nullable field reads it as null everywhere, also beside newer shards in one split."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.rating import serving

from tonewright import api
from tonewright.schemas.arrow import arrow_schema
from tonewright.schemas.dialogue import Dialogue
from tonewright.store.shards import file_sha256

from .test_stored_formats import stored  # noqa: F401

NULLS = """SELECT count(*) AS n FROM dialogues WHERE query.event_verified IS NULL AND think IS NULL
    AND responses[1].event_verified IS NULL AND provenance[1].source IS NULL"""


def without(kind, names):
    if pa.types.is_list(kind):
        return pa.list_(without(kind.value_type, names))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(without(field.type, names)) for field in kind if field.name not in names])
    return kind


def strip_shards(project, names):
    """Make the dataset one that was published before these fields existed."""
    manifest = project.manifest()
    for shard in [*manifest["shards"], *manifest["rejects"]]:
        table = pq.read_table(path := project.out / shard["path"])
        schema = pa.schema(without(pa.struct(table.schema), names))
        pq.write_table(pa.Table.from_pylist(table.to_pylist(), schema), path)
        sha256 = file_sha256(path)
        path = path.rename(path.with_name(path.name.replace(shard["sha256"][:16], sha256[:16])))
        shard |= {"path": f"{path.parent.name}/{path.name}", "sha256": sha256, "bytes": path.stat().st_size}
    (project.out / "manifest.json").write_text(json.dumps(manifest))


@pytest.fixture(params=[(), ("think", "tools", "source", "scene", "replaces")], ids=["format-1", "fewer-columns"])
def grown(request, stored):  # noqa: F811
    """The stored dataset with one new row in train. Its old shards have kept their bytes."""
    if request.param:
        strip_shards(stored, request.param)
    before = {path: path.read_bytes() for path in stored.out.glob("*/*.parquet")}
    stored.build(train=2)
    assert {path: path.read_bytes() for path in before} == before
    train = [pq.read_schema(path) for path in sorted(stored.out.glob("data/train-*"))]
    assert ["event_verified" in schema.field("query").type.names for schema in train] == [False, True]
    return stored


def test_every_reader_takes_old_and_new_shards_together(grown, tmp_path):
    import datasets

    folder, ids = grown.out, [row["id"] for row in grown.rows()]
    assert api.verify(folder)["ok"]
    assert api.audit(folder)["ok"]
    assert api.sql(folder, NULLS) == [{"n": 3}]
    for table, condition in (
        ("dialogues", "query.event_verified"),
        ("dialogues", "query.scene = 'rain'"),
        ("dialogues", "think = 'x'"),
        ("rejects", "query.event_verified = true"),
        ("turns", "event_verified"),
        ("steps", "source = 'x'"),
    ):
        assert api.sql(folder, f"SELECT id FROM {table} WHERE {condition}") == []
    traced = api.trace(folder, ids[0])
    assert (traced["think"], traced["responses"][0]["event_verified"]) == (None, None)
    diff = api.versions(folder, "diff", 1, 2)["splits"]["train"]
    assert (diff["kept"], diff["added"], diff["changed"]) == (1, 1, 0)

    api.export(folder, "audiofolder", tmp_path / "export")
    assert len(list((tmp_path / "export").rglob("*query*"))) == 3
    api.report(folder)
    assert all(row_id in (folder / "report.html").read_text() for row_id in ids)
    with serving(folder, 3) as server:
        assert {item.row.id for item in server.sample.items.values()} == set(ids)
    grades = [{"id": row_id, "target": number, "grade": 1} for row_id in ids for number in range(1, 5)]
    (replies := tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, grades)))
    assert api.evaluate(folder, replies, "grades")["replies"]["scored"] == 12

    grown.spec["tts"]["other"] = grown.tts | {"model": "cosyvoice3"}
    api.resplit(folder, "train", tmp_path / "resplit", tts="other", spec=grown.save())
    assert api.verify(tmp_path / "resplit")["ok"]
    assert api.sql(tmp_path / "resplit", NULLS) == [{"n": 3}]

    for streaming in (False, True):
        train = datasets.load_dataset(str(folder), split="train", streaming=streaming, cache_dir=tmp_path / "cache")
        assert [row["id"] for row in train] == ids[:2]
        for row in train:
            assert (row["think"], row["query"]["event_verified"], row["responses"][0]["event_verified"]) == (None,) * 3
            assert row["response_audio"][0]["bytes"].startswith(b"fLaC")


def test_a_shard_names_only_feature_types_that_datasets_3_knows():
    types = set()
    json.loads(arrow_schema(Dialogue).metadata[b"huggingface"], object_hook=lambda node: types.add(node.get("_type")))
    assert types == {None, "Value", "Audio"}
