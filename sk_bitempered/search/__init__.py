"""The search over temperatures and C, by cross-validation."""

from .base import TemperatureSearch, plan_search
from .classifier import BiTemperedClassifierCV
from .folds import Fold, is_count, make_folds
from .run import Outcome, run_search

__all__ = [
    "BiTemperedClassifierCV",
    "Fold",
    "Outcome",
    "TemperatureSearch",
    "is_count",
    "make_folds",
    "plan_search",
    "run_search",
]
