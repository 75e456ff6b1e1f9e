"""Fit the audit's calibration to data whose true labels are known.

python examples/benchmarks/calibration.py --data FOLDER [--out FOLDER] [--quick]

It prints COEFFICIENTS for sk_bitempered/audit/_noise/calibration.py. It also writes
left_out.json, with the coefficients that are fitted without each source in turn. The
other benchmarks take that file, so that no set is judged by numbers fitted to it.
"""

import json
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from calibration_sets import Generated, generated_sets
from crowd_simulation import Cell, all_cells, simulate
from data_sets import DataSet, load_all
from reporting import option_parser
from robustness_cases import Case, list_cases, make_case, put_right, with_missing
from sklearn.linear_model import LogisticRegression
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from sk_bitempered import NoiseCorrectedClassifier
from sk_bitempered.audit._labels import audit_labels, check_given_labels
from sk_bitempered.audit._noise import with_first_consensus
from sk_bitempered.audit._noise.calibration import Terms
from sk_bitempered.audit._noise.posterior import fit_uncalibrated
from sk_bitempered.audit._predictors import (
    given_predictions,
    has_skill,
    no_predictions,
    search_and_predict,
)

# Each kind of case has this say in the fit, whatever its number of cases and rows.
SHARES = {
    "real": 5,
    "generated": 4,
    "injected": 2.5,
    "rare classes": 1,
    "few rows": 1,
    "one predictor": 1,
    "trusted positives": 1,
    "answers, real": 6,
    "answers, quarter": 0.75,
    "answers, generated": 1,
}
MOST_ROWS, KEPT_ROWS, MANY_CLASSES = 5_000, 500, 50


class Sample(NamedTuple):
    """The calibration's inputs for some rows, and whether their label is right."""

    kind: str
    source: str
    inputs: np.ndarray
    is_right: np.ndarray


def audit(
    kind: str, source: str, X: Any, given: np.ndarray, truth: np.ndarray, alone: bool
) -> Iterator[Sample]:
    """Audit labels or answers; if `alone`, also by the linear model, soft and hard."""
    search, has_answers = NoiseCorrectedClassifier(), given.ndim == 2
    y, table = (None, with_missing(given)) if has_answers else (given, None)
    trusted = y == 1 if kind == "trusted positives" else None
    with warnings.catch_warnings(action="ignore"):
        labels = audit_labels(*check_given_labels(y, table, None), trusted=trusted)
        labels = with_first_consensus(labels)
        outcome, ours = search_and_predict(search, X, X, labels, {})
    lists = [(kind, ours)]
    if has_answers:
        lists.append((kind, no_predictions(labels)))
    if alone:
        P = outcome.out_of_fold().T
        lists += [
            ("one predictor", given_predictions("estimator", p, labels, False))
            for p in (P, 1.0 * (P.max(axis=0) == P))
        ]
    kept = np.random.default_rng(0).permutation(np.flatnonzero(labels.known < 0))
    for name, predictions in lists:
        if has_answers or has_skill(predictions.scores, labels):
            candidate, inputs, *_ = fit_uncalibrated(predictions, labels)
            is_right = (labels.classes[candidate] == truth)[kept[:KEPT_ROWS]]
            inputs = np.array(np.broadcast_arrays(*inputs))[:, kept[:KEPT_ROWS]]
            yield Sample(name, source, inputs, is_right)


def versions(case: Case) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield the ways to audit a case: a kind, rows, and labels or answers."""
    rows, y = np.arange(min(len(case.given), MOST_ROWS)), case.given
    if case.noise.startswith("rare"):
        yield "rare classes", rows, y
        return
    yield "real" if case.kind == "real" else "injected", rows, y
    if case.noise in ("clean", "real", "uniform20") and y.max() < MANY_CLASSES:
        ranks = np.tril(case.truth[rows, None] == case.truth[rows]).sum(axis=1)
        for size in 3, 12:
            yield "few rows", rows[ranks <= size], y
    if case.answers is not None and case.noise != "clean":
        share = 0.75 * (case.noise == "quarter")
        mended = put_right(case.answers, case.truth[:, None], share)
        yield f"answers, {case.noise}", rows, np.where(case.answers < 0, -1, mended)


def samples(data: DataSet, noise: str, seed: int) -> list[Sample]:
    case, found = make_case(data, noise, seed), []
    case = case if data.has_several_answers else case._replace(answers=None)
    for kind, rows, given in versions(case):
        alone = kind in ("real", "injected") and noise in ("real", "clean", "uniform20")
        found += audit(
            kind, data.source, case.X[rows], given[rows], case.truth[rows], alone
        )
    return found


def generated_samples(data: Generated) -> list[Sample]:
    kind = data.name if data.name in SHARES else "generated"
    return list(audit(kind, "", data.X, data.given, data.truth, data.name == "normal"))


def crowd_samples(cell: Cell) -> list[Sample]:
    X, answers, truth = simulate(cell, seed=100)  # which the simulation does not score
    return list(audit("answers, generated", "", X, answers, truth, False))


def fit(found: list[Sample]) -> Terms:
    """Minimise the log loss."""
    counts = Counter(sample.kind for sample in found)
    sizes = [len(sample.is_right) for sample in found]
    weights = [SHARES[s.kind] / counts[s.kind] / len(s.is_right) for s in found]
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    model.fit(
        np.hstack([sample.inputs for sample in found]).T,
        np.concatenate([sample.is_right for sample in found]),
        1e6 * np.repeat(weights, sizes),  # which leaves next to no penalty
    )
    return Terms(*model.coef_[0].round(2).tolist())


def main(arguments: list[str] | None = None) -> None:
    options = option_parser(__doc__).parse_args(arguments)
    sets = [data for data in load_all(options.data) if data.kind in ("real", "table")]
    generated = list(generated_sets())
    cells = [cell for cell in all_cells() if cell.features != "none"]
    if options.quick:
        sets = sorted(sets, key=lambda data: data.X.size)[:2]
        generated, cells = generated[::20], cells[:1]
    tasks = [delayed(samples)(*c) for c in list_cases(sets, 1) if c[1] != "raw"]
    tasks += map(delayed(generated_samples), generated)
    tasks += map(delayed(crowd_samples), cells)
    done = Parallel(n_jobs=-1, batch_size=1, return_as="generator")(tasks)
    found = [sample for some in tqdm(done, total=len(tasks)) for sample in some]
    whole = fit(found)
    left_out = {
        source: fit([sample for sample in found if sample.source != source])
        for source in sorted({data.source for data in sets})
    }
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "left_out.json").write_text(json.dumps(left_out, indent=1))
    print("COEFFICIENTS =", whole)


if __name__ == "__main__":
    main()
