"""Dropping published rows, and editing scripts before they are spoken."""

import json
import shutil

import pytest
from support.project import NO_CALLS, run
from support.standin import hear

from tonewright import api


def ids(project, kind="shards"):
    return [row["id"] for row in project.rows(kind)]


def test_dropped_rows_become_rejects_and_the_next_build_fills_their_places(project, server):
    project.build(train=4, test=1)
    before = project.rows()
    server.calls()
    shutil.rmtree(project.out / ".work")
    condition = "id IN (SELECT id FROM turns WHERE role = 'user' AND emotion = 'sad') AND split = 'train'"
    result = json.loads(run("drop", project.out, "--where", condition, "--reason", "too bleak", "--json").stdout)
    (sad,) = (row for row in before[:4] if row["query"]["emotion"] == "sad")
    assert result == {"dropped": 1, "ids": [sad["id"]], "splits": {"train": 3, "test": 1}, "version": 2}
    assert project.rows() == [row for row in before if row is not sad]
    (reject,) = project.rows("rejects")
    assert (reject["id"], reject["reason"], reject["query_audio"]) == (sad["id"], "too bleak", sad["query_audio"])
    assert api.verify(project.out)["ok"]
    assert api.trace(project.out, sad["id"])["provenance"][-1]["outcome"] == "dropped"

    summary = project.build()
    assert server.calls() == {"llm": 1, "tts": 5, "asr": 5}
    (new,) = (row for row in project.rows() if row not in before)
    assert (new["slot"], new["query"]["emotion"], summary["rejected"]) == (sad["slot"], "sad", {"too bleak": 1})
    project.build(remake="train")
    assert (sad["id"] in ids(project), ids(project, "rejects"), server.calls()) == (False, [sad["id"]], NO_CALLS)


def test_a_dropped_row_does_not_return_when_an_earlier_version_grows_again(project, tmp_path):
    project.build(train=1)
    project.build(train=2)
    (tmp_path / "bad.csv").write_text(f"ID;Note\n{(bad := ids(project)[1])};dull\n")
    api.drop(project.out, ids=tmp_path / "bad.csv", reason="dull")
    api.versions(project.out, "restore", 1)
    assert project.build()["splits"] == {"train": 2}
    assert (bad in ids(project), ids(project, "rejects")) == (False, [bad])


def test_a_script_leaves_with_all_its_rows_even_if_none_is_left(project, tmp_path):
    project.spec |= {"recipe": "contrast", "prompts": {}, "labels": {"emotion": ["neutral", "happy", "sad"]}}
    project.build(train=3)
    (tmp_path / "ids").write_text(f"\n{ids(project)[1]}\r\n")
    assert api.drop(project.out, ids=tmp_path / "ids", reason="x")["splits"] == {"train": 0}
    assert api.verify(project.out)["ok"]
    assert project.build()["splits"] == {"train": 3}

    project.out, project.spec["splits"] = project.folder / "copy", {"train": {"source": "dataset"}}
    project.build()
    assert api.drop(project.out, where=f"id = '{ids(project)[1]}'", reason="x")["splits"] == {"train": 0}


def test_a_dropped_import_is_not_imported_again(project, server):
    (project.folder / "lines.csv").write_text("text\nMy shift ran late again.\nWe finally got the keys.\n")
    project.spec["splits"] = {"train": {"source": {"path": "lines.csv", "add_replies": False}}}
    project.build()
    api.drop(project.out, where="query.text LIKE 'My%'", reason="private")
    (project.folder / "lines.csv").write_text("text\nWe finally got the keys.\nMy shift ran late again.\n")
    shutil.rmtree(project.out / ".work")
    server.calls()
    for remake in ((), "train"):
        assert project.build(remake=remake)["splits"] == {"train": 1}
    assert server.calls() == NO_CALLS


def test_a_bad_drop_changes_nothing(project, tmp_path):
    project.build(train=1)
    (tmp_path / "ids").write_text(f"{ids(project)[0]}\ntrain-000009-deadbeef\n")
    for arguments, message in [
        ({"ids": tmp_path / "ids"}, "train-000009-deadbeef"),
        ({}, "either --ids or --where"),
        ({"where": "no_such_column"}, "SQL condition"),
        ({"where": ""}, "SQL condition"),
        ({"where": "true; DROP VIEW dialogues"}, "SQL condition"),
        ({"where": "true", "reason": " "}, "--reason"),
    ]:
        with pytest.raises(api.BadInput, match=message):
            api.drop(project.out, **{"reason": "x"} | arguments)
    assert api.drop(project.out, where="false", reason="x")["version"] == project.manifest()["version"] == 1


def edit(project, change):
    path = project.out / ".work/scripts.jsonl"
    scripts = [json.loads(line) for line in path.read_text().splitlines()]
    change(scripts)
    path.write_text("\ufeff" + "".join(f"{json.dumps(script)}\r\n\r\n" for script in scripts))
    return scripts


def test_deleted_and_edited_scripts_are_honoured_and_recorded(project, server):
    line = "That sounds like a very long day."
    deleted = project.build("write", train=3)["scripts"][0]["query"]["text"]
    edit(project, lambda scripts: (scripts.pop(0), scripts[0]["responses"][3].update(text="A first try.")))
    assert project.build("write")["scripts"][1]["responses"][3]["text"] == "A first try."
    edit(project, lambda scripts: scripts[1]["responses"][3].update(text=line, rationale="It names the strain."))
    assert project.build()["rejected"] == {"deleted": 1}
    assert server.calls() == {"llm": 4, "tts": 15, "asr": 15}

    rows = project.rows()
    assert deleted not in [row["query"]["text"] for row in rows]
    assert hear(rows[1]["response_audio"][3]["bytes"]) == line
    assert rows[1]["responses"][3]["rationale"] == "It names the strain."
    edits = [[step for step in row["provenance"] if step["stage"] == "edit"] for row in rows]
    assert [[step["generator"] for step in steps] for steps in edits] == [[], ["person", "person"], []]
    assert json.loads(edits[1][1]["params"])["changes"][0]["before"] == "A first try."

    shutil.rmtree(project.out / ".work")
    project.llm["licence"] = "MIT"  # so that a remake replays each script
    project.build(remake="train")
    assert (ids(project), server.calls()) == ([row["id"] for row in rows], NO_CALLS)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda scripts: scripts[0]["query"].update(text="*sobs* Hello."), "line 1: .* stage_direction"),
        (lambda scripts: scripts[0]["query"].update(emotion="sorry"), "can be edited"),
        (lambda scripts: scripts[0]["responses"].pop(), "can be edited"),
        (lambda scripts: scripts.append(scripts[0]), "line 3: the id"),
        (lambda scripts: scripts[0].pop("query"), "line 1 is not a script"),
    ],
)
def test_an_edit_that_cannot_be_honoured_is_refused_before_any_speech(project, server, change, message):
    project.build("write", train=1)
    edit(project, change)
    with pytest.raises(api.BadInput, match=message):
        project.build()
    assert server.calls()["tts"] == 0
