"""What the Displays share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from .._extras import needs_extra
from .._validation import last_step

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.image import AxesImage

_MOST_WRITTEN_CELLS = 150


def axes_or_new(ax: Axes | None) -> Axes:
    """Return the user's axes, or those of a new figure."""
    with needs_extra("plot"):
        import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1] if ax is None else ax


def fitted_attribute(estimator: Any, name: str) -> Any:
    """Return an attribute of a fitted estimator, or say why there is none."""
    estimator = last_step(estimator).estimator
    check_is_fitted(estimator)
    if not hasattr(estimator, name):
        raise TypeError(f"This picture needs {name}, which {estimator!r} has not.")
    return getattr(estimator, name)


def heat_map(
    ax: Axes,
    values: NDArray,
    rows: Sequence[str],
    columns: Sequence[str],
    style: str,
    **image_options: Any,
) -> AxesImage:
    """Draw a table in colour, with its values in the format `style` if they fit."""
    image = ax.imshow(values, aspect="auto", **image_options)
    is_crowded = max(map(len, columns)) * len(columns) > 48
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    # Names come from users, so dollar signs in them are not formulas.
    ax.set_xticks(range(len(columns)), columns, parse_math=False)
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    for label in ax.get_xticklabels() if is_crowded else ():
        label.set(**slant)
    if values.size <= _MOST_WRITTEN_CELLS:
        lightness = image.to_rgba(values)[..., :3] @ [0.3, 0.59, 0.11]
        for row, column in np.argwhere(np.isfinite(values)).tolist():
            ax.text(
                column,
                row,
                format(values[row, column], style),
                color="black" if lightness[row, column] > 0.5 else "white",
                ha="center",
                va="center",
                fontsize="small",
            )
    return image
