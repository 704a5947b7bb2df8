"""Write docs/report.png, the README's picture: a report's header, its funnel and one dialogue.

Usage: python scripts/report_picture.py DATASET [SEARCH]

SEARCH chooses the dialogue, as the page's search box does. It needs `playwright`, and `chromium` on PATH.
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from tonewright import api

PICTURE = Path(__file__).parents[1] / "docs/report.png"
_PARTS_ONLY = """
section:not(#funnel, #listen), section > p, #funnel > .grid, footer,
article:not([hidden]) ~ article { display: none !important; }
header.wrap { padding-top: 24px; } section { padding-top: 24px; }
h2 { margin-bottom: 12px; } main.wrap { padding-bottom: 24px; }
"""


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    report = Path(api.report(sys.argv[1])["report"]).resolve()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1140, "height": 600}, color_scheme="light")
        page.goto(report.as_uri())
        page.fill("#search", "".join(sys.argv[2:]))
        page.locator("#search").blur()
        page.add_style_tag(content=_PARTS_ONLY)
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=PICTURE, full_page=True)
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
