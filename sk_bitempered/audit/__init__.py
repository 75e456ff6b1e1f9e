"""Find wrong labels, learn from reviews of them, and correct a model for them."""

from .classifier import NoiseCorrectedClassifier
from .find import find_label_issues
from .issues import LabelIssues
from .review import Estimate, read_review

__all__ = [
    "Estimate",
    "LabelIssues",
    "NoiseCorrectedClassifier",
    "find_label_issues",
    "read_review",
]
