"""Containers that NumPy would convert without a word, to the user's cost."""

from typing import Any

import numpy as np


def is_dask(data: Any) -> bool:
    """Tell a Dask collection, without importing Dask."""
    return type(data).__module__.startswith("dask")


def check_container(data: Any, name: str) -> None:
    """Refuse what would be collected from a cluster, or would lose its mask."""
    if is_dask(data):
        raise TypeError(
            f"{name} is a Dask collection, which only BiTemperedClassifier takes, and "
            f"only with X as one too. If it fits in memory, pass {name}.compute()."
        )
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        raise ValueError(f"{name} has masked, that is missing, entries.")
