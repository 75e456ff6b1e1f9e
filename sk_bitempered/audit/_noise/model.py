"""The model of how rows get their labels.

The true class z of a row is never seen. Out-of-fold predictors give it scores s, and
each annotator a labels it by a transition matrix of its own (Dawid and Skene, 1979):

    P(z | x)          = softmax_z(Σ_m w_m s_m[z] + b[z])
    P(a says j | z)   = T_a[z, j] = softmax_j(η_a[z, j])
    η_a[z, j]         = (ability + ability_a) [z = j] + label_bias[j] + label_bias_a[j]
                        + confusion[z, j] + confusion_a[z, j]
    P(answers | x)    = Σ_z P(z | x) Π_a T_a[z, answer of a] ^ ω_a

The w are the ensemble weights, and ω_a is below 1 for an annotator who copies others.
With one label a row there are no terms in a. A rule, which only ever names one class,
has the outcomes "fires" and "is silent" in place of the labels.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._labels import Annotations


class NoiseModel(NamedTuple):
    """The ensemble's weights and biases, and ω log T for the outcomes that occur."""

    weights: NDArray
    biases: NDArray
    log_transitions: NDArray  # (outcomes, classes); for a rule, less its silence
    log_silence: NDArray  # (classes,): of all the rules together

    def prior_logits(self, scores: NDArray) -> NDArray:
        """Return log P(z | x) up to a constant, as (classes, rows)."""
        logits = np.tensordot(self.weights.astype(scores.dtype), scores, 1)
        logits += self.biases[:, None].astype(scores.dtype)
        return logits

    def log_likelihood(self, annotations: Annotations, dtype: np.dtype) -> NDArray:
        """Return log P(answers | z), as (classes, rows)."""
        if (annotations.counts() == 1).all():  # a look-up takes a third of the time
            table = np.add(self.log_transitions, self.log_silence).T.astype(dtype, "C")
            return table.take(annotations.table.indices, axis=1)
        sums = annotations.table @ self.log_transitions.astype(dtype, copy=False)
        return np.add(sums.T, self.log_silence[:, None].astype(dtype), order="C")

    def joint_logits(self, scores: NDArray, annotations: Annotations) -> NDArray:
        """Return log P(z | x, answers) up to a constant, as (classes, rows)."""
        logits = self.log_likelihood(annotations, scores.dtype)
        logits += self.prior_logits(scores)
        return logits
