"""Real browsers, which can resolve no name and so reach only loopback and files."""

import os
import shutil
from contextlib import contextmanager

import pytest

_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not os.environ.get("CI"):
        pytest.importorskip("playwright")
        if not path:
            pytest.skip("needs chromium on PATH")
    assert path, "chromium is not on PATH"
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_FLAGS)


@contextmanager
def firefox():
    """An ordinary Firefox, driven over WebDriver BiDi."""
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox-esr on PATH")
    offline = {"network.dns.disabled": True, "network.proxy.type": 0}
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.firefox.launch(channel="moz-firefox", executable_path=path, firefox_user_prefs=offline)


@contextmanager
def tab(browser, **options):
    """A page that fails its test if a script throws."""
    errors = []
    with browser.new_context(**options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


def plays_to_the_end(audio):
    """Wait until an audio element that was started has really played, and give the clip's length."""
    return audio.evaluate(
        """audio => new Promise((resolve, reject) => {
            const done = () => resolve(audio.currentTime);
            if (audio.ended) done();
            audio.addEventListener("ended", done);
            setTimeout(() => reject(new Error(`it did not play: ${audio.error?.message}`)), 60000);
        })"""
    )
