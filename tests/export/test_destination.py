"""An export that is cut short while it moves its files into an existing folder."""

import subprocess
import sys

import pytest

from tonewright.errors import BadInput
from tonewright.export.destination import SUMMARY, staged

KILLED_LATE = """
import os, sys
from pathlib import Path
from tonewright.export.destination import SUMMARY, staged

rename = Path.rename
Path.rename = lambda path, to: os._exit(9) if path.name == SUMMARY else rename(path, to)
with staged(Path(sys.argv[1])) as files:
    (files / "audio").mkdir()
    for name in ("audio/old.wav", "old.jsonl", SUMMARY):
        (files / name).write_text("old")
"""


@pytest.fixture
def half_filled(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED_LATE, tmp_path]).returncode == 9
    assert (tmp_path / "old.jsonl").exists()
    return tmp_path


def test_the_next_try_runs(half_filled):
    with staged(half_filled) as files:
        (files / SUMMARY).write_text("new")
    assert [path.name for path in half_filled.iterdir()] == [SUMMARY]


def test_what_a_user_has_put_there_since_is_never_removed(half_filled):
    (half_filled / "audio/mine.wav").write_text("mine")
    with pytest.raises(BadInput, match="is not empty"), staged(half_filled):
        pass
    assert (half_filled / "audio/mine.wav").read_text() == "mine"
