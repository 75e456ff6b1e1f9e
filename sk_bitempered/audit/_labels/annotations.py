"""Who gave which label to which row. One label a row is one annotator's answers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


class Annotations(NamedTuple):
    """The answers, as a sparse table of the rows by the outcomes that occur.

    An outcome is an annotator together with a label that it has used. They are sorted
    by annotator.
    """

    table: sparse.csr_array
    annotator: NDArray  # of each outcome
    label: NDArray  # of each outcome
    names: NDArray  # of the annotators

    @property
    def n_annotators(self) -> int:
        """The number of annotators."""
        return len(self.names)

    @classmethod
    def from_answers(
        cls,
        rows: NDArray,
        annotators: NDArray,
        labels: NDArray,
        n_rows: int,
        names: NDArray,
    ) -> Annotations:
        """Gather answers, to so many rows, by the annotators of these names."""
        k = int(labels.max(initial=0)) + 1
        outcomes, outcome = np.unique(annotators * k + labels, return_inverse=True)
        entries = np.ones(len(rows), np.float32), (rows, outcome)
        table = sparse.csr_array(entries, (n_rows, len(outcomes)))
        return cls(table, outcomes // k, outcomes % k, names)

    @classmethod
    def from_labels(cls, y: NDArray) -> Annotations:
        """Take one label a row for the answers of a single annotator."""
        rows = np.arange(len(y))
        return cls.from_answers(rows, 0 * rows, y, len(y), np.arange(1))

    def answers(self) -> tuple[NDArray, NDArray, NDArray]:
        """Return the row, the annotator and the label of each answer."""
        rows = np.repeat(np.arange(self.table.shape[0]), self.counts())
        outcome = self.table.indices
        return rows, self.annotator.take(outcome), self.label.take(outcome)

    def counts(self) -> NDArray:
        """Return the number of answers in each row."""
        return np.diff(self.table.indptr)

    def has_several_answers(self) -> bool:
        """Tell whether any row has more than one answer."""
        return bool(self.counts().max() > 1)

    def take(self, rows: NDArray | slice) -> Annotations:
        """Return the answers to some of the rows."""
        return self._replace(table=self.table[rows])

    def relabelled(self, new_labels: NDArray) -> Annotations:
        """Return the answers under new labels, in the same order; -1 drops one."""
        label = new_labels[self.label]
        kept = np.flatnonzero(label >= 0)
        table = self.table if len(kept) == len(label) else self.table[:, kept]
        return Annotations(table, self.annotator[kept], label[kept], self.names)

    def by_annotator(self, weight: NDArray) -> NDArray:
        """Return the weight of the rows that each annotator answered."""
        return np.bincount(self.annotator, self.table.T @ weight, self.n_annotators)

    def votes(self, n_classes: int, weights: NDArray | None = None) -> NDArray:
        """Count the answers as (classes, rows), with a weight for each annotator."""
        ballots = np.zeros((len(self.label), n_classes))
        at_label = np.arange(len(ballots)), self.label
        ballots[at_label] = 1 if weights is None else weights.take(self.annotator)
        return (self.table @ ballots).T

    def rules(self, weight: NDArray) -> NDArray:
        """Tell the annotators that only ever name one class, and are else silent."""
        counts = self.table.T @ weight
        n_labels = np.bincount(self.annotator, counts > 0, self.n_annotators)
        n_answers = np.bincount(self.annotator, counts, self.n_annotators)
        return (n_labels == 1) & (n_answers < (1 - 1e-9) * weight.sum())

    def are_mostly_rules(self, weight: NDArray) -> bool:
        """Tell whether rules gave most of the answers.

        Rules agree by the words that they share, so their agreement alone cannot tell
        how good they are.
        """
        counts = self.by_annotator(weight)
        return bool(2 * counts @ self.rules(weight) > counts.sum())

    def majority(self) -> NDArray:
        """Return each row's commonest answer, and -1 if it has none.

        A tie goes to the first annotator in it, and so depends on no other row.
        """
        rows, annotators, labels = self.answers()
        cells = rows * (labels.max(initial=0) + 1) + labels
        _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
        order = np.lexsort((annotators, -counts.take(cell), rows))
        vote, is_answered = np.full(self.table.shape[0], -1), self.counts() > 0
        vote[is_answered] = labels[order[self.table.indptr[:-1][is_answered]]]
        return vote


def sum_by(groups: NDArray, n_groups: int) -> sparse.csr_array:
    """Return the matrix that adds up the rows of another by their groups."""
    entries = np.ones(len(groups)), (groups, np.arange(len(groups)))
    return sparse.csr_array(entries, (n_groups, len(groups)))
