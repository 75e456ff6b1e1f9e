"""The code in the README and the docs runs, and their links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {p.name: p for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def code_of(name):
    text = PAGES[name].read_text(encoding="utf-8")
    return "\n".join(re.findall(r"^```python\n(.*?)^```", text, re.M | re.S))


@pytest.mark.parametrize("name", [n for n in PAGES if code_of(n) and n != "dask.md"])
def test_the_code_runs(name, tmp_path, monkeypatch):
    for library in re.findall(r"^import (torch|jax)\b", code_of(name), re.M):
        pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    exec(compile(code_of(name), name, "exec"), {})


def test_the_dask_page_runs_as_a_script(tmp_path):
    (tmp_path / "script.py").write_text(code_of("dask.md"), encoding="utf-8")
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path)
    assert float(printed) > 0.9


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files(name):
    targets = re.findall(
        r"\]\((?!http)([^)#]+)", PAGES[name].read_text(encoding="utf-8")
    )
    assert [t for t in targets if not (PAGES[name].parent / t).exists()] == []
