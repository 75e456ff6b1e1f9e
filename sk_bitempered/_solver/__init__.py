"""From checked data to the optimum of the objective, and to a model that predicts.

The numbers that change a fit's answer are in `outliers.py` and `stages.py`, which
choose among local minima, and in `settings.py` and `rates.py`.
Those in the other files change its time, and its result only within `tol`.
"""

from .model import LinearModel, as_scores, frequency_scores, stretched
from .problem import Problem
from .products import times_columns, times_rows
from .rates import SCALING_STEPS, stretched_at_its_rates
from .settings import (
    DEFAULT_LOSS,
    DEFAULT_TOL,
    Settings,
    check_C,
    check_column_scale,
    check_loss,
    check_settings,
    is_auto,
)
from .stages import Progress, Solution, gradient_norm, refine, solve
from .trainer import Trainer, check_trainable
