"""Simulate crowds, and compare the consensus with the vote and with Dawid-Skene.

python examples/benchmarks/crowd_simulation.py [--out FOLDER] [--quick]
"""

import warnings
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from annotator_peers import dawid_skene, vote
from calibration_sets import flip
from reporting import option_parser, write_table
from robustness_cases import with_missing
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from sk_bitempered import find_label_issues

DEALING = "at random", "sorted batches", "specialists"
ANNOTATORS = "careful", "spammers", "copies", "biased", "rules"
ROWS = 200, 1500
APART = {"none": None, "weak": 1.5, "strong": 4.0}  # the classes in X
N_TEAMS, N_CLASSES, N_SEEDS = 6, 3, 3


class Cell(NamedTuple):
    dealing: str
    annotators: str
    rows: int
    features: str


def team_answers(random: np.random.Generator, y: np.ndarray, kind: str) -> np.ndarray:
    """Return what a team of one kind says of all the rows; -1 is no answer."""
    careful = [flip(random, y, error) for error in (0.05, 0.15, 0.25)]
    if kind == "rules":
        named = np.arange(2 * N_CLASSES) % N_CLASSES
        chances = np.where(
            y[:, None] == named, random.uniform(0.4, 0.8, len(named)), 0.08
        )
        return np.where(random.random(chances.shape) < chances, named, -1)
    source = flip(random, y, 0.3)
    biased = [flip(random, y % 2, 0.1) for _ in range(3)]  # they take class 2 for 0
    others = {
        "careful": [],
        "spammers": [random.integers(N_CLASSES, size=len(y)), 0 * y],
        "copies": [source, source, flip(random, source, 0.03)],
        "biased": biased,
    }
    return np.column_stack(careful[: 2 if kind == "biased" else 3] + others[kind])


def simulate(cell: Cell, seed: int) -> tuple[np.ndarray | None, np.ndarray, np.ndarray]:
    """Return X, the answers and the true classes of the rows that have an answer."""
    random = np.random.default_rng([seed, cell.rows])
    y = np.sort(random.integers(N_CLASSES, size=cell.rows))
    X = random.normal(size=(len(y), 10))
    X += np.eye(10)[y] * (APART[cell.features] or 0) / 2**0.5
    by_class = flip(random, y, 0.2) + N_CLASSES * random.integers(2, size=len(y))
    team = {
        "at random": random.integers(N_TEAMS, size=len(y)),
        "sorted batches": np.arange(len(y)) * N_TEAMS // len(y),
        "specialists": by_class,
    }[cell.dealing]
    answers = np.hstack(
        [
            np.where(team[:, None] == i, team_answers(random, y, cell.annotators), -1)
            for i in range(N_TEAMS)
        ]
    )
    rows, used = ((answers >= 0).any(axis=axis) for axis in (1, 0))
    return None if cell.features == "none" else X[rows], answers[rows][:, used], y[rows]


def wrong_labels(cell: Cell, seed: int) -> dict[str, object]:
    X, answers, y = simulate(cell, seed)
    with warnings.catch_warnings(action="ignore"):
        issues = find_label_issues(X, annotations=with_missing(answers))
    found = {
        "vote": vote(answers, N_CLASSES).labels,
        "Dawid-Skene": dawid_skene(answers, N_CLASSES).labels,
        "ours": issues.suggested_label,
    }
    return cell._asdict() | {name: 100 * np.mean(found[name] != y) for name in found}


def run(cells: list[Cell], seeds: range) -> pd.DataFrame:
    """Return each cell's wrong labels in percent, as the mean over the seeds."""
    tasks = [delayed(wrong_labels)(*task) for task in product(cells, seeds)]
    done = Parallel(n_jobs=-1, return_as="generator")(tasks)
    table = pd.DataFrame(tqdm(done, total=len(tasks)))
    table = table.groupby(list(Cell._fields), sort=False).mean()
    return table.assign(
        behind=table["ours"] - table[["vote", "Dawid-Skene"]].min(axis=1)
    )


def all_cells() -> list[Cell]:
    return [Cell(*cell) for cell in product(DEALING, ANNOTATORS, ROWS, APART)]


def main(arguments: list[str] | None = None) -> None:
    options = option_parser(__doc__).parse_args(arguments)
    cells = all_cells()[:: 31 if options.quick else 1]
    table = run(cells, range(1 if options.quick else N_SEEDS))
    by_level = [
        table.groupby(name, sort=False)
        .agg(dict.fromkeys(table.columns[:3], "mean") | {"behind": "max"})
        .rename(lambda level, name=name: f"{name}: {level}")
        for name in Cell._fields
    ]
    summary = pd.concat(by_level).rename(columns={"behind": "behind, at worst"})
    write_table(
        summary.rename_axis(None), options.out / "annotators_simulation.md", ".1f"
    )


if __name__ == "__main__":
    main()
