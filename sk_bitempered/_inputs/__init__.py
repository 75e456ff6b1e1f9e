"""Checks of what users bring: features, labels, weights and parameters."""
