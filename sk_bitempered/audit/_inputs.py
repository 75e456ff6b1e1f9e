"""Check the arguments of an audit by the package's own predictors."""

from typing import Any

import numpy as np

from .._validation import LocalSet, check_features
from ..search import TemperatureSearch
from ._labels import AuditedRows, audited_rows, check_given_labels, shared_index
from ._noise import with_first_consensus


def check_audit(
    search: TemperatureSearch,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    trusted: Any = None,
    annotations: Any = None,
    groups: Any = None,
) -> tuple[LocalSet, AuditedRows]:
    """Return the set that predictors are trained on, and the rows to audit.

    The columns of X are recorded on `search`.
    """
    index = shared_index(
        X=X,
        y=y,
        sample_weight=sample_weight,
        trusted=trusted,
        annotations=annotations,
        groups=groups,
    )
    features = check_features(search, X, reset=True)
    labels = check_given_labels(y, annotations, features.shape[0])
    rows = audited_rows(labels, sample_weight, trusted, index, search.class_weight)
    rows = with_first_consensus(rows)
    streams = isinstance(X, np.memmap)
    return LocalSet(
        features, rows.vote, rows.predictor_weight, labels.classes, streams
    ), rows
