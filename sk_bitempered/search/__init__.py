"""The search over temperatures and C, by cross-validation."""

from .base import TemperatureSearch, check_search, plan_search
from .classifier import BiTemperedClassifierCV
from .folds import Fold, is_count, make_folds
from .run import Outcome, run_search
from .settings import SearchSettings

__all__ = [
    "BiTemperedClassifierCV",
    "Fold",
    "Outcome",
    "SearchSettings",
    "TemperatureSearch",
    "check_search",
    "is_count",
    "make_folds",
    "plan_search",
    "run_search",
]
