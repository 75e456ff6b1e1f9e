"""What ten times the rows, the columns or the classes costs each estimator."""

import tracemalloc
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from reporting import best_time
from speed_cases import generate

from sk_bitempered import (
    BiTemperedClassifier,
    BiTemperedClassifierCV,
    NoiseCorrectedClassifier,
)


def cost(model: Any, *shape: int) -> np.ndarray:
    """Return a fit's seconds, and its bytes on top of X."""
    fit = partial(model.fit, *generate(*shape))
    tracemalloc.start()
    fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([best_time(fit), peak])


def growth(n_rows: int) -> pd.DataFrame:
    base, rows = np.array([n_rows, 50, 5]), {}
    for make in BiTemperedClassifier, BiTemperedClassifierCV, NoiseCorrectedClassifier:
        first, row = cost(make(), *base), {}
        for name, factors in zip(
            ("rows", "columns", "classes"), 1 + 9 * np.eye(3, dtype=int), strict=True
        ):
            time, memory = cost(make(), *base * factors) / first
            row |= {f"{name}: time": time, f"{name}: memory": memory}
        rows[f"`{make.__name__}`"] = row
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Ten times the")
