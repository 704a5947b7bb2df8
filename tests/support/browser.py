"""Real browsers, which can resolve no name and so reach only loopback and files."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from urllib.request import ProxyHandler, Request, build_opener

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
def firefox(url):
    """Open a page in Firefox, which Playwright cannot drive. Gives a function that sends a WebDriver command."""
    if not (path := shutil.which("firefox-esr")) or not shutil.which("geckodriver"):
        pytest.skip("needs firefox-esr and geckodriver on PATH")
    prefs = {"network.dns.disabled": True, "network.proxy.type": 0, "media.autoplay.default": 0}
    options = {"moz:firefoxOptions": {"binary": path, "args": ["-headless"], "prefs": prefs}}
    with subprocess.Popen(["geckodriver", "--port", "0"], stdout=subprocess.PIPE, text=True) as driver:
        address = f"http://{driver.stdout.readline().split()[-1]}/session"

        def send(command, method="POST", **body):
            request = Request(address + command, json.dumps(body).encode(), method=method)
            request.add_header("Content-Type", "application/json")
            with build_opener(ProxyHandler({})).open(request, timeout=120) as reply:
                return json.load(reply)["value"]

        with ExitStack() as stack:
            stack.callback(driver.terminate)
            address += "/" + send("", capabilities={"alwaysMatch": options})["sessionId"]
            stack.callback(send, "", "DELETE")
            send("/url", url=url)
            yield send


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
