"""`tonewright check` on manifests and audio as people save them."""

import json

import numpy as np
import pytest
import soundfile
from support.project import closed_port_url, run
from support.standin import RATE, tone, wav

from tonewright import api

TEXT = "Call me at the café, tonight"


@pytest.fixture
def check(draft, tmp_path):
    (tmp_path / "good.wav").write_bytes(wav(tone(TEXT)))

    def check(content, encoding="utf-8"):
        (tmp_path / "clips.csv").write_bytes(content.encode(encoding))
        return api.check(tmp_path / "clips.csv", draft.save())

    return check


def test_each_clip_gets_its_verdict_in_order(check, draft, server, tmp_path):
    (tmp_path / "silent.wav").write_bytes(wav(np.zeros(2 * RATE, np.int16)))
    (tmp_path / "text.wav").write_text("not audio")
    rows = [
        {"audio": "good.wav", "text": TEXT},
        {"audio": "good.wav", "text": TEXT.replace("Call", "Meet")},
        {"audio": "silent.wav", "text": "Thank you.", "transcript": "Thank you."},
        {"audio": "good.wav", "text": "I waited 35 minutes", "transcript": "i waited thirty five minutes"},
        {"audio": "good.wav", "emotion": "<ANGER>"},
        {"audio": "gone.wav"},
        {"audio": "text.wav"},
    ]
    results = check("\n".join(map(json.dumps, rows)))
    assert [r["reasons"] for r in results] == [[], ["error_rate"], ["silent"], [], [], ["missing_file"], ["unreadable"]]
    assert [r["error_rate"] for r in results] == [0, 1 / 6, None, 0, None, None, None]
    assert [r["passed"] for r in results] == [not r["reasons"] for r in results]
    assert results[4]["emotion_verified"] is None
    assert b"Call me" not in server.requests["asr"][0]
    assert server.calls()["asr"] == 2

    command = run("check", tmp_path / "clips.csv", "--spec", draft.save(), "--json")
    assert (command.returncode, json.loads(command.stdout)) == (1, results)


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (f'audio,text\ngood.wav,"{TEXT}"\n', "utf-8-sig"),
        (f"Audio ; TEXT\r\ngood.wav;{TEXT}\r\n;\r\n", "cp1252"),
        (f"My clips\n\naudio\ttext\tlanguage\n\ngood.wav\t{TEXT}\tEN-us", "utf-16"),
        (f"sep=;\ntext;audio;\n{TEXT};.\\good.wav;\n", "utf-8"),
    ],
)
def test_a_manifest_is_read_as_saved(check, content, encoding):
    (result,) = check(content, encoding)
    assert (result["passed"], result["error_rate"]) == (True, 0)


def test_a_gbk_manifest_is_read(check):
    assert (
        check("audio,language,text,transcript\ngood.wav,zh,今天真的很累,今天真得很累", "gbk")[0]["error_rate"] == 1 / 6
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,text\ngood.wav,hello", "no `audio` column"),
        ("audio,text\n", "has no rows"),
        (f"audio,text\ngood.wav,{TEXT}", "line 2: 3 cells under 2 columns"),
        ('audio,text\ngood.wav,"open\ngood.wav,next', "Check its quotes"),
        ("audio,text\ngood.wav,a\n,b", "line 3: `audio` is missing"),
        ("audio,emotion\ngood.wav,sda", "line 2: unknown emotion 'sda'; did you mean 'sad'"),
        ("audio,language\ngood.wav,English", "not a language code"),
        ('{"audio": "good.wav"}\n{"audio": ', "line 2: not JSON"),
    ],
)
def test_a_bad_manifest_names_its_line(check, content, message):
    with pytest.raises(api.BadInput, match=message):
        check(content)


@pytest.mark.parametrize(
    ("name", "subtype", "rate"), [("a.mp3", None, 44100), ("a.ogg", None, 48000), ("a.wav", "FLOAT", 22050)]
)
def test_stereo_audio_in_any_format_is_measured_alike(check, tmp_path, name, subtype, rate):
    samples = tone("", seconds=2, rate=rate) / 32768
    soundfile.write(tmp_path / name, np.stack([samples, samples], axis=1), rate, subtype)
    fits, crammed = check(f"audio,text,transcript\n{name},a b c,a b c\n{name},{'word ' * 30},{'word ' * 30}")
    assert (fits["reasons"], crammed["reasons"]) == ([], ["too_fast"])


def test_a_dead_recogniser_is_not_a_verdict_on_the_clip(check, draft):
    draft.qc["asr"]["base_url"] = closed_port_url()
    with pytest.raises(api.StoppedShort, match="Cannot reach"):
        check("audio,text\ngood.wav,hello there")
