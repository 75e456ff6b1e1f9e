"""A scikit-learn linear classifier for data with wrong labels."""

from . import loss, plot
from ._audit.issues import LabelIssues
from ._estimators.classifier import BiTemperedClassifier
from ._estimators.classifier_cv import BiTemperedClassifierCV
from ._estimators.find_issues import find_label_issues
from ._estimators.noise_corrected import NoiseCorrectedClassifier

__all__ = [
    "BiTemperedClassifier",
    "BiTemperedClassifierCV",
    "LabelIssues",
    "NoiseCorrectedClassifier",
    "find_label_issues",
    "loss",
    "plot",
]
