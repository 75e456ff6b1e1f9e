"""Fit the audit's calibration to data whose true labels are known.

python examples/benchmarks/calibration.py --data FOLDER [--out FOLDER] [--quick]

It prints COEFFICIENTS for sk_bitempered/audit/calibration.py. It also writes
left_out.json, with the coefficients that are fitted without each source in turn. The
other benchmarks take that file, so that no set is judged by numbers fitted to it.
"""

import json
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from data_sets import DataSet, load_all
from reporting import option_parser
from robustness_cases import Case, list_cases, make_case, put_right, with_missing
from scipy.optimize import minimize
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from sk_bitempered import BiTemperedClassifierCV
from sk_bitempered.audit.calibration import CalibrationInputs, Coefficients, log_odds
from sk_bitempered.audit.inputs import check_audit
from sk_bitempered.audit.posterior import fit_belief, has_skill
from sk_bitempered.audit.predictors import given_predictions, search_and_predict

# Each kind of case has this say in the fit, whatever its number of cases and rows.
SHARES = {
    "real": 4,
    "injected": 2,
    "generated": 2,
    "several answers": 2,
    "few rows": 1,
    "one predictor": 1,
}
MOST_ROWS, KEPT_ROWS = 5_000, 500
START = Coefficients(1, 0.5, 0, 4, 10)


class Sample(NamedTuple):
    """The calibration's inputs for some rows, and whether their label is right."""

    kind: str
    source: str
    inputs: np.ndarray
    is_right: np.ndarray


def generated_sets() -> Iterator[DataSet]:
    """Yield normal classes, on which the noise model's assumptions hold."""
    random = np.random.default_rng(0)
    for n_classes, apart in product((2, 3, 6), (3, 4, 6)):
        y = random.integers(n_classes, size=3_000)
        X = random.normal(size=(len(y), 10)) + np.eye(10)[y] * apart / 2**0.5
        yield DataSet(f"generated {n_classes} {apart}", X, y)


def audits(data: DataSet, case: Case) -> Iterator[tuple[str, np.ndarray, Any, Any]]:
    """Yield the ways in which a case is audited: a kind, rows, labels and answers."""
    rows, y = np.arange(min(len(case.given), MOST_ROWS)), case.given
    kind = "real" if data.kind == "real" else "injected"
    kind = "generated" if data.name.startswith("generated") else kind
    yield kind, rows, y, None
    if case.noise == "uniform20":
        yield kind, rows, put_right(y, case.truth, 0.9), None
    if case.noise in ("clean", "real", "quarter", "uniform20"):
        ranks = np.tril(case.truth[rows, None] == case.truth[rows]).sum(axis=1)
        for size in 3, 10:
            yield "few rows", rows[ranks <= size], y, None
    if case.noise in ("real", "quarter") and data.has_several_answers:
        share = 0.75 * (case.noise == "quarter")
        mended = put_right(case.answers, case.truth[:, None], share)
        yield "several answers", rows, None, np.where(case.answers < 0, -1, mended)


def samples(data: DataSet, noise: str, seed: int) -> list[Sample]:
    case, found = make_case(data, noise, seed), []
    for kind, rows, y, answers in audits(data, case):
        search, X = BiTemperedClassifierCV(), case.X[rows]
        table = None if answers is None else with_missing(answers[rows])
        with warnings.catch_warnings(action="ignore"):
            training, audited = check_audit(
                search, X, None if y is None else y[rows], annotations=table
            )
            outcome, ours = search_and_predict(search, X, training, audited, {})
        lists = [(kind, ours)]
        if kind in ("real", "injected"):  # as a user's model, soft or hard, would say
            P = outcome.out_of_fold().T
            lists += [
                ("one predictor", given_predictions("estimator", p, audited, False))
                for p in (P, 1.0 * (P.max(axis=0) == P))
            ]
        for name, predictions in lists:
            if answers is not None or has_skill(predictions.scores, audited.observed):
                leading, inputs, *_ = fit_belief(predictions, audited.observed)
                is_right = audited.labels.classes[leading] == case.truth[rows]
                kept = slice(KEPT_ROWS)
                found.append(
                    Sample(name, data.source, np.array(inputs)[:, kept], is_right[kept])
                )
    return found


def fit(found: list[Sample], start: Coefficients = START) -> Coefficients:
    """Minimise the log loss."""
    counts = Counter(sample.kind for sample in found)
    sizes = [len(sample.is_right) for sample in found]
    weights = [SHARES[s.kind] / counts[s.kind] / len(s.is_right) for s in found]
    weights = np.repeat(weights, sizes)
    inputs = CalibrationInputs(*np.hstack([sample.inputs for sample in found]))
    signs = np.where(np.concatenate([sample.is_right for sample in found]), 1, -1)

    def loss(numbers: np.ndarray) -> float:
        margins = signs * log_odds(inputs, Coefficients(*numbers))
        return weights @ np.logaddexp(0, -margins)

    bounds = [(None, None)] * (len(start) - 2) + [(1, None), (0, None)]
    best = minimize(loss, start, method="SLSQP", bounds=bounds, tol=1e-7).x
    return Coefficients(*best.round(2).tolist())


def main(arguments: list[str] | None = None) -> None:
    options = option_parser(__doc__).parse_args(arguments)
    sets = [d for d in load_all(options.data) if d.kind in ("real", "table", "text")]
    sets += generated_sets()
    if options.quick:
        sets = sorted(sets, key=lambda data: data.X.size)[:2]
    tasks = [
        delayed(samples)(*case) for case in list_cases(sets, 1) if case[1] != "raw"
    ]
    done = Parallel(n_jobs=-1, batch_size=1, return_as="generator")(tasks)
    found = [sample for some in tqdm(done, total=len(tasks)) for sample in some]
    whole = fit(found)
    left_out = {
        source: fit([sample for sample in found if sample.source != source], whole)
        for source in sorted({data.source for data in sets})
    }
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "left_out.json").write_text(json.dumps(left_out, indent=1))
    print("COEFFICIENTS =", whole)


if __name__ == "__main__":
    main()
