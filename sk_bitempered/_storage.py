"""The format of pickled objects, and the way from each older one to the newest."""

from collections.abc import Callable
from typing import Any

FORMAT = 2  # release 0.1.0 wrote format 1, without a number

State = dict[str, Any]


def stamped(state: State) -> State:
    """Return an object's state, to be stored."""
    return {**state, "_format": FORMAT}


def upgraded(state: State, from_format_1: Callable[[State], State]) -> State:
    """Return a stored state as this release would have made it."""
    state = dict(state)
    found = state.pop("_format", 1)
    if found > FORMAT:
        raise ValueError(
            f"This object was stored in format {found}, by a newer sk_bitempered; this "
            f"one reads formats up to {FORMAT}. Upgrade the package to open it."
        )
    return from_format_1(state) if found == 1 else state
