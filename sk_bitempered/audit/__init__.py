"""Find wrong labels, learn from reviews of them, and correct a model for them."""

from .._sheet import read_review
from ._find import find_label_issues
from ._review import Estimate
from .classifier import NoiseCorrectedClassifier
from .issues import LabelIssues

__all__ = [
    "Estimate",
    "LabelIssues",
    "NoiseCorrectedClassifier",
    "find_label_issues",
    "read_review",
]
