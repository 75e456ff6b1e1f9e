"""Measure the audit of several answers a row, and write the tables of its page.

python examples/benchmarks/consensus.py --data FOLDER [--left-out FILE] [--timing]

It also prints EFFECTIVE_TRIALS for audit/_annotators.py. Each set's intervals are
judged by the numbers that are fitted without its source.
"""

import tracemalloc
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from annotator_peers import peer_consensuses, share_agreeing, vote
from data_sets import DataSet, load_all
from left_out import add_left_out_option, leave_out
from reporting import Cache, once, option_parser, with_mean, write_table
from robustness_cases import Case, make_case, with_missing
from scipy.stats import spearmanr

from sk_bitempered import NoiseCorrectedClassifier, find_label_issues
from sk_bitempered.audit import _annotators as annotators

N_TRIALS = 2, 3, 5, 7, 10, 15, 20, 30, 50
N_REVIEWS = 200


def given_answers(data: DataSet) -> Case:
    case = make_case(data, "real", 0)
    return case._replace(answers=case.answers[:, (case.answers >= 0).any(axis=0)])


def covered(issues: Any, case: Case) -> float:
    """Return the share of the annotators whose interval holds their true accuracy."""
    table = issues.by_annotator().sort_index()
    true = pd.Series(share_agreeing(case.answers, case.truth))
    return true.between(table["low"], table["high"]).mean()


def width(issues: Any) -> float:
    return issues.by_annotator().eval("high - low").mean()


def coverage_by_trials(data: DataSet) -> dict[Any, Any]:
    """Return a set's coverage at each of N_TRIALS, and which of the numbers it fits."""
    case = given_answers(data)
    are_rules = all(len(set(column) - {-1}) == 1 for column in case.answers.T)
    found = {"source": data.source, "kind": "unchecked" if are_rules else "checked"}
    table = with_missing(case.answers)
    for n_trials in N_TRIALS:
        annotators.EFFECTIVE_TRIALS = annotators.EffectiveTrials(n_trials, n_trials)
        found[n_trials] = covered(find_label_issues(case.X, annotations=table), case)
    return found


def fit_trials(coverages: pd.DataFrame) -> annotators.EffectiveTrials:
    """Return the largest numbers at which the sets' mean coverage is 95%."""
    holds = coverages.groupby("kind")[list(N_TRIALS)].mean() >= 0.95
    return annotators.EffectiveTrials(
        **{kind: max(row.index[row], default=1) for kind, row in holds.iterrows()}
    )


def compare(data: DataSet, cache: Cache) -> dict[str, float]:
    """Return the figures in percent, beside the best of the peers for each."""
    case = given_answers(data)
    answers, found = case.answers, cache(peer_consensuses, case)
    model = NoiseCorrectedClassifier().fit(case.X, annotations=with_missing(answers))
    on_vote = NoiseCorrectedClassifier().fit(case.X, found["vote"].labels)
    issues, test = model.label_issues_, (case.X_test, case.y_test)
    table = issues.by_annotator().sort_index()
    true = share_agreeing(answers, case.truth)
    is_wrong = issues.given_label != case.truth
    reviews = {row: case.truth[row] for row in issues.to_review(N_REVIEWS).index}
    reviewed = find_label_issues(
        case.X, annotations=with_missing(answers), reviewed=reviews
    )
    alone = find_label_issues(None, annotations=with_missing(answers))
    figures = {
        "wrong, vote": np.mean(found["vote"].labels != case.truth),
        "wrong, best peer": min(
            np.mean(c.labels != case.truth) for c in found.values()
        ),
        "wrong, ours": np.mean(issues.suggested_label != case.truth),
        "wrong, Dawid-Skene": np.mean(found["Dawid-Skene"].labels != case.truth),
        "wrong, ours without X": np.mean(alone.suggested_label != case.truth),
        "too sure by": np.mean(
            issues.suggested_probability - (issues.suggested_label == case.truth)
        ),
        "accuracy, best peer": max(c.accuracy for c in found.values()),
        "accuracy, ours on the vote": on_vote.score(*test),
        "accuracy, ours": model.score(*test),
        "ranking, best peer": max(
            spearmanr(c.annotator_quality, true)[0] for c in found.values()
        ),
        "ranking, ours": spearmanr(table["accuracy"], true)[0],
        "covered": covered(issues, case),
        "width": width(issues),
        "covered, reviewed": covered(reviewed, case),
        "width, reviewed": width(reviewed),
        "Brier": np.mean((1 - issues.label_quality - is_wrong) ** 2) / is_wrong.mean(),
    }
    print(data.name, flush=True)
    return {name: 100 * value for name, value in figures.items()}


def crowd(n_rows: int, n_annotators: int, k: int, each: int) -> tuple[np.ndarray, ...]:
    """Return 50 normal columns, and so many answers a row by uneven annotators."""
    random = np.random.default_rng(0)
    truth, rows = random.integers(k, size=n_rows), np.arange(n_rows)
    X = random.normal(size=(n_rows, 50)) + 0.4 * random.normal(size=(k, 50))[truth]
    skill, answers = (
        random.uniform(0.4, 0.95, n_annotators),
        np.full((n_rows, n_annotators), -1, "i1"),
    )
    for who in random.integers(n_annotators, size=(each, n_rows)):
        is_right = random.random(n_rows) < skill[who]
        answers[rows, who] = np.where(is_right, truth, random.integers(k, size=n_rows))
    return X, answers


def cost(X: np.ndarray, answers: np.ndarray) -> dict[str, float]:
    """Return the time and the peak memory of a fit, on the vote and on the answers."""
    figures, fit = {}, NoiseCorrectedClassifier().fit
    for name, work in {
        "vote": partial(fit, X, vote(answers, answers.max() + 1).labels),
        "answers": partial(fit, X, annotations=with_missing(answers)),
    }.items():
        figures[f"seconds, {name}"] = once(work)[0]
        tracemalloc.start()
        work()
        figures[f"MB, {name}"] = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    return figures


def main(arguments: list[str] | None = None) -> None:
    parser = add_left_out_option(option_parser(__doc__))
    parser.add_argument(
        "--timing", action="store_true", help="measure the cost instead"
    )
    options = parser.parse_args(arguments)
    sets = [data for data in load_all(options.data) if data.has_several_answers]
    warnings.simplefilter("ignore")
    if options.timing:
        costs = {
            "100,000 rows, 1,000 annotators, 5 classes": cost(
                *crowd(100_000, 1000, 5, 3)
            ),
            "20,000 rows, 321 annotators, 100 classes": cost(
                *crowd(20_000, 321, 100, 3)
            ),
        }
        for case in (make_case(data, "real", 0) for data in sets):
            costs[case.name] = cost(case.X, case.answers)
        write_table(pd.DataFrame(costs).T, options.out / "annotators_cost.md")
        return
    figures, coverages = {}, pd.DataFrame(map(coverage_by_trials, sets))
    print("EFFECTIVE_TRIALS =", fit_trials(coverages))
    for data in sets:
        annotators.EFFECTIVE_TRIALS = fit_trials(
            coverages[coverages["source"] != data.source]
        )
        leave_out(options.left_out, data.source)
        figures[data.name] = compare(data, Cache(options.cache))
    table = with_mean(pd.DataFrame(figures).T)
    for name, columns in (
        ("consensus", "wrong|accuracy"),
        ("ranking", "ranking|Brier|sure"),
        ("intervals", "covered|width"),
    ):
        write_table(
            table.filter(regex=columns), options.out / f"annotators_{name}.md", ".1f"
        )


if __name__ == "__main__":
    main()
