"""What the benchmarks share: their options, their clock and their tables."""

import argparse
import os
import platform
from collections.abc import Callable, Iterable
from pathlib import Path
from time import perf_counter
from typing import Any

import joblib
import numpy as np
import pandas as pd
import scipy
import sklearn

_LONG_RUN, _SHORT_RUNS = 3.0, 0.1  # seconds


def option_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="a folder of .npz files")
    parser.add_argument("--out", type=Path, default="figures", help="where to write")
    parser.add_argument(
        "--cache", type=Path, help="a folder to keep the peers' results"
    )
    parser.add_argument("--quick", action="store_true", help="few and small cases")
    return parser


class Cache:
    """Keep results of the peers, which our code does not change, in a folder or not."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def path(self, function: Callable[..., Any], *arguments: Any) -> Path:
        # Part by part: a whole's digest would depend on which parts are one object.
        parts = [p for a in arguments for p in (a if isinstance(a, tuple) else [a])]
        digests = [joblib.hash(part, coerce_mmap=True) for part in parts]
        key = joblib.hash([*digests, sklearn.__version__])
        return self._folder / f"{function.__name__}-{key}.pickle"

    def __call__(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self._folder is None:
            return function(*arguments)
        if not (path := self.path(function, *arguments)).exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            joblib.dump(function(*arguments), path)
        return joblib.load(path)


def once(work: Callable[[], Any]) -> tuple[float, Any]:
    """Return the seconds that one run takes, and its result."""
    began = perf_counter()
    result = work()
    return perf_counter() - began, result


def best_time(work: Callable[[], Any]) -> float:
    """Return the best of 3 runs: more if they are very short, one if it is long."""
    times: list[float] = []
    while sum(times[:1]) < _LONG_RUN and (len(times) < 3 or sum(times) < _SHORT_RUNS):
        times.append(once(work)[0])
    return min(times)


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.log(list(values)).mean()))


def machine() -> str:
    return (
        f"{os.cpu_count()} cores ({platform.machine()}), {platform.system()}, Python "
        f"{platform.python_version()}, scikit-learn {sklearn.__version__}, NumPy "
        f"{np.__version__}, SciPy {scipy.__version__}"
    )


def write_table(table: pd.DataFrame, path: Path, style: str = ".2f") -> None:
    """Print a table, and save it: in the page that marks its place, or else alone."""

    def line(cells: Iterable[Any]) -> str:
        texts = (format(c, style) if isinstance(c, float) else str(c) for c in cells)
        return "| " + " | ".join("" if t == "nan" else t for t in texts) + " |\n"

    text = line([table.index.name or "", *table.columns])
    text += line(["---"] + ["--:"] * table.shape[1])
    text += "".join(map(line, table.itertuples()))
    print(f"\n{path.stem}\n{text}")
    path.parent.mkdir(parents=True, exist_ok=True)
    begin, end = f"<!-- {path.stem} -->\n", "<!-- end -->\n"
    for page in path.parent.glob("*.md"):
        before, is_marked, rest = page.read_text(encoding="utf-8").partition(begin)
        if is_marked:
            path, text = page, f"{before}{begin}\n{text}\n{end}{rest.partition(end)[2]}"
            break
    path.write_text(text, encoding="utf-8")


def with_mean(table: pd.DataFrame) -> pd.DataFrame:
    mean = table.mean().to_frame("mean").T
    return pd.concat([table, mean]).rename_axis(table.index.name)
