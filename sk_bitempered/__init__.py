"""A scikit-learn linear classifier for data with wrong labels."""

from . import loss, plot
from .audit import (
    Estimate,
    LabelIssues,
    NoiseCorrectedClassifier,
    find_label_issues,
    read_review,
)
from .classifier import BiTemperedClassifier
from .search import BiTemperedClassifierCV

__version__ = "0.4.0"

__all__ = [
    "BiTemperedClassifier",
    "BiTemperedClassifierCV",
    "Estimate",
    "LabelIssues",
    "NoiseCorrectedClassifier",
    "find_label_issues",
    "loss",
    "plot",
    "read_review",
]
