"""The strength of the penalty, where `C` is left to the data."""

from .effective_rows import effective_rows
from .evidence import choose_penalty

__all__ = ["choose_penalty", "effective_rows"]
