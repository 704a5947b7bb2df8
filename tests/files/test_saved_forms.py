"""Every reader, on its file as people save it: the clean file's result, or a message that names the cause."""

import csv
import io
import json
from contextlib import closing

import numpy as np
import pytest
import soundfile
from support.standin import tone

from tonewright.audio.clip import UnreadableAudio, decode
from tonewright.config.loader import load_spec
from tonewright.cues.bank import read_sounds
from tonewright.diagnostics.clip_list import read_recordings
from tonewright.errors import BadInput
from tonewright.evaluate.raters.ratings import rater_files, read_ratings
from tonewright.evaluate.replies import ReplyFile
from tonewright.files.text import read_text
from tonewright.prompts.library import Library
from tonewright.recipes.common.topics import read_topics
from tonewright.schemas.cues import Cues
from tonewright.schemas.source import Source
from tonewright.sources.rows import read_rows
from tonewright.tts.voice_bank.bank import read_bank

WESTERN, CHINESE = "Zoë’s café, déjà vu", "等了3天，很累"


def ratings(path):
    return read_ratings(rater_files([path.parent]), "id", "score")


def replies(path):
    with closing(ReplyFile(path, ("text",), False)) as file:
        return {name: file.to(name)[None].cells["text"] for name in file.ids()}


TABLES = {
    "manifest": lambda path: [(r.name, r.text, r.emotion, r.language) for r in read_recordings(path, "en")],
    "voice bank": lambda path: [speaker.voice for speaker in read_bank(path.parent).values()],
    "sound bank": lambda path: [(s.label, s.sha256, s.licence, s.origin) for s in read_sounds(Cues(sounds=path))],
    "source": lambda path: [(r.script, r.language, r.topic) for r in read_rows(Source(path=path), None, "en")],
    "topics": read_topics,
    "ratings": ratings,
    "replies": replies,
}
TEXTS = {
    "spec.yaml": ("name: {}\nsplits:\n  train:\n    size: 4\n", lambda path: load_spec(path).spec),
    "topics.txt": ("{}\nwork\n", read_topics),
    "mine@1.jinja": ("### system\n{}\n### user\nHi\n", lambda path: Library(path.parent).get("mine").sha256),
    "replies.jsonl": ('{{"id": 1, "text": "{}"}}\n{{"id": 2, "text": "b"}}\n', replies),
}
SAVED = {
    **{name: {"encoding": name} for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "mac_roman")},
    "gbk": {"encoding": "gbk", "words": CHINESE},
    "chinese utf-16-le": {"encoding": "utf-16-le", "words": CHINESE},
    "crlf": {"newline": "\r\n"},
    "cr": {"newline": "\r"},
    "suffix case": {"suffix": str.upper},
}
LAID_OUT = {
    "semicolons": {"delimiter": ";"},
    "tabs": {"delimiter": "\t"},
    "header case": {"rows": lambda head, *body: [[f"{name.upper()} " for name in head], *body]},
    "value case": {"rows": lambda head, *body: [head, *([*row[:-3], *map(str.upper, row[-3:])] for row in body)]},
    "blank rows": {"rows": lambda head, one, two: [[], head, [], one, [""] * len(head), two, [" "]]},
    "title": {"rows": lambda *rows: [["My clips, 2024"], [], *rows]},
    "title that names columns": {"rows": lambda *rows: [["Audio", "", "Text", "ID", "Topic", *[""] * 5], *rows]},
    "joined files": {"rows": lambda head, one, two: [head, one, ["\ufeff" + head[0], *head[1:]], two]},
    "excel": {"delimiter": ";", "encoding": "cp1252", "newline": "\r\n", "rows": lambda *rows: [["sep=", ""], *rows]},
}


def save(path, text, encoding="utf-8", newline="\n", suffix=str, **_):
    path.parent.mkdir(exist_ok=True)
    path = path.with_suffix(suffix(path.suffix))
    path.write_bytes(text.replace("\n", newline).encode(encoding))
    return path


def table(folder, words=WESTERN, delimiter=",", rows=lambda *rows: rows, **saved):
    clean = [
        ["id", "audio", "text", "topic", "licence", "speaker", "score", "sound", "emotion", "language"],
        [words, "a.wav", words, words, words, words, "2", "cough", "neutral", "en"],
        ["u2", "b.wav", 'Say "hi"; go', "work", "CC0", "s2", "4", "rain", "neutral", "zh"],
    ]
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerows(rows(*clean))
    path = save(folder / "table.csv", text.getvalue(), **saved)
    for name in "ab":
        (folder / f"{name}.wav").write_bytes(encoded(tone(name, 1.5, rate=16000), 16000, subtype="PCM_16"))
    return path


@pytest.mark.parametrize("variant", SAVED | LAID_OUT)
@pytest.mark.parametrize("reader", TABLES)
def test_a_table_gives_the_clean_files_result(tmp_path, reader, variant):
    saved, read = (SAVED | LAID_OUT)[variant], TABLES[reader]
    words = saved.get("words", WESTERN)
    clean = read(table(tmp_path / "clean", words))
    assert words.lower() in str(clean).lower()
    assert read(table(tmp_path / "saved", **saved)) == clean


@pytest.mark.parametrize("variant", SAVED)
@pytest.mark.parametrize("name", TEXTS)
def test_a_text_gives_the_clean_files_result(tmp_path, name, variant):
    (layout, read), saved = TEXTS[name], SAVED[variant]
    text = layout.format(saved.get("words", WESTERN))
    assert read(save(tmp_path / "saved" / name, text, **saved)) == read(save(tmp_path / "clean" / name, text))


SHORT_FILES = ("text\n{}\n", "id,audio,text,emotion\n1,a.wav,{},sad\n2,b.wav,That is good to hear,happy\n")
ENGLISH = ("I’m so tired today", "I don’t know what to do", "She said “no” and left.", "It cost £20", WESTERN)
MANDARIN = ("我用App订了", "我今天真的很難過", "家人\n工作\n健康", CHINESE)


@pytest.mark.parametrize(
    ("encoding", "lines"),
    [
        *((name, ENGLISH + MANDARIN) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")),
        ("gb18030", (*MANDARIN, "I’m “fine”")),
        ("cp1252", (*ENGLISH, "informação", "¿Qué? ¡Ánimo!", "“café”", "Grüße, 20 °C", "à")),
        ("mac_roman", ENGLISH),
    ],
)
def test_a_short_file_is_read_in_its_encoding(tmp_path, caplog, encoding, lines):
    texts = [layout.format(line) for layout in SHORT_FILES for line in lines]
    assert [read_text(save(tmp_path / "a.csv", text, encoding)) for text in texts] == texts
    assert ("is not UTF-8, and was read as" in caplog.text) != encoding.startswith("utf")


def test_an_accent_at_the_end_of_a_long_file_decides_its_encoding(tmp_path):
    text = "text\n" + "Hello there, my friend\n" * 50_000 + "Zoë’s café 😀\n"
    assert read_text(save(tmp_path / "a.csv", text)) == text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("audio\n很累\n".encode()[:-2], "line 2: the encoding is mixed or damaged"),
        (b"PK\x03\x04\x14\x00", "is a workbook"),
        (b"{\\rtf1\\ansi audio}", "is not plain text"),
        (b"audio\n" + b"a.wav\n" * 100 + b"b\0.wav\n", "is not plain text"),
        (b"audio,text,\na.wav,Hello, world,\n", "line 2: 4 cells under 3 columns"),
        (b'audio\ttext\na.wav\t"Go\nb.wav\tStop"\n', "line 3: a quotation mark on an earlier line"),
        (b'audio,text\na.wav,"Go\nb.wav,Stop"\n', "line 3: a quotation mark on an earlier line"),
        (b"audio,score\na.wav,2\nb.wav,3\nTotal,5\n", "line 4: this looks like a row of totals"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(tmp_path, data, cause):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(BadInput, match=cause):
        read_recordings(tmp_path / "a.csv", "en")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Topics:\n\nwork, mostly\nrest\n"),
        ("a.txt", "```text\nwork, mostly\nrest\n```\n"),
        ("a.csv", '"work, mostly";;\n;;\nrest;;\n'),
    ],
)
def test_a_topic_list_holds_only_its_topics(tmp_path, name, text):
    assert read_topics(save(tmp_path / name, text)) == ["work, mostly", "rest"]


def test_a_table_without_a_topic_column_is_not_read_as_a_list(tmp_path):
    with pytest.raises(BadInput, match="Put the header `topic`"):
        read_topics(save(tmp_path / "a.csv", "subject,notes\nwork,ask Jo\nrest,later\n"))


@pytest.mark.parametrize(("text", "doubt"), [("My list\n\nwork\nrest\n", "If it is a title"), ("a;b\n", "one a line")])
def test_a_doubtful_topic_is_named(tmp_path, caplog, text, doubt):
    read_topics(save(tmp_path / "a.txt", text))
    assert doubt in caplog.text


@pytest.mark.parametrize(
    ("spelling", "code"),
    [*((s, "en") for s in ("EN-us", "eng", "English")), *((s, "zh") for s in ("zh_CN", "cmn", "cn", "chi", "中文"))],
)
def test_every_reader_knows_a_language_by_the_same_names(tmp_path, spelling, code):
    path = table(tmp_path, rows=lambda head, one, _: [head, [*one[:-1], spelling]])
    spec = {"languages": spelling, "qc": {"max_error_rate": {spelling: 0.2}}}
    spec = load_spec(save(tmp_path / "spec.yaml", json.dumps(spec)), needs_splits=False).spec
    found = TABLES["manifest"](path)[0][3], TABLES["voice bank"](path)[0].language, TABLES["source"](path)[0][1]
    assert {*found, *spec.languages} == {code}
    assert spec.qc.error_limit(code) == 0.2


def test_half_an_emoji_in_a_script_is_named(tmp_path):
    with pytest.raises(BadInput, match="line 1: `text` holds half of an emoji"):
        TABLES["source"](save(tmp_path / "a.jsonl", json.dumps({"text": "Cut short \ud83d"})))


def test_one_name_stored_in_two_ways_is_one_voice(tmp_path):
    table(tmp_path)
    assert len(read_bank(save(tmp_path / "table.csv", "audio,speaker\na.wav,Zo\xe9\nb.wav,Zoe\u0301\n"))) == 1


def test_a_folder_of_voices_loses_no_file_in_silence(tmp_path):
    (tmp_path / "a.WAV").write_bytes(encoded(sound(16000), 16000))
    soundfile.write(tmp_path / "b.opus", tone("b", 1.5, rate=48000), 48000, "OPUS", format="OGG")
    save(tmp_path / "a.TXT", WESTERN, "cp1252")
    assert {name: one.references[0].text for name, one in read_bank(tmp_path).items()} == {"a": WESTERN, "b": ""}
    (tmp_path / "c.m4a").touch()
    with pytest.raises(BadInput, match=r"c\.m4a.*it is empty"):
        read_bank(tmp_path)


def sound(rate):
    seconds = np.arange(rate) / rate
    return np.sin(2 * np.pi * 220 * seconds) * np.sin(np.pi * seconds) ** 2


def encoded(samples, rate, container="WAV", subtype="FLOAT"):
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format=container)
    return file.getvalue()


@pytest.mark.parametrize(
    ("container", "subtype", "rate", "gains", "level"),
    [
        ("WAV", "PCM_U8", 8000, [0.5], 0.5),
        ("WAV", "PCM_24", 384_000, [0.5, 0.5], 0.5),
        ("WAV", "PCM_16", 88_201, [0.5], 0.5),
        ("WAV", "FLOAT", 11025, [0.5, -0.5], 0.5),
        ("WAV", "FLOAT", 44100, [3], 1),
        ("WAV", "DOUBLE", 48000, [32767, 32767], 1),
        ("MP3", None, 44100, [0.5, 0.5], 0.5),
        ("OGG", "VORBIS", 22050, [0, 0.5], 0.5),
        ("OGG", "OPUS", 48000, [0.5], 0.5),
    ],
)
def test_audio_is_stored_as_the_clean_sound(container, subtype, rate, gains, level):
    stored = decode(decode(encoded(np.outer(sound(rate), gains), rate, container, subtype)).encode())
    assert np.abs(stored.resampled(16000).samples - level * sound(16000)).max() < 0.05


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_sample_that_is_no_number_is_named(value):
    with pytest.raises(UnreadableAudio, match="not numbers"):
        decode(encoded(np.append(sound(8000), value), 8000))
