"""From the judges' evidence to a belief about each row's true class."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from .evidence import Evidence, Labelled
from .noise import NoiseModel, fit_noise, label_table
from .suspicion import rigid_judges, with_every_judge, with_hard_rows

_MOST_FITTED_ENTRIES = 2_000_000  # classes × rows; a few numbers need no more
# The gain in log-likelihood at which noise is as credible as overlap alone.
_CREDIBLE_GAIN = 1.5
_LEAST_NOISE = 0.01  # labels drawn by the class frequencies: no data rule that out
# A smaller gain of the judges over the class frequencies could be chance.
_CHANCE_GAIN, _FEWEST_TESTED_ROWS = 5.0, 20
_MOST_SHRINKINGS = 30


class Panel(NamedTuple):
    """The judges by name. The first is the search, or the user's own."""

    judges: dict[str, Evidence]
    is_wide: bool = False

    def scores(self, rows: NDArray | slice) -> list[NDArray]:
        """Return each judge's scores for some rows."""
        return [judge.scores[:, rows] for judge in self.judges.values()]


class Beliefs(NamedTuple):
    """Noise models: of what X reveals, and with the noise on hard rows added."""

    revealed: NoiseModel
    suspected: NoiseModel


def form_beliefs(panel: Panel, labelled: Labelled) -> Beliefs:
    """Fit the noise models."""
    k = len(labelled.frequencies)
    rows = np.flatnonzero(labelled.weight)
    if len(rows) * k > _MOST_FITTED_ENTRIES:
        size = max(_MOST_FITTED_ENTRIES // k, min(5 * k, len(rows)))
        rows = np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
    labelled, frequencies = labelled.take(rows), labelled.frequencies
    scores = panel.scores(rows)
    judges = {
        name: judge._replace(scores=of_judge)
        for (name, judge), of_judge in zip(panel.judges.items(), scores, strict=True)
    }
    rigid = list(rigid_judges(judges).values())
    noisy, clean = fit_noise(rigid, labelled), fit_noise(rigid, labelled, np.eye(k))
    credence = expit(noisy.merit - clean.merit - _CREDIBLE_GAIN)
    matrix = credence * noisy.model.matrix + (1 - credence) * np.eye(k)
    floor = (1 - _LEAST_NOISE) * np.eye(k) + _LEAST_NOISE * frequencies
    revealed, merit = fit_noise(list(judges.values()), labelled, matrix @ floor)

    by_chance = labelled.weight @ np.log(frequencies).take(labelled.y)
    is_testable = labelled.weight.sum() >= _FEWEST_TESTED_ROWS
    if is_testable and merit - by_chance < _CHANCE_GAIN:
        warnings.warn(
            "No judge predicts the labels better than the class frequencies do, so "
            "wrong labels cannot be found. Check that X bears on y, and that their "
            "rows match.",
            stacklevel=2,
        )
        blind = NoiseModel(0 * revealed.weights, np.log(frequencies), floor)
        return Beliefs(blind, blind)
    revealed = _without_takeovers(revealed, scores, labelled)
    spread = with_every_judge(revealed, judges, labelled, noisy.model, credence)
    spread = _without_takeovers(spread, scores, labelled)
    return Beliefs(revealed, with_hard_rows(spread, judges, labelled, panel.is_wide))


def _without_takeovers(
    model: NoiseModel, scores: list[NDArray], labelled: Labelled
) -> NoiseModel:
    """Shrink each class that holds more of another label than of its own.

    The bound on T does not prevent that, since a sharp model can overrule T. A class
    is left alone if trusted rows show where it lies, or its labels are too few to tell.
    """
    table = label_table(labelled)
    is_free = np.bincount(labelled.y, labelled.trusted, table.shape[1]) == 0
    is_free &= table.sum(axis=0) >= _FEWEST_TESTED_ROWS
    for _ in range(_MOST_SHRINKINGS):
        counts = model.posterior(scores, labelled) @ table + 1
        lead = is_free * np.log(counts.max(axis=1) / np.diag(counts))
        if lead.max() < 0.02:
            break
        model = model._replace(biases=model.biases - 2 * lead)
    return model
