"""From answers and predictors to each row's true class: the noise model, calibrated."""

from .consensus import with_first_consensus
from .posterior import undo_swapped_classes, unreviewed_posteriors
