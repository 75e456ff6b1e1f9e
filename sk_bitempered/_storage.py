"""The format of pickled objects, and the way from each older one to the newest."""

import warnings
from collections.abc import Callable
from typing import Any

import sklearn
from sklearn.exceptions import InconsistentVersionWarning

FORMAT = 4  # release 0.4.0; 0.1.0 wrote format 1, without a number

State = dict[str, Any]


def stamped(state: State) -> State:
    """Return an object's state, to be stored."""
    return {**state, "_format": FORMAT}


def with_sklearn_version(state: State) -> State:
    """Record scikit-learn's version, which it does for its own estimators alone."""
    return {**state, "_sklearn_version": sklearn.__version__}


def check_sklearn_version(state: State, estimator_name: str) -> State:
    """Return the state without that version, and warn if it is not the running one."""
    state = dict(state)
    stored = state.pop("_sklearn_version", None)  # releases up to 0.2.0 have none
    if stored not in (None, sklearn.__version__):
        warning = InconsistentVersionWarning(
            estimator_name=estimator_name,
            current_sklearn_version=sklearn.__version__,
            original_sklearn_version=stored,
        )
        warnings.warn(warning, stacklevel=3)
    return state


def upgraded(state: State, migrate: Callable[[State, int], State]) -> State:
    """Return a stored state as this release would have made it."""
    state = dict(state)
    found = state.pop("_format", 1)
    if found > FORMAT:
        raise ValueError(
            f"This object was stored in format {found}, by a newer sk_bitempered; this "
            f"one reads formats up to {FORMAT}. Upgrade the package to open it."
        )
    return migrate(state, found) if found < FORMAT else state
