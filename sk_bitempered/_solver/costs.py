"""What each form of preconditioner costs, estimated from the shape of the data alone.

Nothing is timed, so fits are repeatable. The figures are rough nanoseconds, and only
their ratios matter.
"""

from math import inf, prod

from .rows import Shape

# Up to this size no choice may depend on the row count or on sparsity, so that weights
# give the very result of repeated rows, and sparse X that of dense X.
SMALL_ROWS = 2_000
_SMALL_COLUMNS = 100

CHEAP = 4  # evaluations: always worth paying for a matrix
_WIDEST_MATRIX = 2_048
_MOST_MATRIX_ENTRIES = 30_000_000
_WIDEST_JOINT_MATRIX = 31
_DEAREST_JOINT_MATRIX = 6  # evaluations


def matrix_cost(shape: Shape, n_matrices: int) -> float:
    """Estimate what it costs to build and factor matrices, in evaluations."""
    d, stored = shape.n_features, shape.entries_per_row
    if d > _WIDEST_MATRIX or n_matrices * d * d > _MOST_MATRIX_ENTRIES:
        return inf
    per_row = d * d / 64 + d / 2 if _is_dense(shape) else 4 * stored**2 + 20 * stored
    # A row has curvature for only a few classes.
    building = _n_rows(shape) * min(n_matrices, 3) * per_row
    return (building + n_matrices * _factoring(d)) / _evaluation(shape)


def joint_matrix_pays(shape: Shape) -> bool:
    """Tell whether one matrix for all the classes is better than a matrix for each."""
    k, d = shape.n_classes, shape.n_features
    if k == 2 or d > _WIDEST_JOINT_MATRIX:
        return False
    per_row = k * (k - 1) / 2 * (4 + d * d / 64) + d * d / 2
    building = joint_share(shape) * _n_rows(shape) * per_row
    cost = (building + _factoring(k * (d + 1))) / _evaluation(shape)
    return cost < _DEAREST_JOINT_MATRIX


def joint_share(shape: Shape) -> float:
    """Return the share of the rows that is enough to build the joint matrix."""
    if shape.n_rows <= SMALL_ROWS:
        return 1.0
    return min(max(max(5 * prod(shape.of_parameters), 500) / shape.n_rows, 0.03), 1.0)


def _n_rows(shape: Shape) -> float:
    return max(shape.n_rows, SMALL_ROWS)


def _is_dense(shape: Shape) -> bool:
    is_small = shape.n_rows <= SMALL_ROWS and shape.n_features <= _SMALL_COLUMNS
    return is_small or shape.entries_per_row == shape.n_features


def _evaluation(shape: Shape) -> float:
    k, d = shape.n_classes, shape.n_features
    if _is_dense(shape):
        products = d * (0.15 + 0.06 * k)
    else:
        products = shape.entries_per_row * (2 + k)
    return _n_rows(shape) * (8 * k + products) + 60 * k * d + 100_000


def _factoring(size: int) -> float:
    return size**3 / 40 + 10 * size**2 + 30_000
