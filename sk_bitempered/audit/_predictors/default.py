"""The audit's own predictors: the search's winner, class means and neighbours."""

from typing import Any

import numpy as np
from scipy import sparse

from ..._rows import borrowed_cores
from ..._validation import LocalSet
from ...search import Outcome, TemperatureSearch, search_by
from .._labels import AuditedRows
from .folds import audit_copies, check_partition
from .geometric import class_means, neighbours
from .scores import Predictions, empty_scores, fill_scores, gather
from .standardised import Standardised

_PRIOR_ROWS = 2  # of the class frequencies, which are added to the neighbours' votes


def search_and_predict(
    search: TemperatureSearch,
    X: Any,
    data: LocalSet,
    rows: AuditedRows,
    params: dict[str, Any],
) -> tuple[Outcome, Predictions]:
    """Search by an estimator's parameters. `X` is `data.X` as the user gave it."""
    observed = rows.observed
    vote, weight = observed.vote, observed.weight
    with borrowed_cores():
        standardised = Standardised(data.X, weight)
        copies = audit_copies(standardised, vote, weight)
    outcome = search_by(search, X, data, params, lambda _: copies)
    splits = outcome.prepared.given.splits
    check_partition(splits, len(vote))
    with borrowed_cores():
        scores = empty_scores(3, observed)
        fill_scores(scores[0], outcome.out_of_fold().T[rows.active], observed)
        entries = weight, vote, np.arange(len(vote) + 1)
        memberships = sparse.csc_array(entries, scores.shape[1:])
        scores[1] = class_means(standardised, memberships, splits)
        votes = neighbours(standardised, vote, weight, observed.n_classes, splits)
        np.divide(votes, observed.frequencies[:, None], out=scores[2])
        np.log(np.add(scores[2], _PRIOR_ROWS, out=scores[2]), out=scores[2])
        predictions = gather(["search", "class means", "neighbours"], scores, observed)
    return outcome, predictions._replace(X=standardised)
