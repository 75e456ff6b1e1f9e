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
from typing import Any, NamedTuple

import numpy as np
from calibration_sets import Generated, flip, generated_sets
from data_sets import DataSet, load_all
from reporting import option_parser
from robustness_cases import Case, list_cases, make_case, put_right, with_missing
from sklearn.linear_model import LogisticRegression
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from sk_bitempered import NoiseCorrectedClassifier
from sk_bitempered.audit.calibration import Terms
from sk_bitempered.audit.inputs import check_audit
from sk_bitempered.audit.posterior import fit_evidence, has_skill
from sk_bitempered.audit.predictors import given_predictions, search_and_predict

# Each kind of case has this say in the fit, whatever its number of cases and rows.
SHARES = {
    "real": 5,
    "generated": 4,
    "injected": 2,
    "several answers": 2,
    "rare classes": 1,
    "few rows": 1,
    "one predictor": 1,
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
    with warnings.catch_warnings(action="ignore"):
        training, audited = check_audit(search, X, y, annotations=table)
        outcome, ours = search_and_predict(search, X, training, audited, {})
    lists = [("several answers" if has_answers else kind, ours)]
    if alone:
        P = outcome.out_of_fold().T
        lists += [
            ("one predictor", given_predictions("estimator", p, audited, False))
            for p in (P, 1.0 * (P.max(axis=0) == P))
        ]
    for name, predictions in lists:
        if has_answers or has_skill(predictions.scores, audited.observed):
            leading, inputs, _ = fit_evidence(predictions, audited.observed)[0]
            is_right = audited.labels.classes[leading] == truth
            kept = np.random.default_rng(0).permutation(len(truth))[:KEPT_ROWS]
            yield Sample(name, source, np.array(inputs)[:, kept], is_right[kept])


def versions(case: Case) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield the ways to audit a case: a kind, rows, and labels or answers."""
    rows, y = np.arange(min(len(case.given), MOST_ROWS)), case.given
    if case.noise == "rare":
        random, counts = np.random.default_rng(0), np.bincount(y)
        yield "rare classes", rows, y
        chances = np.where(counts[y] < counts.max() / 4, 0.3, 0.02)
        yield "rare classes", rows, flip(random, y, chances)
        return
    yield "real" if case.kind == "real" else "injected", rows, y
    if case.truth.max() >= MANY_CLASSES:
        return
    if case.noise in ("clean", "real", "uniform20"):
        ranks = np.tril(case.truth[rows, None] == case.truth[rows]).sum(axis=1)
        for size in 3, 12:
            yield "few rows", rows[ranks <= size], y
    if case.answers is not None and case.noise != "clean":
        share = 0.75 * (case.noise == "quarter")
        mended = put_right(case.answers, case.truth[:, None], share)
        yield "several answers", rows, np.where(case.answers < 0, -1, mended)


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
    alone = data.name == "normal"
    return list(audit("generated", "", data.X, data.given, data.truth, alone))


def fit(found: list[Sample]) -> Terms[float]:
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
    if options.quick:
        sets = sorted(sets, key=lambda data: data.X.size)[:2]
        generated = generated[::20]
    tasks = [delayed(samples)(*c) for c in list_cases(sets, 1) if c[1] != "raw"]
    tasks += map(delayed(generated_samples), generated)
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
