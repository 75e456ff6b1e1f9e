"""The result of a label audit."""

from __future__ import annotations

from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._data import check_count
from .._storage import State, stamped, upgraded
from .answers import check_unique
from .case import Case, Verdict
from .rows import AuditedRows, Levels

if TYPE_CHECKING:
    import pandas as pd

# Of the rows to review, this share are the most suspect. The others are drawn from all
# rows, so that the answers also show the noise that no judge has seen.
_SUSPECT_SHARE = 0.3
_LEAST_INTEREST = 0.05
_ROWS_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False)
class LabelIssues:
    """What an audit found, in the rows' own order and with their own labels.

    Attributes
    ----------
    label_quality : ndarray of shape (n_samples,)
        The probability that the given label is right.
    is_issue : ndarray of shape (n_samples,)
        True where `label_quality` is below 0.5.
    suggested_label : ndarray of shape (n_samples,)
        For an issue the likeliest other class, and else the given label.
    given_label : ndarray of shape (n_samples,)
        The labels that were audited.
    noise_matrix : ndarray of shape (n_classes, n_classes)
        The estimated share of each true class (row) that got each label (column).
    noise_rate : float
        The estimated share of labels that are wrong. Without reviews it counts only the
        noise that X reveals, which on labels made by people is a small part.
    classes : ndarray of shape (n_classes,)
        The labels in the order of `noise_matrix`.
    alternative_label, alternative_probability : ndarray of shape (n_samples,)
        For every row the likeliest other class, and the probability that it is the
        truth.
    training_weight : ndarray of shape (n_samples,)
        A `sample_weight` for training any model on `given_label`: doubtful rows count
        less, and each class has its estimated true size.
    noise_rate_interval : tuple of float
        A 95% interval for the share of all wrong labels. Reviews narrow it.
    judge_scores : dict
        Each judge's out-of-fold accuracy on the given labels, and under
        ``"class frequencies"`` that of always naming the commonest class.
    is_reviewed : ndarray of shape (n_samples,)
        True where the truth is known: for reviewed rows, and for trusted ones.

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
    alternative_label: NDArray
    alternative_probability: NDArray
    training_weight: NDArray
    noise_rate_interval: tuple[float, float]
    judge_scores: dict[str, float]
    is_reviewed: NDArray
    _index: Levels = field(default=())

    def to_frame(self) -> pd.DataFrame:
        """List all the rows, the most suspect first. All the lists need pandas.

        Returns
        -------
        pandas.DataFrame
            The columns `given_label`, `suggested_label`, `label_quality`, `is_issue`,
            `alternative_label`, `alternative_probability` and `training_weight`, under
            the index of the audited frame, or else row numbers.
        """
        return self._rows().sort_values("label_quality", kind="stable")

    def to_review(self, n: int) -> pd.DataFrame:
        """List the rows that are most worth a person's time.

        They are a mix of the most suspect rows and of a draw that teaches most about
        the others. The same audit gives the same rows, and never one whose truth is
        known.

        Parameters
        ----------
        n : int
            How many rows, if so many are left.

        Returns
        -------
        pandas.DataFrame
            The columns `given_label`, `suggested_label`, `label_quality` and an empty
            `reviewed_label`. Filled in, that column is the argument `reviewed`.
        """
        rows, suspicion = self._rows(), 1 - self.label_quality
        check_unique(rows.index)
        left = np.flatnonzero(~self.is_reviewed)
        n_suspects = int(np.ceil(_SUSPECT_SHARE * check_count(n, "n", 0)))
        by_suspicion = left[np.argsort(-suspicion[left], kind="stable")]
        suspects, others = np.split(by_suspicion, [n_suspects])
        waits = np.random.default_rng(len(left)).exponential(size=len(suspicion))
        waits /= np.sqrt(suspicion + _LEAST_INTEREST)
        drawn = others[np.argsort(waits[others])[: n - n_suspects]]
        chosen = rows.iloc[np.append(suspects, drawn), :3]
        chosen = chosen.sort_values("label_quality", kind="stable")
        return chosen.assign(reviewed_label=None)

    def by_class(self) -> pd.DataFrame:
        """Summarise each given label, the most doubtful first.

        Returns
        -------
        pandas.DataFrame
            For each label its `rows`, its `issues`, its `mean_quality`, and the class
            that its issues are most often taken to be, `most_confused_with`.
        """
        by_label = self._rows().reset_index(drop=True).groupby("given_label")
        table = by_label.agg(
            rows=("is_issue", "size"),
            issues=("is_issue", "sum"),
            mean_quality=("label_quality", "mean"),
        )
        pairs = self.confused_pairs().drop_duplicates("given_label")
        rivals = pairs.set_index("given_label")["suggested_label"].astype(object)
        return table.assign(most_confused_with=rivals).sort_values(
            "mean_quality", kind="stable"
        )

    def confused_pairs(self) -> pd.DataFrame:
        """Count the issues by given and suggested label, the commonest pair first.

        Returns
        -------
        pandas.DataFrame
            The columns `given_label`, `suggested_label` and `issues`.
        """
        pairs = self._rows().reset_index(drop=True).iloc[self.is_issue, :2]
        return pairs.value_counts().reset_index(name="issues")

    def __repr__(self) -> str:
        """Say in one line what was found."""
        return f"<LabelIssues: {self._summary()}>"

    def _repr_html_(self) -> str:
        def row(cells: list[Any], tag: str) -> str:
            # The class keeps a notebook from reading dollar signs as formulas.
            ends = f'<{tag} class="tex2jax_ignore mathjax_ignore">', f"</{tag}>"
            return f"<tr>{''.join(escape(str(c)).join(ends) for c in cells)}</tr>"

        table = row(["row", "given label", "suggested label", "label quality"], "th")
        for i in np.argsort(self.label_quality, kind="stable")[:_ROWS_SHOWN]:
            name = ", ".join(str(values[i]) for _, values in self._index) or i
            labels = self.given_label[i], self.suggested_label[i]
            table += row([name, *labels, f"{self.label_quality[i]:.3f}"], "td")
        return f"<div><p>LabelIssues: {self._summary()}</p><table>{table}</table></div>"

    def __getstate__(self) -> State:
        """Return the attributes, with the number of their format."""
        return stamped(vars(self))

    def __setstate__(self, state: State) -> None:
        """Take the attributes that this or an earlier release stored."""
        vars(self).update(upgraded(state, issues_from_format_1))

    def _summary(self) -> str:
        low, high = self.noise_rate_interval
        interval = "" if np.isnan(low) else f" ({low:.1%} to {high:.1%})"
        return (
            f"{self.is_issue.sum():,} issues in {len(self.is_issue):,} rows, "
            f"noise rate {self.noise_rate:.1%}{interval}"
        )

    def _rows(self) -> pd.DataFrame:
        import pandas as pd

        columns = ["given_label", "suggested_label", "label_quality", "is_issue"]
        columns += ["alternative_label", "alternative_probability", "training_weight"]
        frame = pd.DataFrame({name: getattr(self, name) for name in columns})
        levels = [pd.Index(values, name=name) for name, values in self._index]
        return frame.set_index(levels) if levels else frame


def report(
    rows: AuditedRows,
    case: Case,
    verdict: Verdict,
    answers: NDArray,
    weight: NDArray | None,
) -> LabelIssues:
    """Put a verdict into the user's classes. `weight` is the user's own."""
    classes, active, labelled = rows.classes, rows.active, case.labelled
    matrix = np.eye(len(classes))
    padded = verdict.counts + 1e-12 * verdict.counts.sum() * np.eye(len(active))
    matrix[np.ix_(active, active)] = padded / padded.sum(axis=1, keepdims=True)
    is_issue, other = verdict.quality < 0.5, active.take(verdict.other)
    scores = {name: judge.accuracy for name, judge in case.panel.judges.items()}
    return LabelIssues(
        verdict.quality,
        is_issue,
        classes.take(np.where(is_issue, other, rows.y)),
        classes.take(rows.y),
        matrix,
        verdict.rate,
        classes,
        classes.take(other),
        verdict.other_probability,
        verdict.corrections * (1 if weight is None else weight),
        verdict.interval,
        scores | {"class frequencies": labelled.commonest_share},
        labelled.trusted | (answers >= 0),
        rows.levels,
    )


def issues_from_format_1(state: State) -> State:
    """Add what release 0.1.0 did not record; it is NaN where it cannot be told."""
    quality = state["label_quality"]
    return state | {
        "alternative_label": state["suggested_label"],
        "alternative_probability": np.full(len(quality), np.nan),
        "training_weight": quality,
        "noise_rate_interval": (np.nan, np.nan),
        "judge_scores": {},
        "is_reviewed": np.zeros(len(quality), bool),
    }
