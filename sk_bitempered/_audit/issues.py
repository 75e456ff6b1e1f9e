"""The result of a label audit."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class LabelIssues:
    """What an audit found, in the rows' own order and with their own labels.

    Attributes
    ----------
    label_quality : ndarray of shape (n_samples,)
        From 0 to 1; low is suspect. It is the probability that the label is right, for
        a reader who expects at least 15% of labels to be wrong.
    is_issue : ndarray of shape (n_samples,)
        True where `label_quality` is below 0.5.
    suggested_label : ndarray of shape (n_samples,)
        For an issue the likeliest other class, and else the given label.
    given_label : ndarray of shape (n_samples,)
        The labels that were audited.
    noise_matrix : ndarray of shape (n_classes, n_classes)
        The estimated share of each true class (row) that got each label (column).
    noise_rate : float
        The estimated share of labels that are wrong.
    classes : ndarray of shape (n_classes,)
        The labels in the order of `noise_matrix`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sk_bitempered import find_label_issues
    >>> X, y = load_iris(return_X_y=True)
    >>> y[7] = 2
    >>> worst = find_label_issues(X, y).to_frame().head(1)
    >>> worst[["given_label", "suggested_label"]]
       given_label  suggested_label
    7            2                0
    """

    label_quality: NDArray
    is_issue: NDArray
    suggested_label: NDArray
    given_label: NDArray
    noise_matrix: NDArray
    noise_rate: float
    classes: NDArray
    # The levels of a pandas index, as names with plain arrays, which any version reads.
    _index: tuple[tuple[Any, NDArray], ...] = field(default=(), repr=False)

    def to_frame(self) -> pd.DataFrame:
        """List all the rows, the most suspect first. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            The columns `given_label`, `suggested_label`, `label_quality` and
            `is_issue`, under the index of the audited frame, or else row numbers.
        """
        import pandas as pd

        columns = "given_label", "suggested_label", "label_quality", "is_issue"
        frame = pd.DataFrame({name: getattr(self, name) for name in columns})
        if self._index:
            levels = [pd.Index(values, name=name) for name, values in self._index]
            frame = frame.set_index(levels)
        return frame.sort_values("label_quality", kind="stable")


def pandas_index(*candidates: Any) -> tuple[tuple[Any, NDArray], ...]:
    """Return the levels of the first pandas index among X and y."""
    for data in candidates:
        if hasattr(data, "iloc"):
            levels = map(data.index.get_level_values, range(data.index.nlevels))
            return tuple((level.name, level.to_numpy(copy=True)) for level in levels)
    return ()


LabelIssues.__module__ = "sk_bitempered"  # what pickles name
