"""Open the audits that earlier releases stored."""

import numpy as np

from .._storage import State
from ._review import drawing_order


def migrate_issues(stored: State, stored_format: int) -> State:
    """Add what earlier releases did not record; it is NaN where it cannot be told."""
    state, quality = dict(stored), stored["label_quality"]
    unknown, none = np.full(len(quality), np.nan), np.zeros(len(quality), bool)
    if stored_format < 2:
        state.setdefault("_index", ())
        state |= {
            "alternative_label": state["suggested_label"],
            "alternative_probability": unknown,
            "training_weight": quality,
            "noise_rate_interval": (np.nan, np.nan),
            "judge_scores": {},
            "is_reviewed": none,
        }
    if stored_format < 3:
        state["_annotators"] = None
        state["_review"] = {
            "quality": unknown,
            "alternative": np.zeros(len(quality), np.uint8),
            "alternative_probability": unknown,
            "sample_weight": None,
            "is_unsure": none,
        }
    if stored_format < 4:
        is_given = state["suggested_label"] == state["given_label"]
        other = state["alternative_probability"]
        state["suggested_probability"] = np.where(is_given, quality, other)
        state["class_probabilities"] = None
        state["_review"] = state["_review"] | {
            "order": drawing_order(len(quality)),
            "goes_by_consensus": False,
            "fitted_classes": None,
        }
    return state
