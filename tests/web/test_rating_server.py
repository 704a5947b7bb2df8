"""The rating server: what it asks, what it hides, what it saves and whom it answers."""

import io
import json
import re
import shutil
import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import pytest
import soundfile
from support.project import COMMAND
from support.rating import request, saved, serving
from support.specimens import KNOWN, Specimens, every_kind

from tonewright import api
from tonewright.recipes.common.rubrics import rubric_for
from tonewright.web.rating.ratings import inert
from tonewright.web.rating.study import open_study


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Lopsided on purpose, and with a sample rate that tells the splits apart."""
    made = Specimens(tmp_path_factory.mktemp("graded"))
    for split, hertz, emotions in (("train", 8000, ["neutral"] * 12 + [*KNOWN] * 2), ("test", 22050, [*KNOWN] * 2)):
        for emotion in emotions:
            query = made.turn("user", hertz=hertz, emotion=emotion, voice="a-voice", gender="female")
            made.add(query, made.graded(hertz=hertz, rationale="a-rationale"), split)
    return made.publish()


@pytest.fixture
def folder(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "dataset")


@pytest.fixture
def rating(folder):
    with serving(folder, 8) as server:
        yield server


def session(server, rater="a"):
    return json.loads(request(server.server_port, f"/session?rater={rater}")[2])


def answer(server, key, value, rater="a", **headers):
    return request(server.server_port, "/answer", {"rater": rater, "key": key, "answer": value}, **headers)


def first(server):
    """The first item, which asks for a query's emotion."""
    return next(iter(server.sample.items.items()))


def sample(folder, size):
    return open_study(folder, size, 24, is_new=True)


def all_shown(sample):
    return json.loads(json.dumps([sample.for_browser(key, sample.items) for key in sample.items]))


def grades(server, count, *raters):
    """The first grade items, with the emotion questions that they wait for answered."""
    found = [pair for pair in server.sample.items.items() if pair[1].question == "grade"][:count]
    needed = set().union(*(server.sample.waits_for[key] for key, _ in found))
    for rater, key in product(raters, [key for key in server.sample.items if key in needed]):
        assert answer(server, key, "sad", rater)[0] == 200
    return found


def test_the_sample_is_stratified_repeatable_and_grows_by_adding(folder):
    small, again, large = (sample(folder, size) for size in (8, 8, 16))
    rows = {item.row.id: item.row for item in small.items.values()}.values()
    assert Counter(row.split for row in rows) == {"train": 4, "test": 4}
    assert Counter(row.query.emotion for row in rows) == dict.fromkeys(KNOWN, 2)
    assert Counter(item.question for item in small.items.values()) == {"emotion": 40, "naturalness": 40, "grade": 32}
    assert all_shown(small) == all_shown(again)
    assert small.items.keys() < large.items.keys()


def test_a_grade_does_not_follow_from_its_place(folder):
    graded = [item for item in sample(folder, 28).items.values() if item.question == "grade"]
    orders = {tuple(item.turn.grade for item in graded if item.row is one.row) for one in graded}
    assert len(orders) >= 10
    assert sum(one.row is other.row for one, other in pairwise(graded)) < 15


def test_a_querys_emotion_is_asked_before_any_reply_can_name_it(folder):
    firsts = {}
    for item in sample(folder, 28).items.values():
        firsts.setdefault(item.row.id, (item.target, item.question))
    assert Counter(firsts.values()) == {("query", "emotion"): 28}


def test_the_browser_is_told_no_grade_label_or_generator(rating):
    assert session(rating, "b")["items"] == session(rating)["items"]
    items = all_shown(rating.sample)
    clips = {turn["clip"] for item in items for turn in item["turns"]}
    for item in items:
        assert set(item) == {"key", "question", "choices", "turns"}
        assert all(set(turn) == {"role", "text", "clip"} for turn in item["turns"])
        assert (item["turns"][-1]["text"] is None) == (item["question"] == "emotion")
    # Items of one kind differ only in their words and their keys.
    assert len({json.dumps([i["question"], i["choices"], [t["role"] for t in i["turns"]]]) for i in items}) == 5
    assert [[str(n), line] for n, line in enumerate(rubric_for(None, has_situation=False), 1)] in [
        item["choices"] for item in items
    ]
    assert all(re.fullmatch("[0-9a-f]{20}", key) for key in [*clips, *(item["key"] for item in items)])
    hidden = {value for item in rating.sample.items.values() for value in (item.row.id, item.turn.sha256[:20])}
    sent = json.dumps(items) + rating.page.decode()
    assert not [word for word in [*hidden, "response-", "train", "-llm", "-tts", "a-voice", "female"] if word in sent]

    served = [request(rating.server_port, f"/clip/{clip}") for clip in clips]
    assert len(served) == 40
    assert len({(status, json.dumps(headers), body[:44]) for status, headers, body in served}) == 1
    assert soundfile.info(io.BytesIO(served[0][2])).duration == pytest.approx(0.3)


def test_what_would_give_an_emotion_away_is_held_back_until_it_is_answered(tmp_path):
    with serving(every_kind(tmp_path)) as server:
        items, answered = server.sample.items, set()
        shown = [item for item in session(server)["items"] if set(item) != {"key"}]
        assert {(item["question"], *(turn["role"] for turn in item["turns"])) for item in shown} == {
            ("emotion", "user")
        }
        assert "My cat" not in json.dumps(session(server))
        assert answer(server, next(key for key in items if items[key].question == "grade"), "1")[0] == 400

        key = next(key for key in items if items[key].name.endswith("history-1/emotion"))
        released = json.loads(answer(server, key, "sad")[2])["released"]
        assert [[turn["text"] for turn in item["turns"]] for item in released if "turns" in item] == [
            ["My cat is ill."]
        ]
        for key in items:  # a rater who skips nothing never meets a held item
            assert not server.sample.is_held(key, answered)
            answered.add(key)


def test_an_answer_is_saved_at_once_and_the_latest_stands(rating, folder):
    key, item = first(rating)
    assert [answer(rating, key, value)[0] for value in ("happy", "sad")] == [200, 200]
    assert answer(rating, key, "angry", rater="b")[0] == 200
    row = f"{item.row.id}/query/emotion,{item.row.id},query,emotion,sad"
    assert (folder / "ratings/a.csv").read_bytes() == f"item,id,target,question,answer\n{row}\n".encode()
    with serving(folder, 16) as later:
        assert (session(later)["answers"], session(later, "b")["answers"]) == ({key: "sad"}, {key: "angry"})
        assert later.sample.dialogues == 16


def test_agreement_reads_what_was_saved(rating, folder):
    for key, item in grades(rating, 8, "a", "b"):
        answer(rating, key, str(item.turn.grade))
        answer(rating, key, str(item.turn.grade), rater="b")
    found = api.agreement(folder)
    assert (found["raters"], found["alpha"], found["pairs"][0]["items"]) == (["a", "b"], 1, 8)


def test_a_study_outlives_a_rebuild_and_a_prune_until_another_is_started(rating, folder, tmp_path):
    ((key, item),) = grades(rating, 1, "a")
    answer(rating, key, str(item.turn.grade))
    before, clip = session(rating), f"/clip/{all_shown(rating.sample)[0]['turns'][0]['clip']}"
    earlier = shutil.copytree(folder, folder / "versions/1", ignore=shutil.ignore_patterns("ratings"))
    shutil.rmtree(folder / "data")
    shutil.copytree(every_kind(tmp_path / "rebuilt"), folder, dirs_exist_ok=True)
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"version": 2}))

    with serving(earlier) as later:
        assert session(later) == before
    api.versions(folder, "prune", keep=1)
    for size in (None, 8):
        with serving(folder, size) as later:
            assert (session(later), request(later.server_port, clip)[0]) == (before, 200)
    for new in (True, False):
        with serving(folder, new=new) as another:
            assert (another.sample.version, another.sample.dialogues) == (2, 9)
    found = api.agreement(folder)["questions"]["grade"]["dataset"]
    assert (found["compared"], found["scores"]["accuracy"]["value"]) == (1, 1)


def test_a_small_datasets_study_does_not_grow_with_it(folder, tmp_path):
    with serving(small := every_kind(tmp_path / "small"), 24) as server:
        before = session(server)
    shutil.copytree(folder, small, dirs_exist_ok=True)
    with serving(small, 24) as server:
        assert session(server) == before


def test_answers_at_the_same_moment_through_two_servers_are_all_kept(rating, folder):
    keys = [key for key, needed in rating.sample.waits_for.items() if not needed]
    with serving(folder, 8) as second, ThreadPoolExecutor(4) as pool:
        assert {reply[0] for reply in pool.map(answer, [rating, second] * 4, keys, ["sad"] * 8)} == {200}
    assert len(saved(folder, "a")) == 8


def test_a_file_that_a_spreadsheet_saved_keeps_its_rows_and_notes(rating, folder):
    key, item = first(rating)
    lines = [
        "item;id;target;question;answer;Note;My Column",
        f"{item.name};;;;Sad;hiss",
        "old/query/emotion;old;query;emotion;sad;=A1",
    ]
    (folder / "ratings/a.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    (folder / "ratings/b.csv").write_text("item,id,target,question,answer\n")
    assert (session(rating)["answers"], session(rating, "b")["answers"]) == ({key: "sad"}, {})
    answer(rating, key, "angry")
    assert [(row["answer"], row["Note"]) for row in saved(folder, "a")] == [("angry", "hiss"), ("sad", "'=A1")]
    assert list(saved(folder, "a")[0])[-2:] == ["Note", "My Column"]


def test_an_unreadable_file_is_named_and_not_overwritten(rating, folder):
    (path := folder / "ratings/a.csv").write_text("my own notes\nabout the clips\n")
    status, _, body = answer(rating, first(rating)[0], "sad")
    assert (status, path.read_text()) == (400, "my own notes\nabout the clips\n")
    assert "a.csv has no `item` column" in json.loads(body)["error"]


@pytest.mark.parametrize(
    ("name", "file"), [("../../Rater 1", "rater-1"), ("=x()", "x"), ("评分员", "评分员"), ("परीक्षक", "परीक्षक")]
)
def test_a_raters_name_is_made_safe(rating, folder, name, file):
    answer(rating, first(rating)[0], "sad", rater=name)
    assert list(folder.parent.rglob("*.csv")) == [folder / "ratings" / f"{file}.csv"]


def test_no_cell_can_run_as_a_formula(tmp_path):
    cells = ("=A1", "+1", "-1", "@x", " =1", "\t=1", "a;=1", "train-01")
    assert list(map(inert, cells)) == ["'=A1", "'+1", "'-1", "'@x", "' =1", "'\t'=1", "a;'=1", "train-01"]
    with serving(every_kind(tmp_path)) as server:
        key = next(key for key, item in server.sample.items.items() if item.name.startswith("="))
        for value in ("sad", "angry"):
            answer(server, key, value)
        assert session(server)["answers"] == {key: "angry"}
    assert [row["id"] for row in saved(tmp_path, "a")] == ["'=1+1;'@SUM(A1)"]


def test_only_what_has_a_clip_or_a_grade_is_asked_about(tmp_path):
    asked = {item.name for item in sample(every_kind(tmp_path), 24).items.values()}

    def targets(row_id):
        return {name.split("/")[1] for name in asked if name.startswith(row_id)}

    assert targets("train-000005") == {"query", "response-1", "response-3"}  # not the tool's result
    assert targets("train-000000") >= {"history-1", "history-2"}
    assert targets("test-000007") == {"query"}  # an import with no reply audio
    assert sum(name.endswith("/grade") for name in asked) == 5


def test_bad_answers_are_refused(rating, folder):
    key = first(rating)[0]
    good = {"rater": "a", "key": key, "answer": "sad"}
    changes = [{"answer": "5"}, {"answer": "=1"}, {"answer": 1}, {"rater": "../"}, {"rater": "x" * 41}]
    for body in [*(good | change for change in changes), [], {}, b"{", b"\xff"]:
        assert request(rating.server_port, "/answer", body)[0] == 400, body
    assert request(rating.server_port, "/answer", good | {"key": "0"})[0] == 409
    assert request(rating.server_port, "/answer", good, Content_Type="text/plain")[0] == 400
    assert not list(folder.rglob("*.csv"))


def test_other_origins_are_refused(rating, folder):
    port, key = rating.server_port, first(rating)[0]
    assert rating.server_address[0] == "127.0.0.1"
    strangers = [{"Host": f"other.example:{port}"}, {"Host": "127.0.0.1"}, {"Sec_Fetch_Site": "same-site"}]
    strangers += [{"Origin": origin} for origin in ("http://other.example", "null", f"http://127.0.0.1:{port + 1}")]
    for headers in strangers:
        assert request(port, "/session?rater=a", **headers)[0] == answer(rating, key, "sad", **headers)[0] == 403
    assert not list(folder.rglob("*.csv"))
    assert answer(rating, key, "sad", Host=f"localhost:{port}", Origin=f"http://localhost:{port}")[0] == 200


def test_only_the_samples_clips_are_served(rating, folder):
    port = rating.server_port
    ours, every = ({i["turns"][-1]["clip"] for i in all_shown(s)} for s in (rating.sample, sample(folder, 28)))
    shard = next(folder.glob("data/*")).name
    for path in ("/manifest.json", "/clip/../manifest.json", f"/data/{shard}", f"/clip/{min(every - ours)}", "/clip/"):
        assert request(port, path)[0] == 404
    whole = request(port, f"/clip/{min(ours)}")[2]
    status, headers, part = request(port, f"/clip/{min(ours)}", Range="bytes=4-9")
    assert (status, headers["Content-Range"], part) == (206, f"bytes 4-9/{len(whole)}", whole[4:10])


def test_bad_arguments_are_named(rating, folder, tmp_path):
    for options, message in (({"size": 0}, "--size"), ({"port": 70000}, "--port")):
        with pytest.raises(api.BadInput, match=message):
            api.rate(folder, **options)
    with pytest.raises(api.BadInput, match="Choose another --port"):
        api.rate(folder, port=rating.server_port)
    with pytest.raises(api.BadInput, match="is not a dataset"):
        api.rate(tmp_path)


def test_the_command_prints_its_address_and_sums_up_when_interrupted(folder):
    command = [COMMAND, "rate", folder, "--size", "1", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stderr.readline())[1])
            key = json.loads(request(port, "/session?rater=a")[2])["items"][0]["key"]
            request(port, "/answer", {"rater": "a", "key": key, "answer": "sad"})
            process.send_signal(signal.SIGTERM)
            output, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, errors) == (0, "")
    progress = {"version": 1, "dialogues": 1, "items": 14, "answered": {"a": 1}, "bad": []}
    assert json.loads(output) == {"ratings": str(folder / "ratings")} | progress
