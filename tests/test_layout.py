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
    "_storage",
    "_data",
    "loss",
    "_solver",
    "_dask",
    "_base",
    "classifier",
    "search",
    "audit",
    "plot",
    "onnx",
]
PUBLIC = [getattr(m, name) for m in (sk_bitempered, loss, plot) for name in m.__all__]


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_the_source_of_every_public_name_can_be_read(public):
    assert '"""' in inspect.getsource(public)


@pytest.mark.parametrize("part", ORDER)
def test_imports_run_one_way_and_through_the_front_door(part):
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/*.py")]:
        package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                name = resolve_name("." * node.level + (node.module or ""), package)
                _, target, *inner = name.split(".")
                assert ORDER.index(target) <= ORDER.index(part), (path, name)
                assert target in (part, "loss") or not inner, (path, name)
                assert not any(n.name.startswith("_") for n in node.names), (path, name)


def test_the_version_is_the_one_to_cite():
    citation = (Path(__file__).parents[1] / "CITATION.cff").read_text(encoding="utf-8")
    assert re.findall(r"^version: (.*)", citation, re.M) == [sk_bitempered.__version__]
