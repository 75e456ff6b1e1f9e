"""Find the shuffles that are still to be run before some blocks exist.

Dask has no public way to ask, so this goes by the names of tasks. It cannot see a
shuffle that has already run: `pairing` looks at the data for that.
"""

from collections import Counter
from collections.abc import Hashable
from typing import Any
from uuid import uuid4

import dask
from dask.core import quote
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.optimization import cull

# How the names begin of the tasks that hand out a shuffle's or a join's partitions.
_SHUFFLES = (
    "broadcastjoin",
    "diskshuffle",
    "hashjoinp2p",
    "p2pshuffle",
    "simpleshuffle",
    "taskshuffle",
)


def pending_shuffles(blocks: list[Delayed]) -> set[Hashable]:
    """Return the shuffles that will give these blocks the order of their rows."""
    graph = _graph(blocks)
    if not any(map(_is_shuffle, graph)):
        return set()
    inputs, summaries = _inputs(graph, blocks)
    to_visit = [block.key for block in blocks]
    found, seen = set(), set(to_visit)
    while to_visit:
        key = to_visit.pop()
        # A persisted partition keeps its name, but merely points at its data.
        if _is_shuffle(key) and any(inputs.get(read) for read in inputs[key]):
            found.add(_step(key))
        else:
            sources = inputs[key] - summaries[key] - seen
            seen |= sources
            to_visit.extend(sources)
    return found


def with_fixed_summaries(blocks: list[Delayed]) -> list[Delayed]:
    """Compute summaries of shuffled rows now, so that every pass sees the same ones.

    Added up in another order, a mean rounds otherwise, and all of X - X.mean() changes.
    """
    graph = _graph(blocks)
    if not any(map(_is_shuffle, graph)):
        return blocks
    if len(blocks) == 1:  # its summaries cannot be told apart, but it fits in memory
        return list(dask.persist(*blocks))
    inputs, summaries = _inputs(graph, blocks)
    sizes = Counter(map(_step, inputs))
    # Only what is one partition, so that it fits in memory, and is made from data.
    keys = [
        k
        for k in set().union(*summaries.values())
        if sizes[_step(k)] == 1 and inputs[k]
    ]
    values = dask.compute(*_as_delayed(keys, graph))
    fixed = graph | dict(zip(keys, map(quote, values), strict=True))
    return _as_delayed([block.key for block in blocks], fixed)


def _as_delayed(keys: list, graph: dict) -> list[Delayed]:
    layer = f"tasks-{uuid4().hex}"
    shared = HighLevelGraph.from_collections(layer, graph)
    return [Delayed(key, shared, layer=layer) for key in keys]


def _graph(blocks: list[Delayed]) -> dict[Any, Any]:
    return dict(HighLevelGraph.merge(*(block.dask for block in blocks)))


def _inputs(
    graph: dict, blocks: list[Delayed]
) -> tuple[dict[Any, set], dict[Any, set]]:
    """Return the inputs of each task that the blocks need, and the summaries in them.

    A summary, as in X - X.mean(), is shared by tasks that also have rows of their own.
    """
    _, needed = cull(graph, [block.key for block in blocks])
    inputs = {key: set(keys) - {key} for key, keys in needed.items()}
    readers = Counter((_step(key), read) for key in inputs for read in inputs[key])
    summaries = {}
    for key, reads in inputs.items():
        shared = {read for read in reads if readers[_step(key), read] > 1}
        summaries[key] = shared if shared < reads else set()
    return inputs, summaries


def _step(key: Hashable) -> Hashable:
    """Return the name that the tasks of one operation share."""
    return key[0] if isinstance(key, tuple) else key


def _is_shuffle(key: Hashable) -> bool:
    return isinstance(key, tuple) and str(key[0]).startswith(_SHUFFLES)
