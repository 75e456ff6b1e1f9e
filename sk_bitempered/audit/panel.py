"""Search, and seat the search's winner on a panel with the judges of X's shape."""

from functools import partial
from typing import Any

from numpy.typing import NDArray

from .._data import LocalSet, borrowed_cores, weigh
from ..search import Fold, Outcome, plan_search, run_search
from .beliefs import Panel
from .case import Case
from .evidence import Labelled, weigh_up
from .judges import class_means, neighbours
from .rows import AuditedRows, audited_rows, check_partition, fold_units
from .standardised import WIDE, Standardised


def rows_of(data: LocalSet, class_weight: Any, trusted: Any, index: Any) -> AuditedRows:
    """Return a training set's rows. Class weights count only where they are zero."""
    weight, has_weight = data.weight, weigh(data, class_weight).has_weight
    if data.y.ndim == 1 and not has_weight.all():
        weight = has_weight.take(data.y) * (1.0 if weight is None else weight)
    return audited_rows(data.y, data.classes, weight, trusted, index)


def search_and_judge(
    search: Any,
    X: Any,
    data: LocalSet,
    copies: NDArray,
    rows: AuditedRows,
    params: dict[str, Any],
) -> tuple[Outcome, Case]:
    """Return a search by this estimator's parameters, and the audit's case.

    `copies` are the `row_hashes` of the checked X.
    """
    plan = plan_search(search, X, data, params, fold_units(copies, data.y, data.weight))
    check_partition(plan.folds, len(data.y))
    outcome = run_search(*plan)
    labelled, folds = rows.labelled, plan.folds
    y, weight, _, frequencies = labelled
    with borrowed_cores():
        shape = Standardised(data.X, outcome.trainer)
        found = {
            "search": outcome.out_of_fold().T[rows.active],
            "class means": class_means(shape, y, weight, frequencies, folds),
        }
        if len(directions := shape.leading_directions()):
            found["neighbours"] = neighbours(
                shape, directions, copies, y, weight, frequencies, folds
            )
        judges = {name: weigh_up(found.pop(name), labelled) for name in list(found)}
    panel = Panel(judges, shape.width >= WIDE)
    return outcome, Case(labelled, panel, partial(_by_means, shape, labelled, folds))


def _by_means(
    shape: Standardised,
    labelled: Labelled,
    folds: list[Fold],
    y: NDArray,
    weight: NDArray,
    are_typical: bool,
) -> NDArray:
    found = class_means(shape, y, weight, labelled.frequencies, folds, are_typical)
    return weigh_up(found, labelled).scores
