"""Time a long fit in memory, on a memory map, on Dask, and by scikit-learn.

python examples/benchmarks/cluster.py [--quick]
"""

import tempfile
import threading
import warnings
from pathlib import Path
from time import perf_counter
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
import psutil
from distributed import Client, wait
from reporting import machine, option_parser, write_table
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from sk_bitempered import BiTemperedClassifier

N_COLUMNS, N_BLOCKS = 50, 20


def generate(n_rows: int) -> tuple[Any, Any]:
    """Return correlated columns, and two classes from a logistic model."""
    local, lazy = np.random.default_rng(0), da.random.default_rng(0)
    mixing = np.eye(N_COLUMNS) + local.normal(size=(N_COLUMNS, N_COLUMNS)) / 14
    chunk = n_rows // N_BLOCKS
    X = lazy.standard_normal((n_rows, N_COLUMNS), chunks=(chunk, -1))
    X = X.map_blocks(lambda block: block @ mixing, dtype=float)
    scores = X @ local.normal(0, 0.4, N_COLUMNS)
    return X, (lazy.random(n_rows, chunks=chunk) < scores.map_blocks(expit)).astype(int)


def private_bytes() -> int:
    """Return the memory of this process and its workers, less their mapped files."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    usages = [process.memory_info() for process in processes]
    return sum(usage.rss - getattr(usage, "shared", 0) for usage in usages)


def measure(model: Any, X: Any, y: Any) -> dict[str, float]:
    """Keep the faster of two fits, as workers import on first use; or one long one."""
    before = peak = private_bytes()
    is_done, times = threading.Event(), []

    def watch() -> None:
        nonlocal peak
        while not is_done.wait(0.1):
            peak = max(peak, private_bytes())

    threading.Thread(target=watch, daemon=True).start()
    while len(times) < 2 and sum(times) < 30:
        began = perf_counter()
        model.fit(X, y)
        times.append(perf_counter() - began)
    is_done.set()
    rows, labels = np.asarray(X[:100_000]), np.asarray(y[:100_000])
    scores = rows @ np.ravel(model.coef_) + model.intercept_
    return {
        "seconds": min(times),
        "GB before": before / 1e9,
        "GB at peak": peak / 1e9,
        "accuracy": np.mean((scores > 0) == labels),
    }


def on_cluster(X: Any, y: Any) -> dict[str, float]:
    with (
        Client(host="127.0.0.1", dashboard_address="127.0.0.1:0") as client,
        warnings.catch_warnings(action="ignore"),
    ):
        X, y = client.persist([X, y])
        wait([X, y])
        return measure(BiTemperedClassifier(), X, y)


def main(arguments: list[str] | None = None) -> None:
    options = option_parser(__doc__).parse_args(arguments)
    X, y = generate(200_000 if options.quick else 10_000_000)
    print(machine())
    rows, labels = {}, y.compute()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "X.npy")
        da.store(X, np.lib.format.open_memmap(path, "w+", float, X.shape))
        for name, mode in ("memory map", "r"), ("in memory", None):
            rows[name] = measure(BiTemperedClassifier(), np.load(path, mode), labels)
        for solver in "lbfgs", "newton-cholesky":
            peer = LogisticRegression(solver=solver)
            rows[f"scikit-learn, {solver}"] = measure(peer, np.load(path), labels)
    rows["Dask"] = on_cluster(X, y)
    table = pd.DataFrame.from_dict(rows, orient="index")
    write_table(table, options.out / "cluster.md", ".3g")


if __name__ == "__main__":
    main()
