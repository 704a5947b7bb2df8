"""`tonewright check` on manifests and audio as people save them."""

import json

import numpy as np
import pytest
import soundfile
from support.project import closed_port_url, run, shared_data
from support.standin import RATE, tone, wav

from tonewright import api
from tonewright.audio.clip import decode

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
        (f"```csv\naudio;text\ngood.wav;{TEXT}\n```\n", "utf-8"),
        ("audio;text\ngood.wav;Call\u00a0me\u200b at the cafe\u0301, to\u00adnight", "utf-8"),
    ],
)
def test_a_manifest_is_read_as_saved(check, content, encoding):
    (result,) = check(content, encoding)
    assert (result["passed"], result["error_rate"]) == (True, 0)


@pytest.mark.parametrize("language", ["zh", "zh_CN", "Mandarin", ""])
def test_a_gbk_manifest_is_read_as_chinese(check, language):
    (result,) = check(f"audio,language,text,transcript\ngood.wav,{language},等了3天很累,等了三天很饿", "gbk")
    assert result["error_rate"] == 1 / 6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,text\ngood.wav,hello", "no `audio` column"),
        ("audio,text\n", "has no rows"),
        (f"audio,text\ngood.wav,{TEXT}", "line 2: 3 cells under 2 columns"),
        ('audio,text\ngood.wav,"open\ngood.wav,next', "Check its quotes"),
        ("audio,text\ngood.wav,a\n,b", "line 3: `audio` is missing"),
        ("audio,emotion\ngood.wav,sda", "line 2: unknown emotion 'sda'; did you mean 'sad'"),
        ("audio,language\ngood.wav,Klingon", "not a language code"),
        ('{"audio": "good.wav"}\n{"audio": ', "line 2: not JSON"),
        ('[{"audio": "good.wav"}]', "one JSON array"),
    ],
)
def test_a_bad_manifest_names_its_line(check, content, message):
    with pytest.raises(api.BadInput, match=message):
        check(content)


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels"),
    [
        ("a.mp3", None, 44100, [1, 1]),
        ("a.ogg", None, 48000, [0, 1]),
        ("a.ogg", "OPUS", 48000, [1]),
        ("a.wav", "FLOAT", 22050, [1, -1]),
        ("a.flac", "PCM_24", 96000, [0, 0, 1, 0, 0, 0]),
    ],
)
def test_audio_in_any_format_and_layout_is_measured_alike(check, tmp_path, name, subtype, rate, channels):
    samples = tone("", seconds=2, rate=rate) / 32768
    for prefix, sound in (("", samples), ("loud-", (8 * samples).clip(-1, 1))):
        soundfile.write(tmp_path / f"{prefix}{name}", np.outer(sound, channels), rate, subtype)
    rows = [f"{name},a b c,a b c", f"{name},{'word ' * 30},{'word ' * 30}", f"loud-{name}"]
    results = check("\n".join(["audio,text,transcript", *rows]))
    assert [result["reasons"] for result in results] == [[], ["too_fast"], ["clipped"]]


def test_two_speakers_on_two_channels_are_both_kept():
    first, second = tone("", 1, hertz=200), tone("", 1, hertz=330) // 4
    clip = decode(wav(np.stack([first, second], axis=1)))
    assert np.allclose(clip.samples * 32768, (first + second) / 2)


@pytest.mark.models
def test_real_speech_in_any_format_gets_the_clean_files_result(tmp_path):
    source = shared_data("ravdess") / "03-01-05-01-01-02-04.flac"
    clip = decode(source.read_bytes())
    forms = {"a.mp3": (44100, None, [1, 1]), "a.ogg": (48000, None, [1, 0]), "a.wav": (22050, "FLOAT", [1, -1])}
    for name, (rate, subtype, channels) in forms.items():
        soundfile.write(tmp_path / name, np.outer(clip.resampled(rate).samples, channels), rate, subtype)
    rows = [f"{name},Kids are talking by the door.,angry" for name in (source, *forms)]
    (tmp_path / "clips.csv").write_text("\n".join(["audio,text,emotion", *rows]))
    results = api.check(tmp_path / "clips.csv")
    assert {(r["passed"], r["error_rate"], r["heard_emotion"]) for r in results} == {(True, 0, "angry")}
    report = api.calibrate(tmp_path / "clips.csv")
    assert (report["passed"], report["words"]["en"]["errors"], report["emotion"]["recall"]) == (4, 0, {"angry": 1})


def test_a_dead_recogniser_is_not_a_verdict_on_the_clip(check, draft):
    draft.qc["asr"]["base_url"] = closed_port_url()
    with pytest.raises(api.StoppedShort, match="Cannot reach"):
        check("audio,text\ngood.wav,hello there")
