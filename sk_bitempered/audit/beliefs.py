"""From the judges' evidence to a belief about each row's true class."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from .evidence import Evidence, Labelled
from .noise import NoiseModel, fit_noise, label_table

_MOST_FITTED_ENTRIES = 2_000_000  # classes × rows; a few numbers need no more
# The gain in log-likelihood at which noise is as credible as overlap alone.
_CREDIBLE_GAIN = 1.5
_LEAST_NOISE = 0.01  # labels drawn by the class frequencies: no data rule that out
# A smaller gain of the judges over the class frequencies could be chance.
_CHANCE_GAIN, _FEWEST_TESTED_ROWS = 5.0, 20
_MOST_SHRINKINGS = 30

# People and rules err on the rows that are hard for the judges too, and no fit can tell
# that from overlap. So where the judges know a class well, a row of another class near
# its boundary is taken to get its label this often, beside one of its own. Embeddings
# and text are made to separate their classes, so there disagreement means more.
_HARD_ROWS, _HARD_ROWS_IF_WIDE = 0.3, 1.2
_KNOWN_WELL, _KNOWN_WELL_IF_WIDE = (0.2, 0.6), (0.05, 0.3)  # from not at all to fully
_PLAIN_NOISE, _PLAIN_RELIEF = (0.03, 0.15), 0.7  # noise in plain sight explains most
# A judge suits the data while its errors exceed the best judge's by little.
_EXCESS_ERRORS = 0.3, 0.7
_RARITY = 1.4  # above 1, so that a rare class is flagged less than its overlap suggests
_LEAN = 0.7  # how far the belief moves to the class means, on wide data that they suit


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
    # Neighbours reproduce class-to-class noise as if it were the truth. So they have a
    # say in the matrix only where the other judges plainly do not suit the data.
    rigid = [judge for name, judge in judges.items() if name != "neighbours"]
    if min(_excess_errors(judge, judges) for judge in rigid) > _EXCESS_ERRORS[0]:
        rigid = list(judges.values())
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
    return Beliefs(revealed, _with_hard_rows(revealed, judges, labelled, panel.is_wide))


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


def _with_hard_rows(
    revealed: NoiseModel, judges: dict[str, Evidence], labelled: Labelled, is_wide: bool
) -> NoiseModel:
    weights, biases, matrix = revealed
    _, weight, _, frequencies = labelled
    true_class = revealed.true_class([judge.scores for judge in judges.values()])
    posterior = revealed.joint(true_class, labelled)
    posterior *= weight / posterior.sum(axis=0)
    sizes = posterior.sum(axis=1) + 1e-300
    shares = np.minimum(sizes / weight.sum(), 1 - 1e-12)
    known = (np.vecdot(true_class, posterior) / sizes - shares) / (1 - shares)

    relief = _PLAIN_RELIEF * _ramp(1 - frequencies @ np.diag(matrix), _PLAIN_NOISE)
    odds = _HARD_ROWS * _ramp(known, _KNOWN_WELL) * (1 - relief)
    if is_wide:
        means = judges["class means"]
        suits = 1 - _ramp(_excess_errors(means, judges), _EXCESS_ERRORS)
        # Among many classes the doubt is spread thin, and says less against a label.
        if_wide = suits * _HARD_ROWS_IF_WIDE * (2 / len(matrix)) ** 0.25
        odds = np.maximum(odds, if_wide * _ramp(known, _KNOWN_WELL_IF_WIDE))
        alone = fit_noise(
            [means], labelled, 0.9 * np.eye(len(matrix)) + 0.1 / len(matrix)
        ).model
        only_means = (
            np.array([name == "class means" for name in judges]) * alone.weights
        )
        weights = weights + suits * _LEAN * (only_means - weights)
        biases = biases + suits * _LEAN * (alone.biases - biases)
    # A common class does not spill into a rare one as readily as the other way round.
    sizes = np.minimum(frequencies / frequencies[:, None], 1)
    spill = np.diag(matrix) * odds * sizes**_RARITY
    return NoiseModel(weights, biases, np.maximum(matrix, spill))


def _excess_errors(judge: Evidence, judges: dict[str, Evidence]) -> float:
    """Return the share of a judge's errors that the best one does not make."""
    best = max(other.accuracy for other in judges.values())
    return (best - judge.accuracy) / (1.01 - judge.accuracy)


def _ramp(x: float | NDArray, ends: tuple[float, float]) -> Any:
    return np.interp(x, ends, (0.0, 1.0))
