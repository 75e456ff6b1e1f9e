"""Accuracy decides where it differs beyond chance; else the probabilities do."""

import numpy as np
import pytest

from sk_bitempered._selection import PathStep
from sk_bitempered._selection.cross_fit import FoldFits
from sk_bitempered._solver import DEFAULT_LOSS, Settings
from sk_bitempered.search._choice import Candidate, Scores, choose


def candidate(n_hits, brier):
    hits = np.arange(1000) < n_hits
    scores = Scores(np.array([hits.mean()]), hits, brier)
    fits = FoldFits(Settings(DEFAULT_LOSS, 1.0, 0.0, 1e-4, 100), [])
    return Candidate(PathStep(fits, 0.0, 1.0, None), scores, 0, 0)


# A lead of n rows, with no row lost, has a standard error of √(n + 1).
@pytest.mark.parametrize(("lead", "winner"), [(4, 0), (5, 1)])
def test_a_lead_of_two_standard_errors_beats_better_probabilities(lead, winner):
    candidates = [candidate(800, brier=0.1), candidate(800 + lead, brier=0.2)]
    assert choose(candidates, np.ones(1000)) == winner
