"""The result of a label audit."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._storage import State, stamped, upgraded
from .._validation import check_count, encode, encode_labels
from . import review
from .annotators import Annotators, confusion_matrix
from .review import Estimate
from .rows import Levels, shared_index

if TYPE_CHECKING:
    import pandas as pd

_ROWS_SHOWN = 5


class ReviewState(TypedDict):
    """What intervals and further rounds need. The first three predate any review."""

    quality: NDArray
    alternative: NDArray  # as indices into the classes
    alternative_probability: NDArray
    sample_weight: NDArray | None
    is_unsure: NDArray


@dataclass(frozen=True, eq=False, repr=False)
class LabelIssues:
    """What an audit found, in the rows' own order and with their own labels.

    Attributes
    ----------
    label_quality : ndarray of shape (n_samples,)
        The probability that the given label is right; NaN for a row without one.
    is_issue : ndarray of shape (n_samples,)
        True where `label_quality` is below 0.5: the label is more likely wrong than
        right.
    suggested_label : ndarray of shape (n_samples,)
        For an issue the likeliest other class, and else the given label. With
        `annotations` it is the consensus, which is the likeliest class of all.
    given_label : ndarray of shape (n_samples,)
        The labels that were audited; None for a row that nobody answered.
    noise_matrix : ndarray of shape (n_classes, n_classes)
        The estimated share of each true class (row) that got each label (column).
        Like `noise_rate`, it shows only a part of the noise until rows are reviewed.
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
        A 95% interval for the share of all wrong labels. It rests on the reviewed rows
        alone, and so runs from 0 to 1 before any review.
    judge_scores : dict
        Each predictor's out-of-fold accuracy on the given labels, and under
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
    _index: Levels
    _review: ReviewState
    _annotators: Annotators | None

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

        One in five is a top suspect. The others are drawn at random, which is what
        shows the noise that no predictor sees, and what the intervals rest on. The same
        audit gives the same rows, and never one that has been reviewed or is trusted.
        :meth:`write_review` is the safer way to send them to someone.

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
        rows = self._rows()
        review.check_unique(rows.index)
        return rows.iloc[self._rows_to_review(n), :3].assign(reviewed_label=None)

    def write_review(
        self, path: str | PathLike[str], n: int, context: Any = None
    ) -> None:
        """Write the rows of :meth:`to_review` to a sheet, for a reviewer to fill in.

        In its column `reviewed_label` go the true class, ``same`` if the given label is
        right, or ``?`` if it cannot be told. Blank means not reviewed. Working from the
        top keeps the intervals narrow, should the sheet stay unfinished.
        :func:`read_review` reads it back.

        Parameters
        ----------
        path : str or path
            A new .csv or .xlsx file. A workbook has a drop-down list of the classes,
            and needs openpyxl.
        n : int
            How many rows, if so many are left.
        context : frame or sequence of length n_samples, default=None
            What the reviewer needs to judge by, such as the texts, for all audited rows
            and in their order.

        Raises
        ------
        FileExistsError
            If the file exists. It is never overwritten.
        """
        self._check_order(context=context)
        rows, n_rows = self._rows_to_review(n), len(self.is_issue)
        digest = review.digest_of(self._given_indices())
        columns = {
            review.KEY: [str(review.Key(row, n_rows, digest)) for row in rows.tolist()],
            **review.context_columns(context, rows, n_rows),
            review.GIVEN: self.given_label[rows].tolist(),
            review.SUGGESTED: self.suggested_label[rows].tolist(),
            review.ANSWER: [None] * len(rows),
        }
        review.write_sheet(Path(path), columns, self.classes.tolist())

    def estimate_accuracy(self, predictions: ArrayLike) -> Estimate:
        """Estimate a model's accuracy against the true labels, from the reviewed rows.

        Scored against labels that are partly wrong, a model gets credit for repeating
        their errors, and blame for avoiding them. This corrects for both.

        Parameters
        ----------
        predictions : array-like of shape (n_samples,)
            Any model's class for each audited row. The model must not have been trained
            on that row: predict out of fold, or audit a test set.

        Returns
        -------
        Estimate
            The named tuple ``(estimate, low, high)``, with a 95% interval. Until rows
            from :meth:`write_review` or :meth:`to_review` are reviewed, the estimate is
            the audit's guess, and the interval is as wide as the known rows allow.
        """
        self._check_order(predictions=predictions)
        if np.shape(predictions) != self.is_issue.shape:
            raise ValueError(
                f"predictions needs one class for each of the {len(self.is_issue):,} "
                f"audited rows; got shape {np.shape(predictions)}."
            )
        codes, named = encode_labels(predictions, len(self.is_issue))
        places = {label: i for i, label in enumerate(self.classes.tolist())}
        if not places.keys() & named.tolist():
            raise ValueError(
                f"predictions has labels such as {named.tolist()[0]!r}, and none of "
                f"the classes {list(places)}."
            )
        predicted = np.array([places.get(label, -2) for label in named.tolist()])[codes]
        is_given, state = predicted == self._given_indices(), self._review

        def chance(quality: NDArray, other: NDArray, of_other: NDArray) -> NDArray:
            quality, of_other = np.nan_to_num([quality, of_other])
            rest = (1 - quality - of_other) / max(len(self.classes) - 2, 1)
            cases = [is_given, predicted == other, predicted >= 0]
            return np.select(cases, [quality, of_other, rest])

        other = encode(self.alternative_label, self.classes)
        now = chance(self.label_quality, other, self.alternative_probability)
        is_right = predicted == encode(self.suggested_label, self.classes)
        first = state["quality"], state["alternative"], state["alternative_probability"]
        weight = state["sample_weight"]
        return review.estimate_share(
            np.where(self.is_reviewed, is_right, now),
            self.is_reviewed,
            np.array([chance(*first), is_given]),
            np.ones(len(now)) if weight is None else weight,
        )

    def by_annotator(self) -> pd.DataFrame:
        """Summarise each annotator, the least accurate first.

        Returns
        -------
        pandas.DataFrame
            Under the annotators' names: their number of `answers`, the estimated share
            of those that is right, `accuracy`, and the ends of its 95% interval, `low`
            and `high`. The interval allows for errors that annotators share, and so
            stays wide until rows from :meth:`to_review` are reviewed.
        """
        import pandas as pd

        found = dict(self._checked_annotators())
        names = pd.Index(found["names"], name="annotator").infer_objects()
        columns = {name: found[name] for name in ("answers", "accuracy", "low", "high")}
        return pd.DataFrame(columns, names).sort_values("accuracy", kind="stable")

    def annotator_matrix(self, annotator: Any) -> NDArray:
        """Estimate one annotator's confusion matrix, on the rows that it answered.

        Parameters
        ----------
        annotator : str or int
            The name of its column in `annotations`; for an array, the column's number.

        Returns
        -------
        ndarray of shape (n_classes, n_classes)
            The share of each true class (row) that got each label (column).
        """
        return confusion_matrix(self._checked_annotators(), annotator)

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
        vars(self).update(upgraded(state, migrate_issues))

    def _summary(self) -> str:
        n_issues, n_rows = int(self.is_issue.sum()), len(self.is_issue)
        found = f"{n_issues:,} issue{'s' * (n_issues != 1)} in {n_rows:,} rows"
        has_label = ~np.isnan(self.label_quality)
        has_sample = len(review.random_sample(self.is_reviewed, has_label)) > 0
        if has_sample or self.is_reviewed[has_label].all():
            low, high = self.noise_rate_interval
            return (
                f"{found}; with {self.is_reviewed.sum():,} reviewed, about "
                f"{self.noise_rate:.1%} of the labels are wrong "
                f"({low:.1%} to {high:.1%})"
            )
        return (
            f"{found}. The share of wrong labels is unknown until some rows drawn at "
            "random are reviewed: call write_review(path, n), have the sheet filled "
            "in, and pass reviewed=read_review(path)"
        )

    def _rows_to_review(self, n: int) -> NDArray:
        is_open = ~(self.is_reviewed | self._review["is_unsure"])
        return review.rows_to_review(
            self.label_quality, is_open, check_count(n, "n", 0)
        )

    def _given_indices(self) -> NDArray:
        has_label = ~np.isnan(self.label_quality)
        indices = np.full(len(has_label), -1)
        indices[has_label] = encode(self.given_label[has_label], self.classes)
        return indices

    def _check_order(self, **argument: Any) -> None:
        """Refuse a pandas object that has the audited rows in another order."""
        shared_index(X=self._rows() if self._index else None, **argument)

    def _checked_annotators(self) -> Annotators:
        if self._annotators is None:
            raise ValueError("This audit has no annotators: pass it annotations=.")
        return self._annotators

    def _rows(self) -> pd.DataFrame:
        import pandas as pd

        columns = ["given_label", "suggested_label", "label_quality", "is_issue"]
        columns += ["alternative_label", "alternative_probability", "training_weight"]
        frame = pd.DataFrame({name: getattr(self, name) for name in columns})
        levels = [pd.Index(values, name=name) for name, values in self._index]
        return frame.set_index(levels) if levels else frame


def migrate_issues(state: State, stored_format: int) -> State:
    """Add what earlier releases did not record; it is NaN where it cannot be told."""
    quality = state["label_quality"]
    unknown, none = np.full(len(quality), np.nan), np.zeros(len(quality), bool)
    if stored_format < 2:
        state = (
            {"_index": ()}
            | state
            | {
                "alternative_label": state["suggested_label"],
                "alternative_probability": unknown,
                "training_weight": quality,
                "noise_rate_interval": (np.nan, np.nan),
                "judge_scores": {},
                "is_reviewed": none,
            }
        )
    if stored_format < 3:
        of_review: ReviewState = {
            "quality": unknown,
            "alternative": np.zeros(len(quality), np.uint8),
            "alternative_probability": unknown,
            "sample_weight": None,
            "is_unsure": none,
        }
        state = state | {"_review": of_review, "_annotators": None}
    return state
