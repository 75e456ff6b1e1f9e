"""Sums over the annotators' transition matrices, without a table of all their cells.

A cell is an annotator a, a label j that it may give, and a true class z. With many
classes there are far more cells than answers. So a table of them is kept as a product

    table[a, j, z] = by_label[a, j] · shared[j, z] · by_class[a, z]

and only some cells, which are listed, have a further factor of their own.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._labels import Annotations


class Cells(NamedTuple):
    """The listed cells, by their places in flattened tables.

    The right answers come first, in the order of the table [a, j].
    """

    in_by_label: NDArray
    in_shared: NDArray
    in_by_class: NDArray
    seen: NDArray  # those of the cells whose annotator has given their label
    in_outcomes: NDArray  # of the seen cells, in a table [outcome, z]


def list_cells(
    annotations: Annotations, weight: NDArray, guesses: NDArray, n_classes: int
) -> Cells:
    """List every right answer, and each error that the rows hold any evidence on.

    The error (a, j, z) is listed if a said j of a row for which another annotator, or
    one of the `guesses` (guesses, rows), has z. If a has said j as often as there are
    classes, it is listed for every z. A rule has no listed errors, or rules that apply
    to the same rows could make a class of those rows.
    """
    table, annotator, label, names = annotations
    k, n_annotators, counts = n_classes, len(names), table.T @ weight
    has_evidence = np.zeros((len(label), k), bool)
    if n_annotators > 1:  # one alone has the shared matrix for its own
        rows, _, named = annotations.answers()
        rows = np.append(rows, np.indices(guesses.shape)[1])
        entries = weight[rows], (rows, np.append(named, guesses))
        together = table.T @ sparse.csr_array(entries, (len(weight), k))
        has_evidence[together.nonzero()] = True
        has_evidence[counts >= k] = True
        has_evidence[annotations.rules(weight)[annotator]] = False
        has_evidence[np.arange(len(label)), label] = False
    (used,), (wrong, true) = np.nonzero(counts), np.nonzero(has_evidence)

    right = np.divmod(np.arange(n_annotators * k), k)
    errors = annotator[wrong], label[wrong], true
    a, j, z = map(np.append, (*right, right[1]), errors, strict=False)
    seen = np.append((annotator * k + label)[used], np.arange(len(right[0]), len(a)))
    in_outcomes = np.append(used, wrong) * k + z[seen]
    return Cells(a * k + j, j * k + z, a * k + z, seen, in_outcomes)


class Margins(NamedTuple):
    """A table's sums over the classes and over the annotators, and its listed cells."""

    by_label: NDArray  # [a, j]
    shared: NDArray  # [j, z]
    listed: NDArray


class CellTable(NamedTuple):
    """A table of all the cells."""

    cells: Cells
    by_label: NDArray
    shared: NDArray
    by_class: NDArray
    listed: NDArray  # the values of the listed cells
    excess: NDArray  # the share of each of those that lies beyond the product

    @classmethod
    def from_factors(
        cls, cells: Cells, by_label: NDArray, shared: NDArray, own: NDArray
    ) -> CellTable:
        """Return the table without a factor by class. `own` are the listed cells'."""
        listed = by_label.take(cells.in_by_label) * shared.take(cells.in_shared) * own
        return cls(cells, by_label, shared, np.ones_like(by_label), listed, 1 - 1 / own)

    def times_by_label(self, factors: NDArray) -> CellTable:
        """Return the table with further factors [a, j]."""
        listed = self.listed * factors.take(self.cells.in_by_label)
        return self._replace(by_label=self.by_label * factors, listed=listed)

    def times_by_class(self, factors: NDArray) -> CellTable:
        """Return the table with further factors [a, z]."""
        listed = self.listed * factors.take(self.cells.in_by_class)
        return self._replace(by_class=self.by_class * factors, listed=listed)

    def over_labels(self) -> NDArray:
        """Return the sums as [a, z]."""
        sums = self.by_class * (self.by_label @ self.shared)
        return add_at(sums, self.cells.in_by_class, self.listed * self.excess)

    def over_classes(self) -> NDArray:
        """Return the sums as [a, j]."""
        sums = self.by_label * (self.by_class @ self.shared.T)
        return add_at(sums, self.cells.in_by_label, self.listed * self.excess)

    def margins(self) -> Margins:
        """Return the sums that derivatives by the parameters are made of."""
        sums = self.shared * (self.by_label.T @ self.by_class)
        sums = add_at(sums, self.cells.in_shared, self.listed * self.excess)
        return Margins(self.over_classes(), sums, self.listed)


def add_at(table: NDArray, places: NDArray, values: NDArray) -> NDArray:
    """Return a table with values added at places in its flattened form."""
    return table + np.bincount(places, values, table.size).reshape(table.shape)
