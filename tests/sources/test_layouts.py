"""Corpora are read as they are published, with no mapping."""

import csv
import gzip
import hashlib
import json

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile
from support.project import shared_data

from tonewright.errors import BadInput
from tonewright.files.warning import warn_once
from tonewright.schemas.source import Source
from tonewright.sources.rows import read_rows
from tonewright.sources.summary import describe_source

ONE, TWO = "My plant flowered.", "Nobody called me back."
BOTH = [(ONE, 1.0, 0.1), (TWO, 2.0, 0.2)]  # words, seconds and level


def read(path, **settings):
    return read_rows(Source(path=path, **settings), None, "en")


def heard(rows):
    clips = [row.recordings["query"].clip() for row in rows]
    return [
        (row.script.query.text, clip.duration, pytest.approx(clip.samples.mean(), abs=1e-4))
        for row, clip in zip(rows, clips, strict=True)
    ]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        soundfile.write(path, content, 8000, format="WAV")
    else:
        path.write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)), "utf-8")
    return path


def clips(folder, names=("a.wav", "b.wav")):
    for name, (_, seconds, level) in zip(names, BOTH, strict=True):
        write(folder / name, np.full(int(8000 * seconds), level))


def call(folder):
    """Both clips in one file, between silences."""
    return write(folder / "call.wav", np.repeat([0, 0.1, 0, 0.2, 0.2, 0], 8000))


def audiofolder(folder):
    clips(folder / "test")
    write(folder / "test/metadata.csv", f"file_name,transcription\na.wav,{ONE}\nb.wav,{TWO}\n")
    return folder


def shards(folder):
    clips(folder)
    for number, (name, words) in enumerate((("a.wav", ONE), ("b.wav", TWO))):
        table = pa.table({"speech": [{"bytes": (folder / name).read_bytes(), "path": name}], "sentence": [words]})
        pq.write_table(table, folder / f"test-0000{number}-of-00002.parquet")
    return folder


def nemo(folder):
    first = {"audio_filepath": str(call(folder)), "offset": 1, "duration": 1, "text": ONE}
    return write(folder / "manifest.json", [first, first | {"offset": 3, "duration": 2, "text": TWO}])


def lhotse(folder):
    mono = soundfile.read(call(folder))[0]
    write(folder / "call.wav", np.stack([mono[::-1], mono], axis=1))
    recording = {"sources": [{"type": "file", "channels": [0, 1], "source": "call.wav"}]}
    said = [{"start": 0.5, "duration": 1, "channel": 1, "text": ONE}, {"start": 2.5, "duration": 2, "text": TWO}]
    cut = {"start": 0.5, "duration": 5, "channel": 1, "supervisions": said, "recording": recording, "type": "MonoCut"}
    (folder / "cuts.jsonl.gz").write_bytes(gzip.compress(json.dumps(cut).encode()))
    return folder / "cuts.jsonl.gz"


def kaldi(folder):
    call(folder)
    files = {"wav.scp": "r flac -c -d -s call.wav |", "segments": "u r 1 2\nv r 3.0 5", "text": f"v {TWO}\nu {ONE}"}
    for name, text in (files | {"utt2spk": "u s\nv s", "spk2gender": "s f"}).items():
        write(folder / "data/test" / name, text)
    return folder / "data/test"


def common_voice(folder):
    clips(folder / "clips", ("a.mp3", "b.mp3"))
    rows = f"client_id\tpath\tsentence\tage\tgender\nx\ta.mp3\t{ONE}\tteens\tother\ny\tb.mp3\t{TWO}\tfourties\t\n"
    write(folder / "validated.tsv", rows)
    write(folder / "test.tsv", rows)
    return folder


def ljspeech(folder):
    clips(folder / "wavs")
    write(folder / "metadata.csv", f"a|My plant fl'd.|{ONE}\nb|{TWO}|\n")
    return folder


def workbook(folder):
    call(folder)
    book = openpyxl.Workbook()
    for row in (
        ["Calls"],
        [],
        ["Recording", "Text", "Start", "End"],
        ["call.wav", ONE, 1, 2.0],
        ["call.wav", TWO, 3, 5],
    ):
        book.active.append(row)
    book.create_sheet("Notes").append(["Checked in May"])
    book.save(folder / "calls.xlsx")
    return folder / "calls.xlsx"


def meld(folder):
    clips(folder / "dev_splits_complete", ("dia0_utt0.mp4", "dia0_utt1.mp4"))
    head = "Utterance,Emotion,Dialogue_ID,Utterance_ID,Season,Episode,StartTime,EndTime"
    rows = [f'{words},joy,0,{n},4,7,"00:20:57,256","00:21:00,049"' for n, words in enumerate((ONE, TWO))]
    return write(folder / "dev_sent_emo.csv", "\n".join([head, *rows]))


def sd_eval(folder):
    clips(folder / "audio_data")
    rows = [
        {"wav_path": f"{n}.wav", "transcript": t, "target": [], "info": "fear"} for n, t in (("a", ONE), ("b", TWO))
    ]
    return write(folder / "data/test-emo.json", json.dumps(rows, indent=1))


def styletalk(folder):
    clips(folder / "audio")
    return write(folder / "eval.csv", f"curr_audio_id,curr_text,res_text\na.wav,B: {ONE},Oh.\nb.wav,{TWO},Oh.\n")


def clock_times(folder):
    call(folder)
    return write(folder / "a.csv", f"wav;text;begin_time;end_ms\ncall.wav;{ONE};0:01;2000\ncall.wav;{TWO};3,0;5000\n")


def already_cut(folder):
    clips(folder)
    return write(folder / "a.csv", f"audio,text,start,end\na.wav,{ONE},0.5,1.5\nb.wav,{TWO},70,72.3\n")


LAYOUTS = {
    audiofolder: "Hugging Face audiofolder",
    shards: "Parquet",
    nemo: "NeMo manifest",
    lhotse: "Lhotse cuts",
    kaldi: "Kaldi",
    common_voice: "Common Voice",
    ljspeech: "LJSpeech",
    workbook: "Excel workbook",
    meld: "MELD",
    sd_eval: "SD-Eval",
    styletalk: "StyleTalk",
    clock_times: "CSV",
    already_cut: "CSV",
}


@pytest.mark.parametrize("make", LAYOUTS)
def test_each_row_gets_its_own_words_and_sound(tmp_path, make):
    rows = read(make(tmp_path))
    assert heard(rows) == BOTH
    assert rows[0].contents()["query"] != rows[1].contents()["query"]
    found = describe_source(rows)
    assert (found["layout"], found["hours"]) == (LAYOUTS[make], pytest.approx(3 / 3600, abs=1e-6))


def test_a_whole_file_keeps_the_hashes_that_stored_rows_hold(tmp_path):
    clips(tmp_path)
    path = write(tmp_path / "a.csv", f"audio,text,speaker_id,sex,offset,duration\na.wav,{ONE},7,f,0,1\n")
    sha256 = hashlib.sha256((tmp_path / "a.wav").read_bytes()).hexdigest()
    for settings in ({}, {"trust": []}):
        (row,) = read(path, **settings)
        assert row.fingerprint == [f"{tmp_path.name}/a.csv", {}, {"text": ONE}, [sha256]]
    assert (row.contents(), row.script.query.voice) == ({"query": sha256}, "7")


def test_labels_come_from_class_names_and_folders_and_split_chooses_files(tmp_path):
    features = {"info": {"features": {"label": {"names": ["anger", "joy"], "_type": "ClassLabel"}}}}
    table = pa.table({"text": [ONE, TWO], "label": [1, -1]}, metadata={"huggingface": json.dumps(features)})
    pq.write_table(table, tmp_path / "a.parquet")
    assert [row.labels for row in read(tmp_path / "a.parquet")] == [{"emotion": "happy"}, {}]
    clips(tmp_path / "clips", ("train/angry/a.wav", "test/sad/b.wav"))
    assert [row.labels for row in read(tmp_path / "clips", split="test")] == [{"emotion": "sad"}]
    with pytest.raises(BadInput, match="no split 'tests'; did you mean 'test'"):
        read(tmp_path / "clips", split="tests")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "text,file_name\nHi,gone.wav", r"none of the audio files in `file_name`.*audio_root"),
        ("a.csv", "text,x,y\nHi,call.wav,call.wav", "audio in `x` and in `y`"),
        ("a.csv", "audio,text,t0,t1\ncall.wav,Hi,1,2\ncall.wav,Bye,3,5", "line 3: .*start: t0, end: t1"),
        ("a.csv", "audio,start,end\ncall.wav,soon,2", "line 2: `start` is 'soon'"),
        ("a.csv", "audio,start,end\ncall.wav,3,2", "starts at 3 s and ends at 2 s"),
        ("a.csv", "audio,start,end\ncall.wav,,2\ncall.wav,3,5", "`start` is blank"),
        ("wav.scp", "r touch made; cat call.wav |", "'r' is the output of a command"),
        ("a.jsonl", '{"type": "MixedCut", "tracks": [1]}', "line 1: .*save_audios"),
        ("a.json", '[{"text": "Hi"},\n{"text": }]', "line 2: not JSON"),
        ("a.xlsx", "text\nHi", "as an Excel workbook"),
    ],
)
def test_a_source_that_could_be_misread_is_refused(tmp_path, name, text, cause):
    call(tmp_path)
    with pytest.raises(BadInput, match=cause):
        read(write(tmp_path / name, text))


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("I ’ m sure it 's not , do n't go", "I’m sure it's not , don't go"),
        ("Well_comma_ it\x92s late\x85", "Well, it’s late…"),
        ("The boys' t-shirts have an 's' on them", "The boys' t-shirts have an 's' on them"),
    ],
)
def test_the_marks_of_a_corpus_tools_are_removed(tmp_path, cell, words):
    assert read(write(tmp_path / "a.jsonl", [{"text": f"{cell} ."}]))[0].script.query.text == f"{words} ."


@pytest.mark.parametrize("delimiter", ",\t|")
def test_an_unquoted_table_keeps_its_rows_and_a_quoted_one_its_lines(tmp_path, delimiter):
    lines = ['"I could not sleep', '"Stay" she said', 'and he left"']
    for chosen in (lines, lines[::2]):
        path = write(tmp_path / "a.csv", "".join(f"{line}{delimiter}sad\n" for line in ["text", *chosen]))
        assert [row.script.query.text for row in read(path)] == chosen
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([["history", "text"], ["Well, hello\nYes, hi", ONE]])
    assert [turn.text for turn in read(path)[0].script.history] == ["Well, hello", "Yes, hi"]


def test_the_published_styletalk_needs_no_mapping(caplog):
    warn_once.cache_clear()
    rows = read(shared_data("styletalk") / "train.csv")
    script = rows[0].script
    assert (len(rows), len(script.history), script.responses[0].emotion) == (1838, 3, "happy")
    assert "none of the audio files in `curr_audio_id`" in caplog.text
