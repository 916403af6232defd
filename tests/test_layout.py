"""The shape of the package: small folders, and imports that point one way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(ROOT.glob("streamlp/**/*.py"))
}
FOLDERS = sorted({path.parent for path in SOURCES.values()})
# Each may import only those before it. docs/design.md has the same list.
LAYERS = [
    *("utils", "compiled", "stream", "graph", "measures", "features", "classifiers", "groups"),
    *("activity", "alerts", "snapshot", "io", "model", "simulation", "parallel", "horizon"),
    "evaluation",
    *("studies", "report", "service.state", "service.kafka", "service.http", "service", "cli"),
    "__main__",
]


def tree(module):
    return ast.parse(SOURCES[module].read_text("utf-8"))


def imports(module):
    """Wherever they stand: also inside a function, or for type checking only."""
    found = set()
    for node in ast.walk(tree(module)):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            named = {f"{node.module}.{alias.name}" for alias in node.names}
            found |= {name if name in SOURCES else node.module for name in named}
    return found & SOURCES.keys() - {"streamlp"}  # the top level has the version, and lazy names


def layer(module):
    return next(i for i, name in enumerate(LAYERS) if f"{module}.".startswith(f"streamlp.{name}."))


def test_no_import_goes_round_in_a_circle():
    assert len(list(TopologicalSorter({m: imports(m) for m in SOURCES}).static_order())) > 100


def test_imports_point_down():
    pairs = [(module, other) for module in SOURCES for other in imports(module)]
    assert [(module, other) for module, other in pairs if layer(other) > layer(module)] == []


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_folder_is_small(folder):
    assert len(list(folder.glob("*.py"))) <= (5 if folder.name == "streamlp" else 16)


def test_the_tests_mirror_the_source():
    tested = {path.parent.relative_to(ROOT / "tests") for path in ROOT.glob("tests/**/test_*.py")}
    folders = {folder.relative_to(ROOT / "streamlp") for folder in FOLDERS}
    assert {folder for folder in folders if len(folder.parts) == 1} <= tested <= folders


def test_only_the_model_reaches_into_a_predictor():
    inner = {"_engine", "_caught_up", "_clock", "_inbox", "ids"}
    reaching = [
        f"{module}: {ast.unparse(node)}"
        for module in SOURCES
        if not module.startswith("streamlp.model")
        for node in ast.walk(tree(module))
        if isinstance(node, ast.Attribute)
        and node.attr in inner
        and ast.unparse(node.value).endswith(("model", "predictor"))
    ]
    assert reaching == []
