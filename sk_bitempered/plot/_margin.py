"""Loss and probability against the margin."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from .._validation import last_step
from ..loss import bi_tempered_loss, tempered_sigmoid
from ._common import axes_or_new, fitted_attribute

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

Kind = Literal["loss", "probability"]


class MarginDisplay:
    """What temperatures do to a two-class row's loss, or to its probability.

    The margin is the row's score, signed so that it is negative on the wrong side of
    the boundary.

    Parameters
    ----------
    temperatures : sequence of (t1, t2)
        A curve is drawn for each pair.
    margins : array-like, default=None
        Where to evaluate the curves. None is from -8 to 8.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes with the curves.
    figure_ : matplotlib Figure
        Their figure.
    lines_ : list of matplotlib Line2D
        A line for each pair.

    Examples
    --------
    >>> from sk_bitempered.plot import MarginDisplay
    >>> display = MarginDisplay([(1, 1), (0.2, 1.2)]).plot(kind="probability")
    >>> [line.get_label() for line in display.lines_]
    ['logistic', 't1 = 0.2, t2 = 1.2']
    """

    def __init__(
        self,
        temperatures: Sequence[tuple[float, float]],
        *,
        margins: ArrayLike | None = None,
    ) -> None:
        self.temperatures = temperatures
        self.margins = margins

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, ax: Axes | None = None, kind: Kind = "loss"
    ) -> Self:
        """Draw the curve of a fitted classifier, beside that of logistic regression.

        Parameters
        ----------
        estimator : estimator
            Any of this package's classifiers, fitted, or a pipeline that ends in one.
        ax, kind
            As for :meth:`plot`.

        Returns
        -------
        MarginDisplay
            The display, drawn.
        """
        pair = fitted_attribute(estimator, "t1_"), last_step(estimator).estimator.t2_
        return cls(list(dict.fromkeys([(1, 1), pair]))).plot(ax, kind=kind)

    def plot(self, ax: Axes | None = None, *, kind: Kind = "loss") -> Self:
        """Draw the curves.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        kind : {"loss", "probability"}, default="loss"
            The row's loss, or the probability of its label, which `t2` alone sets.

        Returns
        -------
        MarginDisplay
            This display.
        """
        if kind not in ("loss", "probability"):
            raise ValueError(f"kind must be 'loss' or 'probability', got {kind!r}.")
        margins = (
            np.linspace(-8, 8, 321) if self.margins is None else np.ravel(self.margins)
        )
        self.ax_ = ax = axes_or_new(ax)
        self.figure_ = ax.figure
        self.lines_: list[Line2D] = []
        for t1, t2 in self.temperatures:
            if kind == "loss":
                curve = bi_tempered_loss(margins, np.ones(len(margins), int), t1, t2)
            else:
                curve = tempered_sigmoid(margins, t2)
            name = "logistic" if t1 == t2 == 1 else f"t1 = {t1:g}, t2 = {t2:g}"
            self.lines_ += ax.plot(margins, curve, label=name)
        ax.axvline(0, color="0.8", linewidth=1, zorder=0)
        ax.set_xlabel("margin (negative on the wrong side)")
        ax.set_ylabel("loss" if kind == "loss" else "probability of the label")
        ax.legend()
        return self
