"""Look into scikit-learn's pipelines."""

from typing import Any, NamedTuple

from sklearn.pipeline import Pipeline


class LastStep(NamedTuple):
    """An estimator, and the prefix under which its pipeline passes it parameters."""

    estimator: Any
    prefix: str


def last_step(estimator: Any) -> LastStep:
    """Return the estimator itself, or the one that ends any nested pipelines."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return LastStep(estimator, prefix)
