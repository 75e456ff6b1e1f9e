"""From checked data to the optimum of the objective, and to a model that predicts."""

from .model import LinearModel
from .moments import column_moments
from .products import times_columns
from .settings import DEFAULT_LOSS, Settings, check_C, check_settings, is_auto
from .stages import Progress, Solution, Start, chosen_C, refine, solve
from .trainer import Trainer, check_trainable

__all__ = [
    "DEFAULT_LOSS",
    "LinearModel",
    "Progress",
    "Settings",
    "Solution",
    "Start",
    "Trainer",
    "check_C",
    "check_settings",
    "check_trainable",
    "chosen_C",
    "column_moments",
    "is_auto",
    "refine",
    "solve",
    "times_columns",
]
