"""Find wrong labels, learn from reviews of them, and correct a model for them."""

from .classifier import NoiseCorrectedClassifier
from .find import find_label_issues
from .issues import LabelIssues

__all__ = ["LabelIssues", "NoiseCorrectedClassifier", "find_label_issues"]
