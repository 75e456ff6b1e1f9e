"""A scikit-learn linear classifier for data with wrong labels."""

from . import loss
from ._estimators.classifier import BiTemperedClassifier

__all__ = ["BiTemperedClassifier", "loss"]
