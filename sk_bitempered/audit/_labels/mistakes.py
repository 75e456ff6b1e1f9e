"""Tell a table of answers from the tables that get passed in its place."""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from .annotations import Annotations, sum_by

ONE_COLUMN_EACH = (
    "It needs a row for each row of X and a column for each annotator: drop any column "
    "of IDs, and pivot a long table that has one answer a line."
)
_ABSTAIN = (
    'If -1 stands for "no answer", as in Snorkel, pass np.where(table == -1, np.nan, '
    "table) as annotations. If it is a class, pass a y that holds it."
)
_ENOUGH = 20  # labels or rows; with fewer, the patterns below can be chance


def check_annotators(annotations: Annotations, classes: NDArray) -> None:
    """Refuse a column of IDs, and annotators who spell the classes in their own way."""
    table, annotator, label, names = annotations
    n_annotators = len(names)
    # A row that others have answered too shows whether a label means anything to them.
    n_checked = table.T @ (1.0 * (annotations.counts() > 1))
    is_own = (np.bincount(label).take(label) == 1) & (n_checked > 0)
    n_own, n_labels = (
        np.bincount(annotator, mask, n_annotators) for mask in (is_own, n_checked > 0)
    )
    if (are_ids := (n_own >= _ENOUGH) & (2 * n_own > n_labels)).any():
        raise ValueError(
            f"The column {names[are_ids].tolist()[0]!r} of annotations holds "
            f"{n_own[are_ids][0]:,.0f} labels that no other column has, as IDs or "
            f"another spelling of the classes would. {ONE_COLUMN_EACH}"
        )
    # A spelling is a set of labels that no annotator mixes with those of another.
    uses = sum_by(annotator, n_annotators) @ sum_by(label, len(classes)).T
    spelling = connected_components(uses.T @ uses, directed=False)[1]
    rows, who, said = annotations.answers()
    rows, who, said = (part[n_labels.take(who) > 1] for part in (rows, who, said))
    clashes = np.flatnonzero((np.diff(rows) == 0) & (np.diff(spelling.take(said)) != 0))
    if len(clashes) >= _ENOUGH:
        pair = clashes[0] + np.arange(2)
        raise ValueError(
            f"The annotators {names[who[pair]].tolist()} have no label in common: of "
            f"one row they say {classes[said[pair]].tolist()}. Spell the classes in "
            f"one way. {ONE_COLUMN_EACH}"
        )


def check_not_counts(annotations: Annotations, classes: NDArray) -> None:
    """Refuse a table with a column for each class, which holds its number of votes.

    Annotators tend to agree, so their numbers vary together. Counts share a total, so
    that their sum varies far less than that of independent columns.
    """
    table, annotator, label, names = annotations
    n_rows, n_annotators = table.shape[0], len(names)
    if classes.dtype.kind not in "iub" or classes[0] < 0 or n_rows < _ENOUGH:
        return
    values = classes[label].astype(float)
    totals, counts = table @ values, table.sum(axis=0, dtype=float)
    means, squares = (
        np.bincount(annotator, counts * values**i) / n_rows for i in (1, 2)
    )
    variance = (squares - means**2).sum()
    # Two annotators can be opposed, and gaps make any columns vary: then only a total
    # that is exactly constant tells.
    is_plain = n_annotators > 2 and table.nnz == n_rows * n_annotators
    if np.ptp(values) and variance > 0 and totals.var() <= is_plain * variance / 4:
        raise ValueError(
            f"The rows of annotations add up to about {totals.mean():.3g}, as "
            "counts of votes for each class do. It needs a column of labels for each "
            "annotator. For counts, pass each row's shares as y to "
            "BiTemperedClassifier."
        )


def check_abstentions(annotations: Annotations, classes: NDArray, has_y: bool) -> None:
    """Point out -1 as the lowest class: it may mean no answer."""
    first, *others = map(str, classes.tolist())
    if first != "-1" or others == ["1"]:  # those would be the two signs
        return
    table, annotator, label, names = annotations
    are_rules = (np.bincount(annotator, label > 0) <= 1).all()
    is_commonest = 2 * np.count_nonzero(annotations.answers()[2]) < table.nnz
    is_full = table.nnz == table.shape[0] * len(names)
    if is_commonest or (is_full and (has_y or len(classes) > 3 or are_rules)):
        raise ValueError(f"annotations holds -1. {_ABSTAIN}")
    warnings.warn(f"-1 in annotations is taken for a class. {_ABSTAIN}", stacklevel=2)
