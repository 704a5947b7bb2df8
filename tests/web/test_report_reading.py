"""What a reader of the report sees of rejects, provenance and leaks, in a real browser."""

import csv
import json
import re
import shutil

import pytest
from support.browser import chromium, firefox, plays_to_the_end, tab
from support.project import shared_data
from support.specimens import Specimens, listened, step

from tonewright import api
from tonewright.qc.text.words import compare_words
from tonewright.schemas.dialogue import Turn
from tonewright.schemas.labels import EMOTIONS
from tonewright.web.report.page import write_report

pytestmark = pytest.mark.browser
SCRIPT, HEARD = "Oh no, Siobhan, my dog’s leg is broken again.", "Oh no, Shivawn, my dog's leg is broke again!"
TAUGHT = {"Siobhan": "shivawn"}
OFF_SCREEN = """() => [...document.querySelectorAll("body *")]
    .filter(part => part.getBoundingClientRect().right > innerWidth + 1).map(part => part.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    made = Specimens(tmp_path_factory.mktemp("reading"))
    turn = made.turn
    tools = json.dumps([{"name": f"tool_{number}", "description": "Does a thing. " * 5} for number in range(40)])
    made.add(
        turn("user", gender="male", event="throat_clearing", channel="phone"), made.graded(voice="alder"), tools=tools
    )
    for split, emotion in zip(["train", "dev", "test"] * 3, EMOTIONS, strict=True):
        query = turn(
            "user", gender="female", emotion=emotion, heard_emotion=emotion, quality=3.25, speaker_similarity=0.875
        )
        made.add(query, split=split, steps=[listened("emotion", "query", emotion, emotion)])

    counts = compare_words(SCRIPT, HEARD, "en", TAUGHT)
    misheard = turn("user", SCRIPT, transcript=HEARD, error_rate=counts.rate)
    failed = [
        step("tts", "query", "error_rate", 1),
        step("asr", "query", "error_rate", 1, pronunciations=TAUGHT, **counts.model_dump()),
    ]
    passed = [step("asr", "history-1")] * 250
    made.add(misheard, steps=[*failed, *passed], reason="error_rate", detail="", id="misheard")
    reworded = [step("tts", "query", "too_fast", 1), step("llm", "query", reply={"text": SCRIPT})]
    refused = step("llm", "query", "stage_direction", reply={"text": "*sighs* Poor dog."})
    made.add(misheard, steps=[*reworded, *failed, refused], reason="stage_direction", detail="", id="reworded")
    made.add(misheard.model_copy(update={"error_rate": 0.5}), reason="dropped_words", detail="", id="older")
    for reason in [*(f"reason_{number}" for number in range(13)), *["duplicate"] * 20]:
        made.add(Turn(role="user", text="Again."), reason=reason, detail="")
    folder = made.publish()
    shutil.copy(next(folder.glob("data/dev-*")), folder / "data/test-stray.parquet")
    return folder


@pytest.fixture(scope="module")
def report(dataset):
    return write_report(dataset).as_uri()


@pytest.fixture
def page(browser, report):
    with tab(browser) as opened:
        opened.goto(report)
        yield opened


def card(page, row_id):
    return page.locator(f"article:has(header code:text-is('{row_id}'))")


def test_the_real_script_and_transcript_are_shown_with_only_the_counted_errors_marked(page):
    shown = card(page, "misheard")
    assert shown.locator(".said, .transcript").all_inner_texts() == [SCRIPT, HEARD]
    assert shown.locator("mark").all_inner_texts() == ["broken", "broke"]
    assert "WER 11%: 1 error in 9 words" in shown.inner_text()
    older = card(page, "older")
    assert (older.locator("mark").count(), "Nothing is marked" in older.inner_text()) == (0, True)


def test_a_cut_provenance_says_so_and_keeps_its_failures_and_tools_are_whole(page):
    shown = card(page, "misheard")
    assert "Only 200 of the 254 steps" in shown.locator(".provenance").text_content()
    assert shown.locator(".outcome.bad").all_text_contents() == ["error rate"] * 2
    assert len(json.loads(page.locator(".tools pre").text_content())) == 40


def test_a_refused_rewording_is_told_apart_from_the_line_that_was_spoken(page):
    shown = card(page, "reworded")
    assert shown.locator(".refused q").inner_text() == "*sighs* Poor dog."
    assert "WER or CER is over the limit" in shown.locator(".query .earlier-wording").inner_text()
    assert shown.locator("tr:has(.chip.note) .outcome").all_text_contents() == ["too fast"]
    assert card(page, "misheard").locator(".refused, .earlier-wording").count() == 0


def test_each_reason_has_an_example_and_the_sample_gives_its_size(page):
    reasons = page.locator("article.rejected > header .bad").all_inner_texts()
    assert len(reasons) == len(set(reasons)) == 17
    assert "17 of the 36 rejects" in page.inner_text("#listen > p")


def test_the_leaks_are_the_audits_even_in_a_shard_that_the_manifest_does_not_list(page, dataset):
    leaks = sum(entry["held_out"] for entry in api.audit(dataset)["overlap"])
    assert leaks > 0
    assert page.inner_text(".tiles .bad").split()[0] == str(leaks)
    assert "test-stray.parquet" in page.inner_text("header .notice")


def test_channels_and_the_audits_scores_are_shown_and_a_clip_plays(page, dataset):
    shown = [row.split() for row in page.locator("#scores tbody tr").all_inner_texts()]
    audited = api.audit(dataset)["scores"]
    assert [row[:4] for row in shown] == [
        [str(one[key]) for key in ("split", "emotion", "clips", "median")] for one in audited
    ]
    assert {one["median"] for one in audited} == {3.25, 0.875}
    assert "channel phone" in " ".join(page.inner_text("#splits").split())
    page.fill("#search", "channel: phone")
    page.locator("article:visible .play").first.click()
    assert plays_to_the_end(page.locator("article:visible audio").first) == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize("width", [360, 1366])
def test_nothing_is_off_the_screen_of_a_phone_or_a_laptop(page, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach(part => { part.open = true })")
    assert page.locator(".overlap").count() == 3
    assert page.evaluate(OFF_SCREEN) == []
    assert page.locator(".scroll").evaluate_all("all => all.every(part => part.scrollWidth <= part.clientWidth)")


def test_search_finds_labels_voices_and_either_apostrophe_and_a_filter_keeps_its_name(page):
    for typed, found in {"male": 1, "ALDER": 1, "throat_clearing": 1, "dog's leg": 3, "dog’s": 3, "(.*": 0}.items():
        page.fill("#search", typed)
        assert (typed, page.locator("article:visible").count()) == (typed, found)
    page.select_option("select[name=Split]", "dev")
    assert page.inner_text("label:has(select[name=Split])").startswith("Split")


def test_the_projects_own_terms_appear_only_where_they_are_explained(page):
    assert re.findall(r"\b(?:gate|witness|listener|draft|apart)", page.inner_text("body").lower()) == [
        "gate",
        "witness",
    ]
    assert "gate" in page.inner_text("#legend")
    assert "bad on purpose" in page.locator(".reply .who").first.inner_text()
    assert all(":" in chip for chip in page.locator("article .chips .chip").all_inner_texts())


def test_firefox_marks_searches_fits_a_narrow_window_and_decodes_a_clip(report):
    with firefox(report) as send:

        def run(script):
            return send("/execute/sync", script=f"return {script}", args=[])

        (box,) = send("/element", using="css selector", value="#search").values()
        send(f"/element/{box}/value", text="dog's misheard")
        marks = "[...document.querySelectorAll('article:not([hidden]) mark')].map(mark => mark.textContent)"
        assert run(marks) == ["broken", "broke"]
        send(f"/element/{box}/clear")
        send(f"/element/{box}/value", text=" ")
        send("/window/rect", width=360, height=700)  # Firefox keeps a window somewhat wider than this
        run("document.querySelectorAll('details').forEach(part => { part.open = true })")
        assert run("innerWidth") <= 500
        assert run(f"({OFF_SCREEN})()") == []
        loaded = """new Promise(done => {
            const audio = document.querySelector("audio");
            audio.oncanplay = audio.onerror = () => done(audio.duration);
            document.querySelector(".play").click();
        })"""
        assert run(loaded) == pytest.approx(0.3, abs=0.05)


@pytest.mark.models
def test_the_marks_on_real_whisper_rejects_equal_the_counted_errors(project, browser):
    folder = shared_data("librispeech")
    clips = sorted(csv.DictReader((folder / "clips.csv").read_text().splitlines()), key=lambda row: len(row["text"]))
    lines = [{"audio": str(folder / clip["audio"]), "text": clip["text"]} for clip in clips[:14]]
    (project.folder / "clips.jsonl").write_text("\n".join(map(json.dumps, lines)))
    project.qc.pop("asr")
    project.qc["max_error_rate"] = 0
    project.spec["splits"] = {"train": {"source": {"path": "clips.jsonl", "add_replies": False, "trust": "signal"}}}
    project.build()
    rejects = [row for row in project.rows("rejects") if row["query"]["error_rate"]]
    assert len(rejects) >= 2
    with tab(browser) as page:
        page.goto((project.out / "report.html").as_uri())
        for row in rejects:
            shown, query = card(page, row["id"]), row["query"]
            assert shown.locator(".said, .transcript").all_text_contents() == [query["text"], query["transcript"]]
            # Between the same unmarked words, a stretch counts as many errors as its longer side has words.
            sides = (
                re.sub(r"<mark>(.*?)</mark>", _as_errors, part.inner_html())
                for part in shown.locator(".said, .transcript").all()
            )
            script, heard = (re.split(r"[^\s¤]+", re.sub(r"[^\w\s¤]", "", side)) for side in sides)
            marked = sum(max(ours.count("¤"), theirs.count("¤")) for ours, theirs in zip(script, heard, strict=True))
            (counted,) = (json.loads(one["params"])["errors"] for one in row["provenance"] if one["stage"] == "asr")
            assert marked == counted, (query["text"], query["transcript"])


def _as_errors(mark):
    return " ¤ " * len(mark[1].split())
