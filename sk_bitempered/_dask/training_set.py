"""Training data in Dask collections, checked and counted by reductions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from .._rows import Block, Shape, Subset, class_totals
from .._validation import (
    Tally,
    check_classes,
    check_sample_weight,
    column_names,
    encode,
    find_classes,
    is_dask,
    read_labels,
    select,
    tally,
    unnamed_classes,
)
from .alignment import as_at_first, changed_error, fingerprint, hashes
from .blocks import (
    check_columns,
    check_feature_block,
    has_cluster,
    is_dask_frame,
    keep,
    recut,
    sum_on_workers,
)
from .pairing import check_pairing, digest_index, has_index
from .pruning import pruned_blocks
from .rows import DaskRows
from .shuffles import with_fixed_summaries


class DaskSet:
    """X as a Dask collection, with its labels and weights.

    Each of `blocks` has its X, y and weights from one evaluation of their graph.
    """

    def __init__(
        self, estimator: Any, X: Any, y: Any, sample_weight: Any, reset: bool = True
    ) -> None:
        check_columns(estimator, X, reset=reset)
        given = {"X": X, "y": y}
        if is_dask(sample_weight) or np.ndim(sample_weight):
            given["sample_weight"] = sample_weight
        checked, digests = keep(*_read(given))
        features, labels = checked["X"], checked["y"]
        weights = checked.get("sample_weight", [])
        facts, label_facts, weight_lengths, digests = dask.compute(
            [delayed(_describe)(block) for block in features],
            [delayed(_describe_labels)(block) for block in labels],
            [delayed(len)(block) for block in weights],
            digests,
        )
        for name in list(given)[1:]:
            check_pairing(X, given[name], name, digests.get("X"), digests.get(name))
        lengths, sizes, dtypes = zip(*facts, strict=True)
        if not any(lengths):
            raise ValueError("X has no rows.")
        self._entries_per_row = sum(sizes) / sum(lengths)
        self.n_features, self.dtype = estimator.n_features_in_, np.result_type(*dtypes)
        label_lengths, widths, found = zip(*label_facts, strict=True)
        if not widths[0]:
            self.classes = find_classes(np.concatenate(found))
        elif is_dask_frame(y):
            self.classes = find_classes(np.fromiter(y.columns, object))
        elif (names := None if is_dask(y) else column_names(y)) is not None:
            self.classes = find_classes(names)
        else:
            self.classes = unnamed_classes(
                widths[0], None if reset else estimator.classes_
            )

        filled = [length for length in lengths if length]
        labels = recut(labels, list(label_lengths), filled, "y")
        if weights:
            weights = recut(weights, weight_lengths, filled, "sample_weight")
        else:
            weights = [delayed(check_sample_weight)(sample_weight, n) for n in filled]
        features = [block for block, n in zip(features, lengths, strict=True) if n]
        join = delayed(partial(_join, self.classes), pure=False)
        self.blocks = self._hold(
            list(map(join, features, labels, weights, strict=False))
        )

    def tally(self) -> Tally:
        """Count the rows and weights of each class."""
        count = delayed(partial(_tally, len(self.classes)), pure=False)
        counts, totals, sizes = sum_on_workers(list(map(count, self.blocks)))
        check_classes(self.classes, sizes)
        return Tally(counts, totals)

    def rows(self, factors: NDArray, counts: NDArray) -> tuple[DaskRows, None]:
        """Return the rows that `select` picks, with all their columns."""
        subsets = [delayed(_select)(block, factors) for block in self.blocks]
        shape = Shape(counts, self.n_features, self._entries_per_row)
        return DaskRows(self.blocks, subsets, shape), None

    @staticmethod
    def _hold(blocks: list[Delayed]) -> list[Delayed]:
        """Return blocks that are, on every pass, what they are on this one."""
        # A cluster remakes only a block that it loses: too seldom to pay for hashes.
        describe = delayed(partial(_as_first_seen, not has_cluster()), pure=False)
        blocks = keep(blocks)[0] if has_cluster() else with_fixed_summaries(blocks)
        firsts = dask.compute(*map(describe, blocks))
        pairs = zip(blocks, firsts, strict=True)
        return keep([delayed(as_at_first)(block, *first) for block, first in pairs])[0]


def _read(given: dict[str, Any]) -> tuple[dict[str, list], dict[str, Any]]:
    """Return the checked blocks of each argument, and the digests of their indexes.

    An argument that is not on Dask is one block, and is checked at once.
    """
    checks: dict[str, Callable[[Any], Any]] = {
        "X": check_feature_block,
        "y": _check_label_block,
        "sample_weight": _check_weight_block,
    }
    blocks = pruned_blocks({name: v for name, v in given.items() if is_dask(v)})
    checked, digests = {}, {}
    for name, values in given.items():
        if name in blocks:
            checked[name] = list(map(delayed(checks[name]), blocks[name]))
        else:
            checked[name] = [checks[name](values)]
        if has_index(given["X"]) and has_index(values):
            digests[name] = digest_index(values, blocks.get(name))
    return checked, digests


def _describe(X: Any) -> tuple[int, int, np.dtype]:
    return X.shape[0], X.size, X.dtype


def _describe_labels(y: NDArray) -> tuple[int, int, NDArray | None]:
    """Return the rows; and the columns of probabilities, or else the classes."""
    return (len(y), 0, find_classes(y)) if y.ndim == 1 else (len(y), y.shape[1], None)


def _check_label_block(y: Any) -> NDArray:
    return read_labels(y)[0]


def _check_weight_block(weight: Any) -> Any:
    return check_sample_weight(weight, len(weight))


def _join(classes: NDArray, X: Any, y: NDArray, weight: NDArray | None) -> Block:
    if y.ndim == 1 and not set(find_classes(y).tolist()) <= set(classes.tolist()):
        raise changed_error()
    return Block(X, encode(y, classes), weight)


def _as_first_seen(with_hashes: bool, block: Block) -> tuple[int, NDArray]:
    if not (found := fingerprint(block)):
        raise changed_error()
    return found, hashes(block) if with_hashes else np.empty(0)


def _tally(n_classes: int, block: Block) -> tuple[NDArray, ...]:
    sizes = class_totals(block.y, None, n_classes)
    return *tally(block.y, block.weight, n_classes), sizes


def _select(block: Block, factors: NDArray) -> Subset:
    return select(block.y, block.weight, factors)
