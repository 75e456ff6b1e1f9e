"""Which classes are mistaken for which."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..audit import LabelIssues
from ._common import axes_or_new, fitted_attribute, heat_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class NoiseMatrixDisplay:
    """A heat map of how often each true class gets each label.

    The colours span the wrong labels alone, so that these stand out.

    Parameters
    ----------
    noise_matrix : array-like of shape (n_classes, n_classes)
        A row for each true class, and a column for each given label.
    display_labels : array-like of shape (n_classes,), default=None
        The classes' names. None numbers them.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes with the heat map.
    figure_ : matplotlib Figure
        Their figure.
    im_ : matplotlib AxesImage
        The matrix.

    Examples
    --------
    >>> from sk_bitempered.plot import NoiseMatrixDisplay
    >>> matrix = [[0.9, 0.1], [0.3, 0.7]]
    >>> display = NoiseMatrixDisplay(matrix, display_labels=["cat", "dog"]).plot()
    >>> display.ax_.get_ylabel()
    'true class (estimated)'
    """

    def __init__(
        self, noise_matrix: ArrayLike, *, display_labels: ArrayLike | None = None
    ) -> None:
        self.noise_matrix = noise_matrix
        self.display_labels = display_labels

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        annotator: Any = None,
        ax: Axes | None = None,
        cmap: str = "Purples",
    ) -> Self:
        """Draw the noise that a fitted classifier estimated.

        Parameters
        ----------
        estimator : estimator
            A fitted `NoiseCorrectedClassifier`, or a pipeline that ends in one.
        annotator : str or int, default=None
            The name of one annotator, to draw its confusion matrix. None draws that of
            the audited labels.
        ax, cmap
            As for :meth:`plot`.

        Returns
        -------
        NoiseMatrixDisplay
            The display, drawn.
        """
        issues = fitted_attribute(estimator, "label_issues_")
        return cls.from_issues(issues, annotator=annotator, ax=ax, cmap=cmap)

    @classmethod
    def from_issues(
        cls,
        issues: LabelIssues,
        *,
        annotator: Any = None,
        ax: Axes | None = None,
        cmap: str = "Purples",
    ) -> Self:
        """Draw the noise that an audit estimated.

        Parameters
        ----------
        issues : LabelIssues
            The result of `find_label_issues`.
        annotator : str or int, default=None
            The name of one annotator, to draw its confusion matrix. None draws that of
            the audited labels.
        ax, cmap
            As for :meth:`plot`.

        Returns
        -------
        NoiseMatrixDisplay
            The display, drawn.
        """
        matrix = issues.noise_matrix
        if annotator is not None:
            matrix = issues.annotator_matrix(annotator)
        display = cls(matrix, display_labels=issues.classes)
        return display.plot(ax, cmap=cmap)

    def plot(self, ax: Axes | None = None, *, cmap: str = "Purples") -> Self:
        """Draw the heat map.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        cmap : str, default="Purples"
            The colour map.

        Returns
        -------
        NoiseMatrixDisplay
            This display.
        """
        matrix = np.asarray(self.noise_matrix, float)
        labels = (
            range(len(matrix)) if self.display_labels is None else self.display_labels
        )
        names = [str(label) for label in np.ravel(labels)]
        if matrix.shape != (len(names), len(names)):
            raise ValueError(
                f"noise_matrix has shape {matrix.shape}, but there are {len(names)} "
                "classes."
            )
        brightest = matrix[~np.eye(len(matrix), dtype=bool)].max(initial=0.05)
        self.ax_ = ax = axes_or_new(ax)
        self.figure_ = ax.figure
        self.im_ = heat_map(
            ax,
            matrix,
            names,
            names,
            ".2f",
            cmap=cmap,
            vmin=0,
            vmax=min(1.5 * brightest, 1),
        )
        ax.set(xlabel="given label", ylabel="true class (estimated)")
        self.figure_.colorbar(self.im_, ax=ax, label="share of the class", extend="max")
        return self
