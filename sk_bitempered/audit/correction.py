"""The corrected fit: weigh the rows by the audit, fit, and calibrate out of fold."""

import numpy as np
from numpy.typing import NDArray

from .._rows import borrowed_cores
from .._selection import LARGEST_SCALE, Calibrated, CrossFit, HeldOut
from .._solver import Settings, Trainer, check_trainable, solve
from .._validation import LocalSet, class_factors, encode, weigh
from ..search import Outcome, SearchSettings
from .findings import Findings
from .rows import AuditedRows

_ROUGH_TOL, _ROUGH_ITERATIONS = 0.01, 30  # for fits that only measure a score scale


def fit_corrected(
    settings: SearchSettings,
    outcome: Outcome,
    data: LocalSet,
    rows: AuditedRows,
    findings: Findings,
) -> tuple[Trainer, Calibrated]:
    """Fit the corrected rows at the settings that won on the labels as given.

    Held-out rows could not choose C afresh: their weights favour what was found first.
    """
    shared, searched = settings.grid.pairs[0], outcome.prepared
    data = _relabelled(data, _in_all_classes(findings.training_weights(), rows))
    weighing = weigh(data, settings.class_weight)
    check_trainable(data, weighing, shared.loss.label_smoothing)
    with borrowed_cores():
        trainer = Trainer(data, weighing, settings.fit_intercept)
        problem, best = trainer.problem, outcome.best.settings
        if settings.grid.Cs is None:  # lighter rows must not strengthen the penalty
            share = problem.user_weight / searched.trainer.problem.user_weight
            best = best._replace(C=best.C / share)
        folds = searched.given.among(trainer.rows, len(data.y))
        targets = _in_all_classes(_targets(rows, findings), rows)
        targets *= class_factors(settings.class_weight, data.classes, targets.sum(0))
        score_scale = _score_scale(
            CrossFit(problem, folds, keeps_shares=False),
            best._replace(tol=_ROUGH_TOL, max_iter=_ROUGH_ITERATIONS),
            [test for _, test in searched.given.splits],
            targets[:, trainer.has_weight],
        )
        solution = solve(
            problem, best._replace(tol=shared.tol, max_iter=shared.max_iter)
        )
    return trainer, Calibrated(solution, score_scale)


def _in_all_classes(table: NDArray, rows: AuditedRows) -> NDArray:
    """Return weights (active classes, rows) as (rows, classes), times the user's."""
    extended = np.zeros((table.shape[1], len(rows.labels.classes)))
    extended[:, rows.active] = table.T
    if rows.sample_weight is not None:
        extended *= rows.sample_weight[:, None]
    return extended


def _relabelled(data: LocalSet, table: NDArray) -> LocalSet:
    """Return the rows with this weight on each class, which is overwritten."""
    weight = table.sum(axis=1)
    table[weight == 0, 0] = 1
    table /= table.sum(axis=1, keepdims=True)
    return data._replace(y=encode(table, data.classes), weight=weight)


def _targets(rows: AuditedRows, findings: Findings) -> NDArray:
    """Return the weight of each class of each row, for measuring the score scale.

    Overlap can look exactly like noise, so the noise model is taken at its word only
    where trusted rows have tested it.
    """
    has_trusted = (rows.observed.known >= 0).any()
    return (
        findings.counted if has_trusted else findings.posterior
    ) * findings.is_taught


def _score_scale(
    folds: CrossFit, settings: Settings, tests: list[NDArray], targets: NDArray
) -> float:
    """Return the scale with the least log loss on the rows of X in `tests`.

    Doubtful rows have hardly trained, which sharpens the scores. So here they may also
    be shrunk, by as much as a default fit may stretch them.
    """
    scores = folds.scores(folds.fit(settings, None).parameters, settings, tests)
    fold = np.repeat(np.arange(len(tests)), list(map(len, tests)))
    data = LocalSet(None, fold, None, np.arange(targets.shape[1]))
    _, y, weight, classes, _ = _relabelled(data, targets[np.concatenate(tests)])
    assert weight is not None
    held_out = HeldOut(y, weight, fold, len(classes))
    loss, origin = settings.loss._replace(t1=1.0), folds.origin(settings.loss)
    steps = scores - (base := origin.take(fold, axis=1))
    found = [
        (criterion, factor * scale)
        for factor in (1 / LARGEST_SCALE, 1)
        for criterion, scale, _ in [
            held_out.criterion(loss, base + factor * steps, origin)
        ]
    ]
    return min(found)[1]
