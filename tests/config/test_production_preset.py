"""The production preset, followed as its comments say."""

import re
from pathlib import Path

import pytest
from support.cosyvoice_standin import write_bank

from tonewright import api


def test_it_says_what_to_add_and_then_plans_with_every_commented_key(tmp_path):
    spec = Path(api.init(tmp_path, "production")["spec"])
    with pytest.raises(api.BadInput, match=r"voices\.csv does not exist.*columns audio, speaker"):
        api.plan(spec)
    write_bank(tmp_path, [{"audio": f"s{n}.wav", "text": "Good morning.", "language": "en"} for n in range(4)])
    train, test = api.plan(spec)["splits"].values()
    assert (train["tts"]["cosy"]["family"], test["tts"]["qwen-tts"]["family"]) == ("cosyvoice", "qwen-tts")
    assert train["voices"] == ["s0", "s1", "s2", "s3"]
    assert sorted(test["voices"]) == ["aiden", "ryan"]

    text, keys = re.subn(r"(?m)^( +)# (\w+: )", r"\1\2", spec.read_text())
    spec.write_text(text)
    assert keys == 2
    assert api.plan(spec)["calls"]["judge"] > 0
