"""Journal keys, fingerprints and row ids stay as version 0.1.0 made them, so that no stored call is paid for again.

`stored/journal-keys` holds the journal and clips of one small build for each recipe and for an import, with the hashes
of their rows. Never remake it. Each test builds from that journal, so nothing depends on what a back end would send.
"""

import json
import shutil
import zipfile

import pytest
from support.crashes import journal_texts
from support.stored_keys import STORED, hashes, prepare

from tonewright import api
from tonewright.backends.base import Identity
from tonewright.config import registry
from tonewright.qc.base import Listener
from tonewright.schemas.settings import BackendSettings

BUILDS = json.loads((STORED / "builds.json").read_text())
FINGERPRINTS = json.loads((STORED / "fingerprints.json").read_text())


class Journalled(Listener):
    """The emotion model of the stored builds, all of whose answers are in the journal."""

    Settings = BackendSettings

    @property
    def identity(self):
        return Identity(self.settings.kind)

    def listen(self, clip):
        raise AssertionError("a journalled emotion call was made again")


@pytest.fixture
def journalled(project, monkeypatch):
    (info := project.folder / "plugin/journalled-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: journalled\nVersion: 1\n")
    kinds = "".join(f"{kind} = {__name__}:Journalled\n" for kind in ("gate", "second"))
    (info / "entry_points.txt").write_text(f"[tonewright.emotion]\n{kinds}")
    monkeypatch.syspath_prepend(info.parent)
    return project


def restore(project, name):
    prepare(project, BUILDS[name]["spec"])
    with zipfile.ZipFile(STORED / "work.zip") as work:
        work.extractall(project.folder / "work")
    project.out.mkdir()
    shutil.move(project.folder / "work" / name, project.out / ".work")


def claims(project):
    lines = [line for text in journal_texts(project) for line in text.splitlines()]
    return sorted(line for line in lines if '"claim"' in line)


def queries_claimed(project):
    values = [json.loads(line[9:])["value"] for line in claims(project)]
    return [(value["owner"], value["text"]) for value in values]


@pytest.mark.parametrize("name", BUILDS)
def test_a_stored_journal_gives_the_same_rows_with_no_call(journalled, name):
    restore(journalled, name)
    claimed = claims(journalled)
    made = journalled.build()["made"]
    assert not any(made.values()), made
    assert hashes(journalled) == BUILDS[name]["rows"]
    assert set(claims(journalled)) >= set(claimed) != set()
    # Version 0.1.0 claimed only the query. Each script keeps that claim, and may add its earlier turns.
    assert len(queries_claimed(journalled)) == len(set(queries_claimed(journalled)))


def test_a_changed_input_is_not_found_in_the_stored_journal(journalled):
    restore(journalled, "control")
    journalled.spec["llms"]["writer"]["temperature"] = 0.7
    assert api.build(journalled.save(), journalled.out, until="write")["made"]["llm"] >= 2


def test_the_stored_builds_cover_every_stage():
    stages = {key.split()[0] for build in BUILDS.values() for row in build["rows"] for key in row["keys"]}
    assert stages >= {"llm", "tts", "mix", "asr", "emotion", "witness", "judge"}


@pytest.mark.parametrize(("role", "stored"), FINGERPRINTS, ids=[f"{role}-{each[0]}" for role, each in FINGERPRINTS])
def test_a_local_back_end_keeps_its_fingerprint(role, stored):
    """The stored builds cover the `openai` kinds."""
    backend = registry.create(role, registry.settings_for(role, stored[0])(kind=stored[0]))
    assert json.loads(json.dumps(backend.fingerprint)) == stored
