"""Accuracy decides where it differs beyond chance; else the probabilities do."""

import numpy as np
import pytest

from sk_bitempered._solver import DEFAULT_LOSS, Settings
from sk_bitempered.search.choice import Candidate, choose
from sk_bitempered.search.scoring import Scores


def candidate(n_hits, brier, C=1.0, noisy_likelihood=0.0):
    hits = np.arange(1000) < n_hits
    scores = Scores(np.array([hits.mean()]), hits, brier, 0.0, noisy_likelihood)
    return Candidate(Settings(DEFAULT_LOSS, C, 0.0, 1e-4, 100), None, scores, 0, 0)


@pytest.mark.parametrize(("lead", "winner"), [(2, 0), (30, 1)])
def test_only_a_clear_lead_in_accuracy_beats_better_probabilities(lead, winner):
    candidates = [candidate(800, brier=0.1), candidate(800 + lead, brier=0.2)]
    assert choose(candidates, np.ones(1000)) == winner


@pytest.mark.parametrize(("brier", "winner"), [(0.1999, 0), (0.19, 1)])
def test_a_C_far_from_the_usual_one_must_gain_something(brier, winner):
    candidates = [candidate(800, 0.2), candidate(800, brier, C=9.0)]
    assert choose(candidates, np.ones(1000), usual_C=1.0) == winner
    assert choose(candidates, np.ones(1000)) == 1


@pytest.mark.parametrize(("gain", "winner"), [(0, 0), (10, 1)])
def test_under_plain_noise_a_smaller_lead_in_accuracy_is_enough(gain, winner):
    candidates = [candidate(800, 0.1), candidate(803, 0.2, noisy_likelihood=gain)]
    assert choose(candidates, np.ones(1000)) == winner
