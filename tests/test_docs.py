"""Links in the docs, and references to the docs from the code, lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """The anchors that GitHub gives a page's headings. A repeated one gets a number."""
    found = []
    for heading in re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE):
        slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        yield f"{slug}-{found.count(slug)}" if slug in found else slug
        found.append(slug)


def broken_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `b`, c?\n## D\n## D\n```sh\n# comment\n```\n"
        "[ok](#a-b-c) [ok](page.md#d-1) [ok](https://example.com) [no](gone.md) [no](#comment) [no](page.md#d-2)\n"
    )
    assert list(broken_links(page)) == ["gone.md", "#comment", "page.md#d-2"]


def test_the_readme_links_to_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name}" not in readme] == []


def test_pages_that_the_code_names_exist():
    folders = ("tonewright", "examples", "scripts", "benchmarks")
    files = [file for name in folders for file in (ROOT / name).rglob("*") if file.suffix in (".py", ".yaml")]
    named = {name for file in files for name in re.findall(r"\bdocs/[\w-]+\.md", file.read_text(encoding="utf-8"))}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
