"""Every pointer into the manual leads somewhere: links in pages, and paths in code and messages."""

import re
from pathlib import Path
from urllib.parse import unquote

import pytest

REPO = Path(__file__).resolve().parents[2]
PATTERNS = ("*.md", "docs/*.md", "roles/*/README.md", "data/README.md", "data/*/README.md")
PAGES = sorted(path for pattern in PATTERNS for path in REPO.glob(pattern))
CODE = ("src/jitterlab", "plugins", "playbooks", "roles", "inventory", "experiments", "responder")


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, folder, page=None):
    name, _, anchor = link.partition("#")
    target = folder / unquote(name) if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPO)))
def test_relative_links_and_anchors_resolve(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(link, page.parent, page)] == []


def test_pages_that_the_code_names_exist():
    files = [path for folder in CODE for path in (REPO / folder).rglob("*")]
    texts = (path.read_text() for path in files if path.suffix in (".py", ".yml", ".c", ".h"))
    named = {link for text in texts for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", text)}
    assert named
    assert [link for link in named if not resolves(link, REPO)] == []


def test_the_readme_lists_every_page():
    readme = (REPO / "README.md").read_text()
    assert [page.name for page in REPO.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
