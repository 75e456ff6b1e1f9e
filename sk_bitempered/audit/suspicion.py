"""Allow for the noise that no fit to the given labels can reveal.

Such a fit favours the judge that best imitates the labels, their errors included, and
takes errors on hard rows for overlap.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .evidence import Evidence, Labelled
from .noise import NoiseModel, fit_noise

Judges = dict[str, Evidence]

# The belief moves this far to the rigid judges' own, as their noise becomes credible.
_RIGID_LEAN, _CREDIBLE = 0.4, (0.15, 0.5)
_LEAST_SAY = {"search": 0.3, "neighbours": 0.15}  # of the judges' weights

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
_MEANS_LEAN = 0.7  # how far it moves to the class means, on wide data that they suit


def rigid_judges(judges: Judges) -> Judges:
    """Leave out the neighbours, unless the others plainly do not suit the data.

    Neighbours reproduce class-to-class noise as if it were the truth.
    """
    rigid = {name: judge for name, judge in judges.items() if name != "neighbours"}
    excess = min(_excess_errors(judge, judges) for judge in rigid.values())
    return judges if excess > _EXCESS_ERRORS[0] else rigid


def with_every_judge(
    model: NoiseModel,
    judges: Judges,
    labelled: Labelled,
    of_rigid: NoiseModel,
    credence: float,
) -> NoiseModel:
    """Spread the weights over the judges that have skill, and suit the data."""
    names, share = list(rigid_judges(judges)), _RIGID_LEAN * _ramp(credence, _CREDIBLE)
    model = _toward(model, judges, of_rigid, names, share)
    least = [
        _LEAST_SAY.get(name, 0)
        * (judge.accuracy > labelled.commonest_share + 1e-9)
        * (_excess_errors(judge, judges) < _EXCESS_ERRORS[1])
        for name, judge in judges.items()
    ]
    total = model.weights.sum()
    shares = np.maximum(model.weights / (total or 1), least)
    return model._replace(weights=total * shares / (shares.sum() or 1))


def with_hard_rows(
    model: NoiseModel, judges: Judges, labelled: Labelled, is_wide: bool
) -> NoiseModel:
    """Add the errors that are made near the boundaries of well-known classes."""
    matrix = model.matrix
    _, weight, _, frequencies = labelled
    true_class = model.true_class([judge.scores for judge in judges.values()])
    posterior = model.joint(true_class, labelled)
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
        some_noise = 0.9 * np.eye(len(matrix)) + 0.1 / len(matrix)
        alone = fit_noise([means], labelled, some_noise).model
        model = _toward(model, judges, alone, ["class means"], suits * _MEANS_LEAN)
    # A common class does not spill into a rare one as readily as the other way round.
    sizes = np.minimum(frequencies / frequencies[:, None], 1)
    spill = np.diag(matrix) * odds * sizes**_RARITY
    return model._replace(matrix=np.maximum(matrix, spill))


def _toward(
    model: NoiseModel, judges: Judges, other: NoiseModel, names: list[str], share: float
) -> NoiseModel:
    """Move weights and biases toward those of a model of the judges so named."""
    by_name = dict(zip(names, other.weights, strict=True))
    weights = np.array([by_name.get(name, 0) for name in judges])
    return model._replace(
        weights=model.weights + share * (weights - model.weights),
        biases=model.biases + share * (other.biases - model.biases),
    )


def _excess_errors(judge: Evidence, judges: Judges) -> float:
    """Return the share of a judge's errors that the best one does not make."""
    best = max(other.accuracy for other in judges.values())
    return (best - judge.accuracy) / (1.01 - judge.accuracy)


def _ramp(x: float | NDArray, ends: tuple[float, float]) -> Any:
    return np.interp(x, ends, (0.0, 1.0))
