"""Kokoro's voices, takes and Mandarin front end, with the network replaced by a recorder."""

from collections import Counter, namedtuple

import numpy as np
import pytest

from tonewright import api
from tonewright.audio.clip import Clip
from tonewright.backends.hub.downloads import ModelSource
from tonewright.errors import BackendDown, BadInput
from tonewright.tts import phonemes_zh
from tonewright.tts.base import Line
from tonewright.tts.kokoro import engine as kokoro
from tonewright.tts.phonemes_en import phonemes
from tonewright.tts.phonemes_zh import mandarin_phonemes

Request = namedtuple("Request", "symbols style speed pitch_shift pitch_range")


@pytest.fixture(autouse=True)
def requests(monkeypatch):
    """What the network was asked. Any download fails the test."""
    asked = []

    class Recorder:
        def __init__(self, source, threads, gpu):
            pass

        def speak(self, symbols, style_for, speed, pitch_shift, pitch_range):
            asked.append(Request(symbols, style_for(len(symbols)), speed, pitch_shift, pitch_range))
            return Clip(np.zeros(2400, np.float32), 24_000)

    monkeypatch.setattr(kokoro, "KokoroModel", Recorder)
    monkeypatch.setattr(ModelSource, "fetch", lambda *_: pytest.fail("downloaded"))
    return asked


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "stock").mkdir()
    for value, name in enumerate(["zf_xiaobei", "zm_yunxi", "af_heart"], 1):
        np.full((510, 256), value, np.float32).tofile(tmp_path / f"stock/{name}.bin")
    return tmp_path / "stock"


def engine(**settings):
    return kokoro.Kokoro("kokoro", kokoro.KokoroSettings(kind="kokoro", **settings))


def names(engine, language):
    return [voice.name for voice in engine.voices if voice.language == language]


@pytest.mark.parametrize("emotion", [None, "neutral", "sad", "comforting"])
def test_no_take_repeats_another_or_leaves_the_usable_range(requests, emotion):
    speaker = engine()
    controls = [speaker.speak(Line("Oh.", "en", "alder", emotion, take, 0)).controls for take in range(1, 61)]
    assert len({request.style.tobytes() for request in requests}) == 60
    assert all(0.65 < request.speed < 1.15 for request in requests)
    if emotion:
        strengths = [each["strength"] for each in controls]
        assert len(set(strengths)) == 60
        assert 0.5 < min(strengths) < strengths[0] < max(strengths) < 1.4


@pytest.mark.parametrize("emotion", ["happy", "sad", "angry"])
def test_each_row_draws_its_own_delivery_and_records_what_the_network_was_given(requests, emotion):
    speaker = engine()
    spoken = [speaker.speak(Line("Oh.", "en", "alder", emotion, 1, seed)) for seed in [*range(60), 0]]
    drawn = [speech.controls["delivery"] for speech in spoken]
    assert drawn[0] == drawn[-1]
    assert len({tuple(each.values()) for each in drawn}) == 60
    assert sorted(Counter(each["style"] for each in drawn).values())[-2] >= 10
    assert [speech.seed for speech in spoken[:60]] == list(range(60))
    for speech, delivery, request in zip(spoken, drawn, requests, strict=True):
        assert (delivery["pitch_shift"], delivery["pitch_range"], speech.controls["speed"]) == (
            request.pitch_shift,
            request.pitch_range,
            request.speed,
        )
    assert len({request.style.tobytes() for request in requests}) == len({each["timbre"] for each in drawn}) > 10


def test_retakes_fall_back_to_the_fitted_delivery(requests):
    for take in (1, 2, 3):
        engine().speak(Line("Oh.", "en", "alder", "sad", take, 0))
    first, second, third = (request.pitch_shift for request in requests)
    assert first > second > third == 0


def test_neutral_speech_and_mandarin_do_not_depend_on_the_seed(requests, folder):
    speaker = engine(stock_voices=str(folder))
    for line in (("Oh.", "en", "alder", "neutral"), ("你好。", "zh", "zm_yunxi", "happy")):
        one, other = (speaker.speak(Line(*line, 1, seed)) for seed in (1, 2))
        assert (one.controls, one.seed) == (other.controls, None)
    assert {(request.pitch_shift, request.pitch_range) for request in requests} == {(0, 1)}


def test_the_third_take_stresses_small_words(requests):
    for take in (1, 3):
        engine().speak(Line("So why get excited?", "en", "alder", "neutral", take, 0))
    assert ["wˈI" in symbols for symbols, *_ in requests] == [False, True]


def test_the_hub_s_mandarin_voices_are_offered_with_nothing_downloaded():
    default = engine()
    assert len(names(default, "zh")) == 7
    assert [default.speaks(language) for language in ("en", "zh", "de")] == [True, True, False]
    assert all(voice.licence and voice.gender for voice in default.voices)
    assert not engine(voices=["alder"]).speaks("zh")


def test_a_folder_offers_its_mandarin_voices_and_english_ones_by_name(folder, requests):
    assert names(engine(stock_voices=str(folder)), "zh") == ["zf_xiaobei", "zm_yunxi"]
    assert "af_heart" not in names(engine(stock_voices=str(folder)), "en")
    chosen = engine(stock_voices=str(folder), voices=["af_heart", "zm_yunxi", "alder"])
    assert names(chosen, "en") == ["alder", "af_heart"]
    assert chosen.fingerprint == engine().fingerprint

    for emotion in (None, "sad"):
        chosen.speak(Line("你好。", "zh", "zm_yunxi", emotion, 1, 0))
    (symbols, plain, *_), (_, sad, *_) = requests
    assert symbols == "ni↓xau↓."
    assert (plain == 2).all()
    assert np.abs(sad - plain).max() > 0.01


def test_a_changed_file_changes_only_its_own_voice_s_revision(folder):
    before = engine(stock_voices=str(folder)).voices
    np.full((510, 256), 9, np.float32).tofile(folder / "zm_yunxi.bin")
    assert [voice.name for voice in engine(stock_voices=str(folder)).voices if voice not in before] == ["zm_yunxi"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stock_voices": "stock", "voices": ["zf_xiaoyi", "alder"]}, "has no zf_xiaoyi.bin"),
        ({"stock_voices": "stock", "voices": ["af_bella", "alder"]}, "af_bella.bin is not a Kokoro v1.0 voice"),
        ({"stock_voices": "stok"}, "stok is not a folder"),
        ({"stock_voices": "stock/af_heart.bin"}, "af_heart.bin is not a folder"),
        ({"voices": ["zf_xiaonii"]}, "did you mean .zf_xiaoni"),
    ],
)
def test_a_plan_refuses_stock_voices_that_cannot_be_used(project, folder, settings, message):
    (folder / "af_bella.bin").write_text("version https://git-lfs.github.com/spec/v1")
    project.spec = {"tts": {"kokoro": {"kind": "kokoro", **settings}}, "splits": {"train": {"size": 4}}}
    with pytest.raises(BadInput, match=message):
        api.plan(project.save())


def test_a_repository_without_voice_files_says_what_to_set(monkeypatch, tmp_path):
    monkeypatch.setenv("TONEWRIGHT_CACHE", str(tmp_path))
    monkeypatch.setattr(ModelSource, "fetch", lambda *_: tmp_path)
    with pytest.raises(BackendDown, match=r"no voices/zf_xiaobei\.bin\. Set `stock_voices`"):
        engine().speak(Line("你好。", "zh", "zf_xiaobei", None, 1, 0))


def test_a_line_in_another_language_is_refused_and_not_read_as_english():
    with pytest.raises(BadInput, match="Kokoro speaks en and zh, not 'de'"):
        engine().speak(Line("Guten Tag.", "de", "alder", None, 1, 0))


def test_a_missing_extra_gives_the_install_command_and_spares_english(monkeypatch):
    monkeypatch.setattr(phonemes_zh, "find_spec", lambda name: None)
    assert engine().speaks("en")
    with pytest.raises(BadInput, match=r"pip install 'tonewright\[zh\]'"):
        engine().speaks("zh")


def test_english_within_mandarin_is_read_as_english():
    assert mandarin_phonemes("我的deadline，OK？") == f"wo↓ tɤ {phonemes('deadline')}, {phonemes('OK')}?"
