"""The audit's own predictors: the search's winner, class means and neighbours."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ..._rows import borrowed_cores
from ..._validation import LocalSet
from ...search import Outcome, TemperatureSearch, is_count, plan_search, run_search
from ..rows import AuditedRows
from .folds import check_partition, deal_folds
from .geometric import class_means, mute_against_neighbours, neighbours
from .scores import Predictions, empty_scores, fill_scores, gather
from .standardised import Standardised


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
        deal = partial(deal_folds, search.cv, standardised, vote, weight)
        plan = plan_search(
            search, X, data, params, deal if is_count(search.cv) else None
        )
    check_partition(plan.folds, len(vote))
    outcome = run_search(*plan)
    with borrowed_cores():
        scores = empty_scores(3, observed)
        fill_scores(scores[0], outcome.out_of_fold().T[rows.active], observed)
        entries = weight, vote, np.arange(len(vote) + 1)
        memberships = sparse.csc_array(entries, scores.shape[1:])
        scores[1] = class_means(standardised, memberships, plan.folds)
        votes = neighbours(standardised, vote, weight, observed.n_classes, plan.folds)
        # Jeffreys' half vote, spread by the class frequencies, keeps the logarithm
        # finite.
        np.divide(votes, observed.frequencies[:, None], out=scores[2])
        np.log(np.add(scores[2], 0.5, out=scores[2]), out=scores[2])
        predictions = gather(["search", "class means", "neighbours"], scores, observed)
        for linear in scores[:2]:
            mute_against_neighbours(linear, votes, observed.frequencies)
    return outcome, predictions._replace(X=standardised)
