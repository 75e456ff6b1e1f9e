"""The rules of CONTRIBUTING.md that a program can check."""

import ast
import inspect
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

import sk_bitempered
from sk_bitempered import loss, plot

PACKAGE = Path(sk_bitempered.__file__).parent
ORDER = [
    "_extras",
    "_storage",
    "_rows",
    "_validation",
    "loss",
    "_solver",
    "_selection",
    "_dask",
    "_base",
    "classifier",
    "search",
    "_sheet",
    "audit",
    "plot",
    "onnx",
    "torch",
    "jax",
]
AUDIT_ORDER = [
    "_logits",
    "_labels",
    "_predictors",
    "_noise",
    "_review",
    "_findings",
    "_weights",
    "_annotators",
    "_correction",
    "_own_accuracy",
    "_migration",
    "issues",
    "_report",
    "classifier",
    "_find",
    "__init__",
]
SOURCES = sorted(
    {path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py")}
    - {Path("__init__.py")}
)
PUBLIC = [getattr(m, name) for m in (sk_bitempered, loss, plot) for name in m.__all__]


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_the_source_of_every_public_name_can_be_read(public):
    assert '"""' in inspect.getsource(public)


def imports_of(source, package):
    """Yield each import from this project as its module, and the name taken."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found = [(alias.name, "") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            found = [(module, alias.name) for alias in node.names]
        else:
            continue
        yield from (pair for pair in found if pair[0].split(".")[0] == PACKAGE.name)


def broken_rules(source, path):
    """Yield the imports that the file at `path`, inside the package, may not make."""
    own = path.with_suffix("").parts
    for module, name in imports_of(source, ".".join([PACKAGE.name, *own[:-1]])):
        target = module.split(".")[1:]
        # From the package itself, the name has to be a part: all else lies on top.
        if not target or is_module(target, name):
            target.append(name)
        elif name.startswith("_"):
            yield "private", module, name
        depth = int(own[0] == target[0] == "audit")
        order = AUDIT_ORDER if depth else ORDER
        part, (other, *inner) = own[depth], target[depth:] or ["__init__"]
        if other not in order[: order.index(part) + 1]:
            yield "upward", module, name
        elif other not in (part, "loss") and inner:
            yield "past the front door", module, name


def is_module(parts, name):
    path = PACKAGE.joinpath(*parts, name)
    return bool(name) and (path.is_dir() or (path.parent / f"{name}.py").exists())


def test_the_only_public_modules_are_those_that_users_or_pickles_name():
    names = {path.with_suffix("").as_posix() for path in SOURCES}
    public = {name for name in names if "/_" not in f"/{name}"}
    pickled = {"classifier", "search/classifier", "audit/classifier", "audit/issues"}
    assert public == pickled | {"jax", "torch"}


@pytest.mark.parametrize("path", SOURCES, ids=str)
def test_imports_run_one_way_and_through_the_front_door(path):
    assert list(broken_rules((PACKAGE / path).read_text(encoding="utf-8"), path)) == []


@pytest.mark.parametrize(
    ("path", "line", "rule"),
    [
        ("loss/a.py", "from ..audit import LabelIssues", "upward"),
        ("loss/a.py", "from sk_bitempered.audit import LabelIssues", "upward"),
        ("loss/a.py", "import sk_bitempered.audit", "upward"),
        ("loss/a.py", "import sk_bitempered", "upward"),
        ("loss/a.py", "from sk_bitempered import LabelIssues", "upward"),
        ("_base.py", "from . import search", "upward"),
        ("search/b/a.py", "def f():\n    from ...plot import a", "upward"),
        ("audit/_noise/a.py", "from ...search._grid import a", "past the front door"),
        ("audit/_report.py", "from ..search import _grid", "past the front door"),
        ("audit/_report.py", "from ._noise.model import a", "past the front door"),
        ("audit/_noise/a.py", "from .._review import a", "upward"),
        ("audit/_labels/a.py", "from .. import LabelIssues", "upward"),
        ("audit/_report.py", "from ._weights import _a", "private"),
    ],
)
def test_each_way_to_break_the_rules_is_seen(path, line, rule):
    assert [found[0] for found in broken_rules(line, Path(path))] == [rule]


def test_the_version_is_the_one_to_cite():
    citation = (Path(__file__).parents[1] / "CITATION.cff").read_text(encoding="utf-8")
    assert re.findall(r"^version: (.*)", citation, re.M) == [sk_bitempered.__version__]
