"""The scikit-learn face: one estimator a file, and what they share."""
