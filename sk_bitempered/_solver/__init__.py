"""From checked data to the optimum of the objective, and to a model that predicts.

The numbers that change a fit's answer are in `strength/`, which chooses C, in
`outliers.py` and `stages.py`, which choose among local minima, and in `settings.py`.
Those in the other files change its time, and its result only within `tol`.
"""

from .model import LinearModel
from .problem import Problem
from .products import times_columns
from .settings import (
    DEFAULT_LOSS,
    DEFAULT_TOL,
    Settings,
    check_C,
    check_loss,
    check_settings,
    is_auto,
)
from .stages import Progress, Solution, Start, chosen_C, refine, solve
from .strength import effective_rows
from .trainer import Trainer, check_trainable

__all__ = [
    "DEFAULT_LOSS",
    "DEFAULT_TOL",
    "LinearModel",
    "Problem",
    "Progress",
    "Settings",
    "Solution",
    "Start",
    "Trainer",
    "check_C",
    "check_loss",
    "check_settings",
    "check_trainable",
    "chosen_C",
    "effective_rows",
    "is_auto",
    "refine",
    "solve",
    "times_columns",
]
