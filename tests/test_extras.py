"""Without an optional package, the error names the extra that provides it."""

import importlib
import sys
import tomllib
from pathlib import Path

import pytest

from sk_bitempered import find_label_issues, read_review
from sk_bitempered.plot import MarginDisplay, NoiseMatrixDisplay, SearchDisplay

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
ISSUES = find_label_issues(None, annotations=[[0, 0], [1, 1], [0, 1]])


def hide(monkeypatch, package):
    for name in [package, *sys.modules]:
        if name.split(".")[0] == package:
            monkeypatch.setitem(sys.modules, name, None)


@pytest.mark.parametrize(
    ("package", "extra", "use"),
    [
        ("pandas", "pandas", ISSUES.to_frame),
        ("pandas", "pandas", ISSUES.by_annotator),
        ("pandas", "pandas", lambda: ISSUES.estimate_report([0, 1, 0])),
        ("pandas", "pandas", lambda: read_review("a.csv")),
        ("openpyxl", "xlsx", lambda: ISSUES.write_review("a.xlsx", 2)),
        ("openpyxl", "xlsx", lambda: read_review(ROOT / "tests/sheets/0.3.0.xlsx")),
        ("matplotlib", "plot", MarginDisplay([(1, 1)]).plot),
        ("matplotlib", "plot", NoiseMatrixDisplay([[1, 0], [0, 1]]).plot),
        ("matplotlib", "plot", SearchDisplay({}).plot),
    ],
)
def test_a_feature_names_its_extra(package, extra, use, monkeypatch, tmp_path):
    assert package in str(PROJECT["project"]["optional-dependencies"][extra])
    monkeypatch.chdir(tmp_path)
    hide(monkeypatch, package)
    with pytest.raises(ModuleNotFoundError, match=rf"sk-bitempered\[{extra}\]"):
        use()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("extra", ["jax", "onnx", "torch"])
def test_a_module_names_its_extra(extra, monkeypatch):
    for name in [n for n in sys.modules if n.startswith(f"sk_bitempered.{extra}")]:
        monkeypatch.delitem(sys.modules, name)
    hide(monkeypatch, "skl2onnx" if extra == "onnx" else extra)
    with pytest.raises(ModuleNotFoundError, match=rf"sk-bitempered\[{extra}\]"):
        importlib.import_module(f"sk_bitempered.{extra}")
