"""From out-of-fold probabilities to a verdict on each label."""
