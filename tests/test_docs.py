"""The examples in the docs and in docstrings run, and links between pages lead somewhere."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

import streamlp

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
SOURCES = sorted(ROOT.glob("streamlp/**/*.py"))


def text(path):
    return path.read_text(encoding="utf-8")


def name(path):
    return path.relative_to(ROOT).as_posix()


def with_examples(paths):
    return [path for path in paths if ">>> " in text(path)]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", text(page))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def assert_passes(results):
    assert results.attempted and not results.failed, "see the captured output"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", with_examples(PAGES), ids=name)
def test_examples_in_a_page(page):
    assert_passes(
        doctest.testfile(
            str(page), module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8"
        )
    )


@pytest.mark.parametrize("source", with_examples(SOURCES), ids=name)
def test_examples_in_docstrings(source):
    module = name(source).removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    assert_passes(doctest.testmod(import_module(module), optionflags=doctest.ELLIPSIS))


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    def is_broken(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return not target.exists() or (anchor and anchor not in anchors(target))

    assert list(filter(is_broken, links(page))) == []


def test_the_readme_lists_every_page():
    assert set(map(name, ROOT.glob("docs/*.md"))) <= set(links(ROOT / "README.md"))


def test_the_python_page_names_everything_that_the_package_exports():
    manual = text(ROOT / "docs/python.md")
    assert [export for export in streamlp.__all__ if f"`{export}`" not in manual] == []
