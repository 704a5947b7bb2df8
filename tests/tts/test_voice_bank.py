"""Voice banks: what becomes a voice, and what is refused."""

import shutil

import numpy as np
import pytest
import soundfile
from support.cosyvoice_rig import SPEAKERS, running_rig
from support.cosyvoice_standin import write_bank
from support.project import closed_port_url, shared_data

from tonewright.errors import BadInput
from tonewright.tts.voice_bank.bank import read_bank

rig = pytest.fixture(running_rig)

A, B = SPEAKERS


def test_a_plain_corpus_gives_one_voice_a_speaker():
    folder = shared_data("librispeech")
    bank = read_bank(folder / "clips.csv")
    assert list(bank) == ["1688", "1998", "2033", "2414", "2609"]
    assert (bank["1688"].voice.gender, bank["1688"].voice.language) == ("male", "en")
    assert [round(clip.seconds) for clip in bank["1998"].references] == [7, 8, 6]
    assert read_bank(folder) == bank


def test_a_voice_is_described_by_its_rows(tmp_path):
    rows = [
        {"audio": "1.wav", "Speaker": "S1", "transcript": "你好", "language": "zh-CN", "gender": "F", "license": "CC0"},
        {"audio": "2.wav", "Speaker": "s1", "transcript": "好", "language": "zh", "age": "elderly", "emotion": "Fear"},
        {"audio": "3.wav", "Speaker": "both", "language": "en"},
        {"audio": "4.wav", "Speaker": "both", "language": "zh"},
        {"audio": "unnamed.wav"},
    ]
    bank = read_bank(write_bank(tmp_path, rows))
    assert list(bank) == ["both", "S1", "unnamed"]
    described = {"gender": "female", "age": "old", "language": "zh", "emotions": ["fearful", "neutral"]}
    assert bank["S1"].voice.model_dump(include={*described, "licence"}) == described | {"licence": "CC0; not stated"}
    assert bank["both"].voice.language is None
    assert [clip.name for clip in bank["both"].clips("neutral", "zh")] == ["4.wav"]


def test_a_clip_listed_by_its_absolute_path_is_named_without_its_folders(tmp_path):
    bank = read_bank(write_bank(tmp_path, [{"audio": str(tmp_path / "1.wav"), "speaker": "S1"}]))
    assert [clip.name for clip in bank["S1"].references] == ["1.wav"]


def test_a_folder_needs_no_table(tmp_path):
    (tmp_path / "b").mkdir()
    write_bank(tmp_path, [{"audio": name} for name in ("a.wav", "b/reading.flac", "b/Fear_2.wav")]).unlink()
    (tmp_path / "b/Fear_2.txt").write_text("Who is\nthere?\n")
    (tmp_path / "._a.wav").write_text("left by macOS")
    bank = read_bank(tmp_path)
    assert {name: speaker.voice.emotions for name, speaker in bank.items()} == {
        "a": ["neutral"],
        "b": ["fearful", "neutral"],
    }
    assert bank["b"].clips("fearful", "en")[0].text == "Who is there?"


def test_a_revision_follows_the_voice_s_own_clips_and_words_alone(tmp_path):
    def revision(*rows):
        return read_bank(write_bank(tmp_path, rows))["a"].voice.revision

    usual = revision(A)
    assert usual == revision(B, A) == revision(A | {"licence": "other"})
    assert len({usual, revision(A | {"seconds": 3}), revision(A | {"text": "Good evening."})}) == 3


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"seconds": 31}, "lasts 31.0 s"), ({"seconds": 0.4}, "lasts 0.4 s"), ({"rate": 8000}, "8000 Hz")],
)
def test_an_unfit_clip_is_refused_unless_the_speaker_has_another(tmp_path, caplog, fault, cause):
    with pytest.raises(BadInput, match=f"voices.csv, line 3: a.wav .*{cause}"):
        read_bank(write_bank(tmp_path, [B, A | fault]))
    bank = read_bank(write_bank(tmp_path, [A | fault, A | {"audio": "good.wav"}]))
    assert [clip.name for clip in bank["a"].references] == ["good.wav"]
    assert cause in caplog.text


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"gender": "male"}, "'a' is male here, but female for a.wav"),
        ({"age": "34"}, "`age`: unknown label '34'"),
        ({"emotion": "fearfull"}, "did you mean 'fearful'"),
        ({"emotion": "sad", "text": ""}, "has no transcript"),
        ({"emotion": "sad", "speaker": "c"}, "'c' has no neutral clip"),
        ({"language": "Klingon"}, "not a language code"),
        ({"text": "Hello<|endofprompt|>"}, "only the words"),
        ({"audio": "a.wav", "speaker": "c"}, "the same recording"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, row, cause):
    with pytest.raises(BadInput, match=f"voices.csv, line 3: .*{cause}"):
        read_bank(write_bank(tmp_path, [A, A | {"audio": "second.wav"} | row]))


def test_files_of_one_name_are_not_taken_for_one_speaker(tmp_path):
    (tmp_path / "b").mkdir()
    with pytest.raises(BadInput, match=r"line 3: b/1\.wav and 1\.wav would be one voice"):
        read_bank(write_bank(tmp_path, [{"audio": "1.wav"}, {"audio": "b/1.wav"}]))


@pytest.mark.parametrize("column", ["speaker_id", "Speaker Name", "spk", "client_id"])
def test_speakers_under_another_heading_do_not_become_a_voice_a_file(tmp_path, column):
    rows = [{"audio": name, column: "s1"} for name in ("1.wav", "2.wav")]
    with pytest.raises(BadInput, match=f"line 2: name the column `{column.lower()}` `speaker`"):
        read_bank(write_bank(tmp_path, rows))
    assert list(read_bank(write_bank(tmp_path, [row | {"speaker": "s1"} for row in rows]))) == ["s1"]


def test_a_language_is_known_by_its_other_codes(tmp_path):
    rows = [{"audio": f"{code}.wav", "language": code} for code in ("cmn-Hans", "CN", "eng", "yue")]
    bank = read_bank(write_bank(tmp_path, rows))
    assert [speaker.voice.language for speaker in bank.values()] == ["zh", "zh", "en", "yue"]


def test_bad_files_are_found_before_any_request(rig, tmp_path):
    soundfile.write(tmp_path / "b.wav", np.zeros(32_000), 16_000)
    with pytest.raises(BadInput, match=r"line 3: b\.wav is silent"):
        rig.engine(base_url=closed_port_url()).check_ready()
    shutil.copy(rig.bank, tmp_path / "b.wav")
    with pytest.raises(BadInput, match=r"line 3: cannot use b\.wav, as it is not WAV"):
        read_bank(rig.bank)
    (tmp_path / "b.wav").unlink()
    with pytest.raises(BadInput, match=r"line 3: .*b\.wav is not a file"):
        read_bank(rig.bank)
    with pytest.raises(BadInput, match=r"does not exist.*columns audio, speaker"):
        read_bank(tmp_path / "none.csv")
