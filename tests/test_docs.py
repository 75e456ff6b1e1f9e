"""The code in the README and the docs runs, and their links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from sk_bitempered.audit._noise.calibration import COEFFICIENTS

ROOT = Path(__file__).parents[1]
PAGES = {p.name: p for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
REFERENCE = {
    f"{name}.md"
    for name in (
        "annotator_benchmark",
        "maths",
        "network_benchmark",
        "robustness",
        "speed",
    )
}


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


@pytest.mark.parametrize("name", sorted(PAGES.keys() - REFERENCE))
def test_a_user_page_has_one_table_at_most(name):
    text = PAGES[name].read_text(encoding="utf-8")
    assert len(re.findall(r"^\| ---", text, re.M)) <= 1


def test_the_calibration_s_coefficients_are_those_of_the_code():
    text, found = PAGES["maths.md"].read_text(encoding="utf-8").replace("−", "-"), {}
    for names, values in re.findall(r"^\| (`.*`) \| .* \| ([-\d., ]+) \|$", text, re.M):
        pairs = names.replace("`", "").split(", "), map(float, values.split(", "))
        found.update(zip(*pairs, strict=True))
    assert found == COEFFICIENTS._asdict()


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files(name):
    targets = re.findall(
        r"\]\((?!http)([^)#]+)", PAGES[name].read_text(encoding="utf-8")
    )
    assert [t for t in targets if not (PAGES[name].parent / t).exists()] == []
