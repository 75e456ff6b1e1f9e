"""Pictures, in the manner of scikit-learn's Displays. Drawing needs matplotlib."""

from ._margin import MarginDisplay
from ._noise_matrix import NoiseMatrixDisplay
from ._search import SearchDisplay

__all__ = ["MarginDisplay", "NoiseMatrixDisplay", "SearchDisplay"]
