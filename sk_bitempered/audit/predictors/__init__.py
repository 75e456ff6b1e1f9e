"""Out-of-fold predictors: the audit's own, or the user's."""

from .cross_fitted import out_of_fold, standardise_anything
from .default import search_and_predict
from .given import given_predictions, named_probabilities
from .scores import Predictions, spread
from .standardised import Standardised

__all__ = [
    "Predictions",
    "Standardised",
    "given_predictions",
    "named_probabilities",
    "out_of_fold",
    "search_and_predict",
    "spread",
    "standardise_anything",
]
