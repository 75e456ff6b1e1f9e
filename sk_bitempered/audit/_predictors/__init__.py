"""Out-of-fold predictors: the audit's own, or the user's."""

from .checks import better_order, has_skill
from .cross_fitted import out_of_fold, standardise_anything
from .default import search_and_predict, training_set
from .given import given_predictions, named_probabilities, no_predictions
from .scores import Predictions, score_dtype, spread
from .standardised import Standardised
