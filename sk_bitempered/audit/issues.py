"""The result of a label audit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from itertools import product
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _sheet
from .._extras import needs_extra
from .._storage import State, stamped, upgraded
from .._validation import check_count, check_flag, check_mask, encode, encode_labels
from ._annotators import Annotators, confusion_matrix
from ._labels import Levels, index_hashes, shared_index
from ._migration import migrate_issues
from ._review import (
    Estimate,
    TopClasses,
    TrueClasses,
    check_unique,
    drawing_order,
    random_sample,
    rows_to_review,
)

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
    order: NDArray | None  # of the random draw; None for that of the index
    goes_by_consensus: bool  # as there are several answers a row, and no y
    fitted_classes: NDArray | None  # what a model predicts that was trained on the rows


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
    suggested_probability : ndarray of shape (n_samples,)
        The probability that `suggested_label` is right. The rows where it is lowest
        are those that most need another answer.
    class_probabilities : ndarray of shape (n_samples, n_classes)
        The probability of each true class, in the order of `classes`: soft labels for
        any model. It is None in the audit of a classifier that has been pickled.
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
        less, and each class keeps its size, after the flagged rows have moved.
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
    suggested_probability: NDArray
    class_probabilities: NDArray | None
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
            `alternative_label`, `alternative_probability`, `training_weight` and
            `suggested_probability`, under the index of the audited frame, or else row
            numbers. The rows go by `label_quality`; with several answers a row and no
            y, by `suggested_probability`.
        """
        return self._rows().iloc[np.argsort(self._certainty(), kind="stable")]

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
        check_unique(rows.index)
        return rows.iloc[self._rows_to_review(n), :3].assign(reviewed_label=None)

    def write_review(
        self,
        path: str | PathLike[str],
        n: int,
        context: Any = None,
        *,
        blind: bool = False,
    ) -> None:
        """Write the rows of :meth:`to_review` to a sheet, for a reviewer to fill in.

        In its column `reviewed_label` go the true class, ``same`` if the given label is
        right, or ``?`` if it cannot be told. Blank means not reviewed. Working from the
        top keeps the intervals narrow, should the sheet stay unfinished.
        :func:`read_review` reads it back. If the audited rows have a unique pandas
        index, the sheet goes by it, and rows may later be sorted, dropped or added.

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
        blind : bool, default=False
            Leave out the given and the suggested label, so that they cannot sway the
            reviewer, who then names the true class on every line.

        Raises
        ------
        FileExistsError
            If the file exists. It is never overwritten.
        """
        self._check_order(context=context)
        rows = self._rows_to_review(n)
        labels = {
            _sheet.GIVEN: self.given_label[rows].tolist(),
            _sheet.SUGGESTED: self.suggested_label[rows].tolist(),
        }
        columns = {
            _sheet.KEY: list(map(str, self._keys(rows))),
            **_sheet.context_columns(context, rows, len(self.is_issue)),
            **({} if check_flag(blind, "blind") else labels),
            _sheet.ANSWER: [None] * len(rows),
        }
        _sheet.write_sheet(Path(path), columns, self.classes.tolist())

    def estimate_accuracy(
        self, predictions: ArrayLike, *, where: ArrayLike | None = None
    ) -> Estimate:
        """Estimate a model's accuracy against the true labels, from the reviewed rows.

        Scored against labels that are partly wrong, a model gets credit for repeating
        their errors, and blame for avoiding them. This corrects for both.

        Parameters
        ----------
        predictions : array-like of shape (n_samples,)
            Any model's class for each audited row. The model must not have been trained
            on that row: predict out of fold, or audit a test set. For the corrected
            model, see :meth:`NoiseCorrectedClassifier.estimate_accuracy`.
        where : array-like of bool of shape (n_samples,), default=None
            Judge only these rows, such as those that the model is sure of. The choice
            must not depend on the reviews.

        Returns
        -------
        Estimate
            The named tuple ``(estimate, low, high)``, with a 95% interval. Until rows
            from :meth:`write_review` or :meth:`to_review` are reviewed, the estimate is
            the audit's guess, and the interval is as wide as the known rows allow.
        """
        predicted, truth = self._check_predictions(predictions), true_classes(self)
        if where is None:
            return truth.accuracy(predicted, True)
        self._check_order(where=where)
        mask = check_mask(where, "where", len(predicted))
        if not truth.weight[mask].any():
            raise ValueError("where selects no row that has any weight.")
        return truth.accuracy(predicted, mask)

    def estimate_report(self, predictions: ArrayLike) -> pd.DataFrame:
        """Estimate each class's true share, and a model's precision and recall for it.

        Parameters
        ----------
        predictions : array-like of shape (n_samples,)
            As for :meth:`estimate_accuracy`. The given labels judge whoever gave them.

        Returns
        -------
        pandas.DataFrame
            For each class its `share`, `precision` and `recall`, each with the ends of
            its 95% interval, as in `share_low` and `share_high`. A class that is never
            predicted has no precision.
        """
        with needs_extra("pandas"):
            import pandas as pd

        table = true_classes(self).report(
            self._check_predictions(predictions, may_be_labels=True)
        )
        names = product(("share", "precision", "recall"), ("", "_low", "_high"))
        index = pd.Index(self.classes, name="class")
        return pd.DataFrame(
            table.reshape(len(index), -1), index, list(map("".join, names))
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
        with needs_extra("pandas"):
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
        for i in np.argsort(self._certainty(), kind="stable")[:_ROWS_SHOWN]:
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
        has_sample = self.is_reviewed.any() and len(
            random_sample(self.is_reviewed, has_label, self._order())
        )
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
        n = check_count(n, "n", 0)
        return rows_to_review(self._certainty(), is_open, n, self._order())

    def _certainty(self) -> NDArray:
        if self._review["goes_by_consensus"]:
            return self.suggested_probability
        return self.label_quality

    def _order(self) -> NDArray:
        if (order := self._review["order"]) is not None:
            return order.astype(np.intp)
        return drawing_order(len(self.is_issue), index_hashes(self._index))

    def _keys(self, rows: NDArray) -> Iterator[_sheet.Key]:
        labels = len(self.is_issue), _sheet.digest_of(self._given_indices())
        hashes, positions_drawn = index_hashes(self._index), self._order().argsort()
        for row in rows.tolist():
            if hashes is None:
                yield _sheet.Key(row, *labels)
            else:
                check = _sheet.label_check(self.given_label[row])
                yield _sheet.Key(
                    row, *labels, int(positions_drawn[row]), int(hashes[row]), check
                )

    def _check_predictions(
        self, predictions: Any, may_be_labels: bool = False
    ) -> NDArray:
        """Return predictions as indices into the classes, and -2 for any other."""
        self._check_order(predictions=predictions)
        if np.shape(predictions) != self.is_issue.shape:
            raise ValueError(
                f"predictions needs one class for each of the {len(self.is_issue):,} "
                f"audited rows; got shape {np.shape(predictions)}."
            )
        if predictions is self.given_label:  # it is None where nobody answered
            return np.where((given := self._given_indices()) < 0, -2, given)
        codes, named = encode_labels(predictions, len(self.is_issue))
        places = {label: i for i, label in enumerate(self.classes.tolist())}
        if not places.keys() & named.tolist():
            raise ValueError(
                f"predictions has labels such as {named.tolist()[0]!r}, and none of "
                f"the classes {list(places)}."
            )
        predicted = np.array([places.get(label, -2) for label in named.tolist()])[codes]
        fitted = self._review["fitted_classes"]
        is_allowed = may_be_labels and (predicted == self._given_indices()).all()
        if fitted is not None and (predicted == fitted).all() and not is_allowed:
            raise ValueError(
                "These are the model's predictions for the rows that it was trained "
                "on, so the estimate would be too high. Call the model's own "
                "estimate_accuracy(), or predict out of fold."
            )
        return predicted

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
        with needs_extra("pandas"):
            import pandas as pd

        columns = ["given_label", "suggested_label", "label_quality", "is_issue"]
        columns += ["alternative_label", "alternative_probability", "training_weight"]
        columns += ["suggested_probability"]
        frame = pd.DataFrame({name: getattr(self, name) for name in columns})
        levels = [pd.Index(values, name=name) for name, values in self._index]
        return frame.set_index(levels) if levels else frame


def true_classes(issues: LabelIssues) -> TrueClasses:
    """Return all that an audit knows of the rows' true classes."""
    given, state, classes = issues._given_indices(), issues._review, issues.classes
    other = encode(issues.alternative_label, classes)
    now = issues.label_quality, other, issues.alternative_probability
    first = state["quality"], state["alternative"], state["alternative_probability"]
    suggested = encode(issues.suggested_label, classes).astype(np.intp)
    weight = state["sample_weight"]
    return TrueClasses(
        np.where(issues.is_reviewed, suggested, -1),
        TopClasses(given, *now, len(classes)),
        TopClasses(given, *first, len(classes)),
        np.ones(len(given)) if weight is None else weight,
        issues._order(),
    )
