"""Both pages in real Chromium."""

import shutil

import pytest
from support.browser import chromium, plays_to_the_end, tab
from support.rating import saved, serving
from support.specimens import MARKUP, every_kind

from tonewright.web.report import players
from tonewright.web.report.page import write_report

pytestmark = pytest.mark.browser
INJECTED = "[window.ran ?? null, document.images.length, document.scripts.length]"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with tab(browser) as opened:
        yield opened


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return every_kind(tmp_path_factory.mktemp("pages"))


@pytest.fixture(scope="module")
def report(dataset):
    return write_report(dataset).as_uri()


@pytest.fixture
def folder(dataset, tmp_path):
    return shutil.copytree(dataset, tmp_path / "copy")


@pytest.fixture
def rating(page, folder):
    with serving(folder) as server:
        page.goto(server.url)
        sign_in(page, "Rater One")
        yield server


def sign_in(page, name):
    page.fill("#name", name)
    page.keyboard.press("Enter")
    page.wait_for_selector("#item")


def answered(page, count):
    page.wait_for_selector(f"#count:text-matches('^{count} of')")


@pytest.mark.parametrize(("kind", "lossless"), [("flac", 10**9), ("mpeg", 0)])
def test_the_report_plays_a_clip_and_asks_for_nothing_else(page, folder, monkeypatch, kind, lossless):
    monkeypatch.setattr(players, "_LOSSLESS_BYTES", lossless)
    alone = write_report(folder).rename(folder.parent / "alone.html").as_uri()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(alone)
    page.locator(".play").first.click()
    audio = page.locator("audio").first
    assert plays_to_the_end(audio) == pytest.approx(0.3, abs=0.15)  # MP3 pads a clip
    assert audio.get_attribute("src").startswith(f"data:audio/{kind};")
    assert [url for url in asked if not url.startswith("data:")] == [alone]


def test_markup_stays_text_in_the_report(page, report):
    page.goto(report)
    assert page.evaluate(INJECTED) == [None, 0, 1]
    assert page.inner_text("h1") == MARKUP
    assert page.locator(".said").all_inner_texts().count(MARKUP) == 3
    page.select_option("select[name=Reason]", MARKUP)
    assert page.locator("article:visible .why").all_inner_texts() == [MARKUP]


def test_the_sample_is_filtered_and_searched(page, report):
    page.goto(report)
    assert page.inner_text("#shown") == "11 of 11"
    page.select_option("select[name=Split]", "test")
    assert page.locator("article:visible").count() == 2
    page.fill("#search", "难过")
    assert page.locator("article:visible del, article:visible ins").all_inner_texts() == ["今", "明"]
    page.select_option("select[name=Outcome]", "rejected")
    assert (page.inner_text("#shown"), page.is_visible("#nothing")) == ("0 of 11", True)


def test_grades_stand_side_by_side_and_a_phone_needs_no_sideways_scrolling(page, report):
    page.goto(report)
    replies = page.locator("article", has_text="My cat is ill.").locator(".reply")
    assert len({reply.bounding_box()["y"] for reply in replies.all()}) == 1 < replies.count()
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_rating_by_keyboard_survives_a_reload(page, rating, folder):
    items = list(rating.sample.items.values())
    assert plays_to_the_end(page.locator("audio")) == pytest.approx(0.3, abs=0.01)
    for count, key in enumerate("35", 1):
        page.keyboard.press(key)
        answered(page, count)
    rows = [(row["item"], row["answer"]) for row in saved(folder, "rater-one")]
    assert rows == [(items[0].name, "sad"), (items[1].name, "5")]

    page.reload()
    answered(page, 2)
    page.keyboard.press("ArrowLeft")
    assert page.inner_text("[aria-pressed=true] span") == "Completely natural"
    with page.expect_response("**/answer"):
        page.keyboard.press("1")
    assert [row["answer"] for row in saved(folder, "rater-one")] == ["sad", "1"]

    page.click("#leave")
    sign_in(page, "Rater Two")
    answered(page, 0)


def test_markup_stays_text_on_the_rating_page(page, rating):
    items = list(rating.sample.items.values())
    for _ in range(next(at for at, item in enumerate(items) if item.question == "grade" and item.turn.text == MARKUP)):
        page.keyboard.press("ArrowRight")
    assert page.locator(".said").all_inner_texts() == [MARKUP, MARKUP]
    assert page.evaluate(INJECTED) == [None, 0, 1]


def test_an_answer_that_was_not_saved_says_so_and_stays(page, rating, folder):
    question = page.inner_text("#question")
    (folder / "ratings/rater-one.csv").mkdir()
    page.keyboard.press("1")
    assert "Not saved. Cannot read" in page.wait_for_selector("#error").inner_text()
    assert (page.inner_text("#question"), page.inner_text("#count")[:4]) == (question, "0 of")
