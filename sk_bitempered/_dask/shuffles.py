"""Refuse collections whose rows were put in order by different shuffles.

Dask does not say in which order a shuffle leaves the rows, and `.values` gives each
column of a frame a shuffle of its own. No look at the results can show that they match.
"""

from typing import Any

from dask.optimization import cull

from .._data import is_dask
from .blocks import row_blocks

# How the names begin of the tasks that hand out a shuffle's or a join's partitions.
_SHUFFLES = (
    "broadcastjoin",
    "diskshuffle",
    "hashjoinp2p",
    "p2pshuffle",
    "simpleshuffle",
    "taskshuffle",
)


def check_shuffles(X: Any, values: Any, name: str) -> None:
    """Check that `values` get their rows from the very shuffles that X does."""
    if _ordering_shuffles(values) != _ordering_shuffles(X):
        raise ValueError(
            f"X and {name} do not come out of the same shuffle (set_index, merge, "
            "sort_values or shuffle), so their rows may be in different orders. Pass "
            "columns of one Dask frame as they are, without .values, to_dask_array() "
            "or compute(); or persist() that frame first."
        )


def _ordering_shuffles(values: Any) -> set[str]:
    """Return the shuffles that rows pass through, and not those that feed a summary."""
    if not is_dask(values):
        return set()
    blocks = row_blocks(values)
    graph = dict(blocks[0].__dask_graph__())
    outputs = {
        key
        for key in graph
        if isinstance(key, tuple) and str(key[0]).startswith(_SHUFFLES)
    }
    if not outputs:
        return set()
    _, inputs = cull(graph, [block.key for block in blocks])
    computed = {key for key in inputs if set(inputs[key]) - {key}}
    # A persisted partition keeps its name, but merely points at its data.
    outputs = {key for key in outputs if computed.intersection(inputs.get(key, ()))}
    if len(blocks) > 1:  # a summary, such as nunique, is whole in every block
        outputs -= cull(graph, blocks[0].key)[0].keys()
    return {key[0] for key in outputs}
