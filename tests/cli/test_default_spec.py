"""Commands that take an optional spec."""

import pytest

from tonewright import api


@pytest.mark.parametrize(
    "command", [api.check, api.calibrate, lambda path: api.evaluate(path, path, "no-such-protocol")]
)
def test_a_file_named_demo_does_not_replace_the_defaults(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo").write_text("#!/bin/sh\necho hello\n")
    with pytest.raises(api.BadInput, match=r"Cannot read absent\.csv|Unknown protocol"):
        command("absent.csv")
