"""The audit's own predictors: the search's winner, class means and neighbours."""

from typing import Any

import numpy as np
from scipy import sparse

from ..._rows import borrowed_cores
from ..._validation import LocalSet
from ...search import SearchResult, TemperatureSearch, search_by
from .._labels import AuditLabels
from .folds import check_partition, fold_units
from .geometric import class_means, neighbours
from .scores import Predictions, empty_scores, fill_scores, gather
from .standardised import Standardised

_PRIOR_ROWS = 2  # of the class frequencies, which are added to the neighbours' votes


def training_set(X: Any, features: Any, labels: AuditLabels) -> LocalSet:
    """Return what the linear model is trained on; `features` are X, checked."""
    y, weight = labels.predictor_labels, labels.predictor_weight
    return LocalSet(features, y, weight, labels.classes, isinstance(X, np.memmap))


def search_and_predict(
    search: TemperatureSearch,
    X: Any,
    features: Any,
    labels: AuditLabels,
    params: dict[str, Any],
) -> tuple[SearchResult, Predictions]:
    """Search by an estimator's parameters. `features` are X, checked."""
    data = training_set(X, features, labels)
    vote, weight = labels.vote, labels.weight
    with borrowed_cores():
        standardised = Standardised(data.X, weight)
        units = fold_units(standardised, vote, weight)
    outcome = search_by(search, X, data, params, units)
    splits = outcome.search_data.given.splits
    check_partition(splits, len(vote))
    with borrowed_cores():
        scores = empty_scores(3, labels)
        fill_scores(scores[0], outcome.out_of_fold().T[labels.active], labels)
        entries = weight, vote, np.arange(len(vote) + 1)
        memberships = sparse.csc_array(entries, scores.shape[1:])
        scores[1] = class_means(standardised, memberships, splits)
        votes = neighbours(standardised, vote, weight, labels.n_classes, splits)
        np.divide(votes, labels.frequencies[:, None], out=scores[2])
        np.log(np.add(scores[2], _PRIOR_ROWS, out=scores[2]), out=scores[2])
        predictions = gather(["search", "class means", "neighbours"], scores, labels)
    return outcome, predictions._replace(X=standardised)
