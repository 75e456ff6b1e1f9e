"""The search over temperatures and C, by cross-validation.

Only the estimator is public. The audit builds on the other names.
"""

from ._base import TemperatureSearch, check_search, search_by
from ._folds import is_count, make_folds
from ._run import SearchResult
from ._settings import SearchSettings
from .classifier import BiTemperedClassifierCV

__all__ = ["BiTemperedClassifierCV"]
