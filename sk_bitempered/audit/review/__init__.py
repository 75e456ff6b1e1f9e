"""Reviews: which rows to check, the sheet, what answers teach, and the intervals."""

from .answers import Reviews, check_reviews, check_unique
from .intervals import Estimate, estimate_share, jeffreys_interval
from .keys import Key, digest_of
from .plausibility import check_plausible
from .sample import random_sample, rows_to_review
from .sheet_reader import read_review
from .sheet_writer import ANSWER, GIVEN, KEY, SUGGESTED, context_columns, write_sheet
from .update import reviewed_posterior

__all__ = [
    "ANSWER",
    "GIVEN",
    "KEY",
    "SUGGESTED",
    "Estimate",
    "Key",
    "Reviews",
    "check_plausible",
    "check_reviews",
    "check_unique",
    "context_columns",
    "digest_of",
    "estimate_share",
    "jeffreys_interval",
    "random_sample",
    "read_review",
    "reviewed_posterior",
    "rows_to_review",
    "write_sheet",
]
