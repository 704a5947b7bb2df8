"""The journal survives what a crash or a disk can do to its files."""

import gzip
import os
import sqlite3
from contextlib import ExitStack, closing
from unittest.mock import Mock

import pytest

from tonewright.store.clips import ClipStore
from tonewright.store.failures import has_failed, note_failed, note_replaced, why_replaced, why_unusable
from tonewright.store.journal import Journal
from tonewright.store.journal_files import compress


def fill(folder, numbers):
    with closing(Journal(folder)) as journal:
        for number in numbers:
            journal.put("llm", f"key{number}", {"text": f"line\n{number} 你好"})


def survivors(folder):
    with closing(Journal(folder)) as journal:
        found = {number: journal.get(f"key{number}") for number in range(10)}
        assert list(journal.values("llm")) == [value for value in found.values() if value]
    assert all(value in (None, {"text": f"line\n{number} 你好"}) for number, value in found.items())
    return [number for number, value in found.items() if value]


def forget_index(folder):
    for path in folder.glob("journal-index*"):
        path.unlink()


def test_each_writer_has_its_own_file_and_sees_the_others(tmp_path):
    fill(tmp_path, [0, 1])
    fill(tmp_path, [2])
    assert len(list((tmp_path / "journal").iterdir())) == 2
    assert survivors(tmp_path) == [0, 1, 2]


def test_a_file_from_another_machine_is_picked_up(tmp_path):
    fill(tmp_path / "here", [0])
    fill(tmp_path / "there", [1])
    for path in (tmp_path / "there/journal").iterdir():
        path.rename(tmp_path / "here/journal" / path.name)
    assert survivors(tmp_path / "here") == [0, 1]


def test_a_cut_at_any_byte_loses_only_the_entries_after_it(tmp_path):
    fill(tmp_path, [0, 1])
    (path,) = (tmp_path / "journal").iterdir()
    data = path.read_bytes()
    for cut in range(0, len(data) + 1, 3):
        path.write_bytes(data[:cut])
        forget_index(tmp_path)
        assert survivors(tmp_path) == list(range(data[:cut].count(b"\n")))


@pytest.mark.parametrize("keep_index", [True, False])
def test_a_changed_byte_loses_only_its_entry(tmp_path, keep_index):
    fill(tmp_path, [0, 1, 2])
    (path,) = (tmp_path / "journal").iterdir()
    path.write_bytes(path.read_bytes().replace(b"line\\n1", b"lime\\n1"))
    if not keep_index:
        forget_index(tmp_path)
    assert survivors(tmp_path) == [0, 2]


def test_a_damaged_index_is_rebuilt(tmp_path):
    fill(tmp_path, [0, 1])
    (tmp_path / "journal-index.sqlite").write_bytes(b"not a database" * 999)
    assert survivors(tmp_path) == [0, 1]


def test_a_line_that_the_index_had_no_room_for_is_not_lost(tmp_path, monkeypatch):
    with closing(Journal(tmp_path)) as journal:
        journal.put("llm", "key0", {"text": "line\n0 你好"})
        with monkeypatch.context() as patch, pytest.raises(sqlite3.OperationalError):
            patch.setattr(journal._index, "add", Mock(side_effect=sqlite3.OperationalError("database or disk is full")))
            for number in range(1000):
                journal.put("claim", f"other{number}", {}, durable=False)
        assert journal.get("key0") == {"text": "line\n0 你好"}
        journal.put("llm", "key1", {"text": "line\n1 你好"})
    assert survivors(tmp_path) == [0, 1]


def test_a_damaged_clip_is_not_served_and_can_be_put_again(tmp_path):
    clips = ClipStore(tmp_path)
    name = clips.put(b"audio")
    next(tmp_path.rglob("*.flac")).write_bytes(b"audi")
    assert clips.get(name) is None
    assert clips.get(clips.put(b"audio")) == b"audio"


@pytest.mark.parametrize("earlier", [0, 1])
def test_a_closed_journal_writes_nowhere(tmp_path, earlier):
    journal = Journal(tmp_path)
    for number in range(earlier):
        journal.put("llm", f"key{number}", {"text": f"line\n{number} 你好"})
    journal.close()
    with ExitStack() as stack:  # enough files to take every descriptor that the journal gave up
        others = [stack.enter_context((tmp_path / f"other-{number}").open("wb")) for number in range(8)]
        with pytest.raises(ValueError, match="closed"):
            journal.put("llm", "key5", {})
        journal.close()
        assert [os.fstat(file.fileno()).st_size for file in others] == [0] * 8
    assert survivors(tmp_path) == list(range(earlier))


def test_removing_a_line_costs_only_that_entry(tmp_path):
    journal = Journal(tmp_path)
    for key in ("first", "the second", "and the third"):
        journal.put("llm", key, {"of": key})
    journal.close()
    (path,) = (tmp_path / "journal").iterdir()
    path.write_bytes(path.read_bytes().split(b"\n", 1)[1])
    journal = Journal(tmp_path)
    assert (journal.get("first"), journal.get("and the third")) == (None, {"of": "and the third"})
    assert [value["of"] for value in journal.values("llm")] == ["the second", "and the third"]
    journal.close()


def compressed(folder, count=3000):
    with closing(Journal(folder)) as journal:
        for number in range(count):
            journal.put("llm", f"key{number}", {"number": number}, durable=False)
        journal.compress()
        assert journal.get("key2999") == {"number": 2999}
    (path,) = (folder / "journal").iterdir()
    return path


def numbers_in(folder):
    with closing(Journal(folder)) as journal:
        found = [value["number"] for number in range(3000) if (value := journal.get(f"key{number}"))]
        assert found == [value["number"] for value in journal.values("llm")]
    return found


@pytest.mark.parametrize("keep_index", [True, False])
def test_a_compressed_journal_has_every_entry_and_damage_costs_one_block(tmp_path, keep_index):
    path = compressed(tmp_path)
    data = path.read_bytes()
    assert gzip.decompress(data).count(b"\n") == 3000
    for stored in (data, data[:9000] + b"damage" + data[9006:], data[:-5]):
        path.write_bytes(stored)
        if not keep_index:
            forget_index(tmp_path)
        lost = 3000 - len(numbers_in(tmp_path))
        assert lost == 0 if stored is data else 0 < lost < 1000


def test_the_later_entry_wins_after_a_crash_that_left_the_index_behind(tmp_path):
    for value in ("earlier", "later"):
        with closing(Journal(tmp_path)) as journal:
            journal.put("slot", "key", {"is": value})
    first = min((tmp_path / "journal").iterdir())
    compress(first)
    for _ in ("with both files", "with the compressed one alone"):
        with closing(Journal(tmp_path)) as journal:
            assert journal.get("key") == {"is": "later"}
        first.unlink(missing_ok=True)


def test_a_worker_starts_from_the_saved_index_while_the_journal_is_open(tmp_path, monkeypatch):
    fill(tmp_path, range(10))
    with closing(Journal(tmp_path)):
        monkeypatch.setattr("tonewright.store.journal_files.parse_line", Mock(side_effect=AssertionError))
        with closing(Journal(tmp_path, own_index=True)) as worker:
            assert worker.get("key3")


def test_an_older_plain_copy_beside_the_compressed_file_loses_nothing(tmp_path):
    fill(tmp_path, range(10))
    (path,) = tmp_path.glob("journal/*")
    early = b"".join(path.read_bytes().splitlines(keepends=True)[:3])
    with closing(Journal(tmp_path)) as journal:
        journal.compress()
    path.write_bytes(early)
    with closing(Journal(tmp_path)) as journal:
        journal.compress()
    assert survivors(tmp_path) == list(range(10))


def test_a_file_that_gzip_itself_compressed_is_read(tmp_path):
    fill(tmp_path, range(10))
    (path,) = tmp_path.glob("journal/*")
    with gzip.open(f"{path}.gz", "wb") as file:  # with a name and a time in its header
        file.write(path.read_bytes())
    path.unlink()
    assert survivors(tmp_path) == list(range(10))


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_replaced_call_stays_replaced_whichever_process_noted_it(tmp_path, order):
    with ExitStack() as stack:
        journals = [stack.enter_context(closing(Journal(tmp_path, own_index=True))) for _ in range(2)]
        for journal in journals:
            journal.put("llm", "key0", {})  # so that their files are in this order
        note_failed(journals[order[0]], "call", "it was empty")
        note_failed(journals[order[1]], "call", None)
        note_replaced(journals[order[1]], [("call", "it was blank")])
    with closing(Journal(tmp_path)) as journal:
        assert (why_unusable(journal, "call"), why_replaced(journal, "call")) == ("it was empty", "it was blank")
        assert (has_failed(journal, "call"), has_failed(journal, "another")) == (True, False)


def test_an_older_plain_copy_gives_the_lines_that_the_compressed_file_has_lost(tmp_path):
    with closing(Journal(tmp_path)) as journal:
        for number in range(1000):
            journal.put("llm", f"key{number}", {"text": "x" * 200}, durable=False)
        (path,) = tmp_path.glob("journal/*")
        early = b"".join(path.read_bytes().splitlines(keepends=True)[:300])
        journal.compress()
    (compressed,) = tmp_path.glob("journal/*")
    compressed.write_bytes(bytes(50) + compressed.read_bytes()[50:])
    path.write_bytes(early)
    with closing(Journal(tmp_path)) as journal:
        assert all(journal.get(f"key{number}") for number in range(1000))
