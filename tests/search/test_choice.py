"""Accuracy decides where it differs beyond chance; else the probabilities do."""

import numpy as np
import pytest

from sk_bitempered._selection import Rung
from sk_bitempered._selection.cross_fit import FoldFits
from sk_bitempered._solver import DEFAULT_LOSS, Settings
from sk_bitempered.search._choice import Candidate, Scores, choose


def candidate(n_hits, brier, noisy_likelihood=0.0):
    hits = np.arange(1000) < n_hits
    scores = Scores(np.array([hits.mean()]), hits, brier, 0.0, noisy_likelihood)
    fits = FoldFits(Settings(DEFAULT_LOSS, 1.0, 0.0, 1e-4, 100), [])
    return Candidate(Rung(fits, 0.0, 1.0, None), scores, 0, 0)


@pytest.mark.parametrize(("lead", "winner"), [(2, 0), (30, 1)])
def test_only_a_clear_lead_in_accuracy_beats_better_probabilities(lead, winner):
    candidates = [candidate(800, brier=0.1), candidate(800 + lead, brier=0.2)]
    assert choose(candidates, np.ones(1000)) == winner


@pytest.mark.parametrize(("gain", "winner"), [(0, 0), (10, 1)])
def test_under_plain_noise_a_smaller_lead_in_accuracy_is_enough(gain, winner):
    candidates = [candidate(800, 0.1), candidate(803, 0.2, noisy_likelihood=gain)]
    assert choose(candidates, np.ones(1000)) == winner
