"""A search's scores over temperatures and C."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._extras import needs_extra
from .._validation import last_step
from ._common import axes_or_new, fitted_attribute, heat_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SearchDisplay:
    """A heat map of cross-validated scores, with the best one framed.

    It sets pairs of temperatures against C, or t1 against t2 if C did not vary. Where
    other parameters were searched too, each cell shows its best score.

    Parameters
    ----------
    cv_results : dict
        The `cv_results_` of a search over any of `t1`, `t2` and `C`.
    best_index : int, default=None
        The candidate to frame. None is the first with the highest score.
    score_name : str, default="score"
        What the colour bar calls the scores.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes with the heat map.
    figure_ : matplotlib Figure
        Their figure.
    im_ : matplotlib AxesImage
        The scores.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sk_bitempered import BiTemperedClassifierCV
    >>> from sk_bitempered.plot import SearchDisplay
    >>> search = BiTemperedClassifierCV().fit(*load_iris(return_X_y=True))
    >>> SearchDisplay.from_estimator(search).ax_.get_xlabel()
    'C'
    """

    def __init__(
        self,
        cv_results: Mapping[str, Any],
        *,
        best_index: int | None = None,
        score_name: str = "score",
    ) -> None:
        self.cv_results = cv_results
        self.best_index = best_index
        self.score_name = score_name

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, ax: Axes | None = None, cmap: str = "viridis"
    ) -> Self:
        """Draw the scores of a fitted search.

        Parameters
        ----------
        estimator : estimator
            A fitted `BiTemperedClassifierCV`, `NoiseCorrectedClassifier` or
            `GridSearchCV`, or a pipeline that ends in one.
        ax, cmap
            As for :meth:`plot`.

        Returns
        -------
        SearchDisplay
            The display, drawn.
        """
        results = fitted_attribute(estimator, "cv_results_")
        search = last_step(estimator).estimator
        scoring = search.scoring or "accuracy"
        return cls(
            results,
            best_index=getattr(search, "best_index_", None),
            score_name=scoring if isinstance(scoring, str) else "score",
        ).plot(ax, cmap=cmap)

    def plot(self, ax: Axes | None = None, *, cmap: str = "viridis") -> Self:
        """Draw the heat map.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        cmap : str, default="viridis"
            The colour map.

        Returns
        -------
        SearchDisplay
            This display.
        """
        with needs_extra("plot"):
            from matplotlib.patches import Rectangle

        if "mean_test_score" not in self.cv_results:
            raise ValueError("The search must have a single score, mean_test_score.")
        scores = np.asarray(self.cv_results["mean_test_score"])
        searched = self._searched()
        names = list(searched)
        if len(names) == 3 and np.ptp(np.nan_to_num(searched["C"])) == 0:
            names.remove("C")
        row_labels, rows = _positions([searched[n] for n in names[:-1]], len(scores))
        column_labels, columns = _positions([searched[names[-1]]], len(scores))
        table = np.full((len(row_labels), len(column_labels)), np.nan)
        np.fmax.at(table, (rows, columns), scores)

        self.ax_ = ax = axes_or_new(ax)
        self.figure_ = ax.figure
        self.im_ = heat_map(ax, table, row_labels, column_labels, ".3f", cmap=cmap)
        ax.set(xlabel=names[-1], ylabel=", ".join(names[:-1]))
        bar = self.figure_.colorbar(self.im_, ax=ax)
        bar.set_label(f"cross-validated {self.score_name}", parse_math=False)
        best = np.nanargmax(scores) if self.best_index is None else self.best_index
        corner = columns[best] - 0.5, rows[best] - 0.5
        ax.add_patch(
            Rectangle(
                corner, 1, 1, fill=False, ec="red", lw=2.5, clip_on=False, zorder=3
            )
        )
        return self

    def _searched(self) -> dict[str, list[float]]:
        """Return each candidate's t1, t2 and C, without the names of pipeline steps."""
        candidates = [
            {name.rpartition("__")[2]: value for name, value in params.items()}
            for params in self.cv_results["params"]
        ]
        searched = {
            name: [candidate[name] for candidate in candidates]
            for name in ("t1", "t2", "C")
            if all(name in candidate for candidate in candidates)
        }
        if not searched:
            raise ValueError("The search sets none of t1, t2 and C in every candidate.")
        return searched


def _positions(
    parameters: list[list[float]], n_candidates: int
) -> tuple[list[str], list[int]]:
    """Return the labels along one axis, and each candidate's place on it."""
    keys = list(zip(*parameters, strict=True)) or [()] * n_candidates
    in_order = sorted(set(keys), key=lambda key: key[::-1])
    labels = [", ".join(f"{value:.3g}" for value in key) for key in in_order]
    return labels, [in_order.index(key) for key in keys]
