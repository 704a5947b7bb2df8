"""The report in real Chromium."""

import shutil

import pytest
from support.browser import chromium, plays_to_the_end, tab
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
    assert page.locator("article:visible mark").all_inner_texts() == ["今", "明"]
    page.select_option("select[name=Outcome]", "rejected")
    assert (page.inner_text("#shown"), page.is_visible("#nothing")) == ("0 of 11", True)


def test_grades_stand_side_by_side_and_a_phone_needs_no_sideways_scrolling(page, report):
    page.goto(report)
    replies = page.locator("article", has_text="My cat is ill.").locator(".reply")
    assert len({reply.bounding_box()["y"] for reply in replies.all()}) == 1 < replies.count()
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
