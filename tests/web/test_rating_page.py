"""The rating page in real Chromium, in a laptop's window."""

import shutil
import threading

import pytest
from support.browser import chromium, plays_to_the_end, tab
from support.rating import request, saved, serving
from support.specimens import MARKUP, every_kind

from tonewright import api

pytestmark = pytest.mark.browser
READY = ".choice[aria-disabled=false]"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    with serving(folder := every_kind(tmp_path_factory.mktemp("rated"))):
        return folder


@pytest.fixture
def folder(dataset, tmp_path):
    return shutil.copytree(dataset, tmp_path / "copy")


@pytest.fixture
def server(folder):
    with serving(folder) as running:
        yield running


@pytest.fixture
def page(browser, server):
    with tab(browser, viewport={"width": 1366, "height": 650}) as opened:
        opened.goto(server.url)
        sign_in(opened, "Li")
        opened.wait_for_selector("#item")
        yield opened


def sign_in(page, name):
    page.fill("#name", name)
    page.keyboard.press("Enter")


def answer(page, key):
    page.wait_for_selector(READY)
    with page.expect_response("**/answer"):
        page.keyboard.press(key)
    page.wait_for_function("() => !saving")


def go_to(page, server, is_wanted):
    """Answer every item before the wanted one, as if in an earlier sitting."""
    for key, item in server.sample.items.items():
        if is_wanted(item):
            break
        request(server.server_port, "/answer", {"rater": "li", "key": key, "answer": next(iter(item.choices))})
    page.reload()
    page.wait_for_selector("#item")


def test_a_rating_by_keyboard_survives_a_reload(page, server, folder):
    items = list(server.sample.items.values())
    assert plays_to_the_end(page.locator("audio")) == pytest.approx(0.3, abs=0.01)
    answer(page, "3")
    assert (page.inner_text("#number"), page.evaluate("document.activeElement.id")) == (
        f"Item 2 of {len(items)}",
        "question",
    )
    answer(page, "5")
    assert [(row["item"], row["answer"]) for row in saved(folder, "li")] == [
        (items[0].name, "sad"),
        (items[1].name, "5"),
    ]

    page.reload()
    page.wait_for_selector("#count:text-matches('^2 of')")
    page.keyboard.press("ArrowLeft")
    assert page.inner_text("[aria-pressed=true] span") == "Completely natural"
    answer(page, "1")
    assert [row["answer"] for row in saved(folder, "li")] == ["sad", "1"]


def test_skipping_emotions_shows_no_words_and_plays_every_turn_of_the_user(page, server):
    clips = set()
    while page.is_visible("#item"):
        assert (page.inner_text(".said"), page.text_content(".role")) == ("", "Speaker")
        clips.add(page.get_attribute("audio", "src"))
        page.keyboard.press("ArrowRight")
    assert len(clips) == server.sample.dialogues + 1  # one row has an earlier turn


def test_a_second_click_or_press_does_not_answer_the_next_item(page, folder):
    page.wait_for_selector(READY)
    # At once when the next item appears, so that a slow machine cannot turn it into a considered answer.
    page.evaluate("""() => new MutationObserver(() => {
        document.querySelector(".choice").click();
        dispatchEvent(new KeyboardEvent("keydown", {key: "1"}));
    }).observe(document.querySelector("#choices"), {childList: true})""")
    page.locator(".choice").first.dblclick()
    page.wait_for_selector("#number:text-matches('^Item 2 ')")
    page.wait_for_selector(READY)
    assert len(saved(folder, "li")) == 1


def test_a_clip_that_did_not_play_cannot_be_rated_and_its_error_does_not_linger(page, folder):
    page.route("**/clip/*", lambda route: route.abort())
    page.keyboard.press("ArrowRight")
    assert "cannot be played" in page.wait_for_selector("#error").inner_text()
    page.wait_for_function("() => !pause")
    page.keyboard.press("1")
    assert page.inner_text("#status") == "Listen to the end, then answer"
    page.unroute("**/clip/*")
    page.keyboard.press("Space")
    page.wait_for_selector(READY)
    assert (page.is_visible("#error"), list(folder.glob("ratings/*.csv"))) == (False, [])


def test_a_taken_name_and_a_stale_tab_are_asked_before_they_overwrite(page, server, folder):
    request(server.server_port, "/answer", {"rater": "LI", "key": next(iter(server.sample.items)), "answer": "angry"})
    answer(page, "1")
    assert page.inner_text("#is-it-you") == "li has 1 answer. Is that you?"
    assert page.inner_text("#error").startswith("Not saved. Someone has answered as li")
    assert [row["answer"] for row in saved(folder, "li")] == ["angry"]
    page.click("#not-me")
    sign_in(page, "LI")
    page.click("#me")
    assert page.inner_text("#number").startswith("Item 2 ")


@pytest.mark.parametrize("fault", ["stops", "stalls", "cannot write"])
def test_an_answer_that_was_not_saved_says_so_on_the_screen_and_stays(page, server, folder, fault):
    page.wait_for_selector(READY)
    page.evaluate("document.querySelector('#turns').style.paddingTop = '900px'; scrollTo(0, 2000)")  # a long dialogue
    release = threading.Event()
    if fault == "stops":
        server.shutdown()
        server.server_close()
    elif fault == "stalls":
        server.finish_request = lambda *_: release.wait(60)
        page.evaluate(
            "() => { const real = AbortSignal.timeout; AbortSignal.timeout = () => real.call(AbortSignal, 500); }"
        )
    else:
        (folder / "ratings/li.csv").mkdir()
    page.keyboard.press("1")
    error = page.wait_for_selector("#error")
    release.set()
    assert error.inner_text().startswith("Not saved. " + ("Cannot read" if fault == "cannot write" else "The server"))
    assert 0 <= error.bounding_box()["y"] < 600
    assert (page.inner_text("#number")[:7], page.inner_text("#count")[:4]) == ("Item 1 ", "0 of")


def test_a_row_that_is_marked_as_bad_is_listed_for_drop_until_the_mark_is_removed(page, server, folder):
    row_id = next(iter(server.sample.items.values())).row.id
    page.keyboard.press("b")
    page.keyboard.type("hum at 1 s, bad")
    page.keyboard.press("Enter")
    page.wait_for_selector("#bad.marked")
    assert (folder / "ratings/bad.txt").read_text() == f"{row_id}\n"
    marks = api.sql(folder, "SELECT id, answer, note FROM ratings WHERE bad")
    assert marks == [{"id": row_id, "answer": None, "note": "hum at 1 s, bad"}]
    page.click("#bad")
    page.click("#unmark")
    page.wait_for_selector("#bad:not(.marked)")
    assert (folder / "ratings/bad.txt").read_text() == ""


def test_a_link_from_another_site_opens_the_page_and_a_wrong_one_gives_a_sentence(page, server):
    page.goto(f"http://127.0.0.1:{server.server_port}/rate")
    assert page.inner_text("body").startswith("There is no such page. Open http")
    page.goto(f"data:text/html,<a href='{server.url}'>Please rate</a>")
    page.click("a")
    assert page.wait_for_selector(".eyebrow").text_content() == "Blind listening"


def test_markup_stays_text_and_a_phone_needs_no_sideways_scrolling(page, server):
    go_to(page, server, lambda item: item.question == "grade" and item.turn.text == MARKUP)
    assert page.locator(".said").all_inner_texts() == [MARKUP, MARKUP]
    assert page.evaluate("[window.ran ?? null, document.images.length, document.scripts.length]") == [None, 0, 1]
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
