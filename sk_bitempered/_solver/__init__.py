"""Minimise the training objective; NumPy and SciPy only."""
