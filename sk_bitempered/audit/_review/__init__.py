"""Reviews: which rows to check, what the answers teach, and the intervals."""

from .answers import Reviews, check_reviews
from .by_index import check_unique
from .estimates import TopClasses, TrueClasses
from .intervals import Estimate, estimate_share, jeffreys_interval
from .plausibility import check_plausible
from .sample import drawing_order, random_sample, rows_to_review, sample_of_new_rows
from .update import reviewed_posterior
