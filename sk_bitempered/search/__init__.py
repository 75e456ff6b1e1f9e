"""The search over temperatures and C, by cross-validation."""

from .base import TemperatureSearch, check_search, search_by
from .classifier import BiTemperedClassifierCV
from .folds import is_count, make_folds
from .run import Outcome
from .settings import SearchSettings

__all__ = [
    "BiTemperedClassifierCV",
    "Outcome",
    "SearchSettings",
    "TemperatureSearch",
    "check_search",
    "is_count",
    "make_folds",
    "search_by",
]
