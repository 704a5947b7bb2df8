"""Sound banks, and the spec's `cues`."""

import shutil

import numpy as np
import pytest
from pydantic import ValidationError
from support.project import shared_data

from tonewright.audio.clip import Clip
from tonewright.cues.bank import read_sounds
from tonewright.cues.render import paces_for
from tonewright.errors import BadInput
from tonewright.schemas.cues import Cues
from tonewright.schemas.settings import Voice


def noise(path, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(Clip(np.random.default_rng(seed).normal(0, 0.1, 4000).astype("f"), 8000).encode("WAV"))
    return path


def test_settings_survive_the_manifest_and_paths_are_beside_the_spec(tmp_path):
    written = {"sounds": ["a", {"path": "b.csv", "licence": "CC0"}], "snr_db": 5, "volume": {"quiet": -40}}
    cues = Cues.model_validate(written, context={"folder": tmp_path})
    assert [bank.path for bank in cues.sounds] == [tmp_path / "a", tmp_path / "b.csv"]
    assert Cues.model_validate(cues.model_dump(mode="json")) == cues


def test_a_language_may_be_spelled_in_any_way():
    assert paces_for(Cues(rate={"EN-us": {"slow": 1, "normal": 2, "fast": 3}}), "en").fast == 3
    assert Voice(name="a", language="Mandarin").language == "zh"


@pytest.mark.parametrize(
    "written", [{"volume": {"quiet": -25}}, {"rate": {"en": {"slow": 3, "normal": 3.1, "fast": 4}}}, {"snr": 5}]
)
def test_targets_that_could_not_be_told_apart_are_refused(written):
    with pytest.raises(ValidationError):
        Cues.model_validate(written)


def test_a_folder_names_classes_by_subfolder_and_copies_share_an_origin(tmp_path):
    bank = tmp_path / "bank"
    shutil.copy(noise(bank / "Coughing/a.WAV"), noise(bank / "Throat-Clearing/deep/copy.wav"))
    noise(bank / "Coughing/b.wav", seed=1)
    for litter in ("Coughing/._a.wav", "Coughing/notes.txt", "README.md"):
        (bank / litter).write_text("not audio")
    first, second, copy = read_sounds(Cues(sounds={"path": bank, "licence": "CC0"}))
    assert (first.name, first.label, first.licence) == ("bank/Coughing/a.WAV", "cough", "CC0")
    assert copy.label == "throat_clearing"
    assert first.origin == copy.origin != second.origin


def test_one_file_under_two_speakers_joins_them(tmp_path):
    for name, seed in (("a", 0), ("b", 1), ("b2", 1), ("c", 2), ("d", 3)):
        noise(tmp_path / f"{name}.wav", seed)
    lines = ["audio,sound,speaker,gender,license", "a.wav,sigh,s1,F,MIT", "b.wav,sigh,s1", "b2.wav,sigh,s2"]
    (tmp_path / "clips.csv").write_text("\n".join([*lines, "c.wav,sigh,s2", f"{tmp_path}/d.wav,sigh,s3"]))
    sounds = read_sounds(Cues(sounds={"path": tmp_path / "clips.csv", "licence": "CC0"}))
    assert len({sound.origin for sound in sounds[:4]}) == 1 and sounds[4].origin != sounds[0].origin
    assert [(sound.gender, sound.licence) for sound in sounds[:2]] == [("female", "MIT"), (None, "CC0")]
    assert sounds[4].name == f"{tmp_path.name}/d.wav"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gone.wav,sigh", r"line 2: Cannot read the sound .*gone\.wav"),
        ("clips.csv,sigh", r"clips\.csv: it is not WAV"),
        ("a.wav,", "line 2: `sound` is missing"),
        ("a.wav,None", "means no sound"),
        ("a.wav,sigh,3", "unknown gender '3'"),
    ],
)
def test_a_bad_row_is_named(tmp_path, line, message):
    noise(tmp_path / "a.wav")
    (tmp_path / "clips.csv").write_text(f"audio,sound,gender\n{line}\n")
    with pytest.raises(BadInput, match=message):
        read_sounds(Cues(sounds=tmp_path / "clips.csv"))


def test_a_missing_or_flat_bank_is_refused(tmp_path):
    noise(tmp_path / "a.wav")
    with pytest.raises(BadInput, match="one subfolder a class"):
        read_sounds(Cues(sounds=tmp_path))
    with pytest.raises(BadInput, match=r"Cannot read .*absent"):
        read_sounds(Cues(sounds=tmp_path / "absent"))


def test_a_file_that_changed_is_not_mixed_under_its_old_hash(tmp_path):
    path = noise(tmp_path / "sigh/a.wav")
    (sound,) = read_sounds(Cues(sounds=tmp_path))
    noise(path, seed=1)
    with pytest.raises(BadInput, match="changed"):
        sound.load()


def test_public_banks_are_read_as_they_come():
    sounds = read_sounds(Cues(sounds=[shared_data(name) / "clips.csv" for name in ("esc-10", "deeply-nonverbal")]))
    assert len(sounds) == 49
    assert {"cough", "laugh", "sigh", "cry", "rain", "dog_bark"} <= {sound.label for sound in sounds}
