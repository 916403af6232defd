"""The examples in the docs and in docstrings run, and what the pages point to exists."""

import doctest
import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import pytest

import streamlp
from replay.benchmarks.__main__ import TOPICS
from replay.feature_list import feature_list
from replay.tables import rewrite
from tests.test_layout import LAYERS

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
MANUAL = [page for page in PAGES if page.name != "CHANGELOG.md"]  # which also names what is gone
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


@pytest.mark.parametrize("page", MANUAL, ids=name)
def test_paths_exist(page):
    paths = re.findall(
        r"`((?:streamlp|tests|replay|docs|\.ci)/[\w./]*|\w+/[\w/]+\.py)`", text(page)
    )
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", MANUAL, ids=name)
def test_modules_and_their_members_exist(page):
    for dotted in re.findall(
        r"(?:`|python -m )((?:streamlp|replay)\.[a-z_]\w*(?:\.\w+)*)", text(page)
    ):
        if dotted.startswith("replay"):  # a script may need more than the tests install
            assert find_spec(dotted), dotted
        else:
            resolve_name(dotted)


def test_the_list_of_features_is_up_to_date():
    marked = f"<!-- figures: features -->\n{feature_list()}\n<!-- end -->"
    assert marked in text(ROOT / "docs/features.md"), "run python -m replay.feature_list"


def test_the_map_of_the_code_lists_the_layers_in_order():
    section = text(ROOT / "docs/design.md").partition("## Map of the code")[2]
    assert re.findall(r"(?m)^\| `([\w.]+)` \|", section) == LAYERS


def test_each_benchmark_has_a_place_for_its_table():
    places = re.findall(r"<!-- figures: (\w+) -->", text(ROOT / "docs/performance.md"))
    assert places == list(TOPICS)


def test_rewriting_changes_only_the_marked_place(tmp_path):
    page = tmp_path / "page.md"
    layout = "Prose\n<!-- figures: a -->\n{}<!-- end -->\n<!-- figures: b -->\n2\n<!-- end -->\n"
    page.write_text(layout.format("old\nrows\n"))
    rewrite(page, "a", r"new \1")
    assert text(page) == layout.format("new \\1\n")
    with pytest.raises(ValueError, match="no place marked for c"):
        rewrite(page, "c", "lost")


def test_the_readme_lists_every_page():
    assert set(map(name, ROOT.glob("docs/*.md"))) <= set(links(ROOT / "README.md"))


def test_the_python_page_names_everything_that_the_package_exports():
    manual = text(ROOT / "docs/python.md")
    assert [export for export in streamlp.__all__ if f"`{export}`" not in manual] == []
