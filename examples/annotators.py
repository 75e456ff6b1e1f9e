"""Combine the answers of simulated annotators, and find out whom to trust.

    python examples/annotators.py [FOLDER]

The digits are by Alpaydin and Kaynak, as bundled with scikit-learn.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.tree import DecisionTreeClassifier

from sk_bitempered import find_label_issues
from sk_bitempered.plot import NoiseMatrixDisplay


def simulate(X: pd.DataFrame, truth: pd.Series) -> pd.DataFrame:
    random = np.random.default_rng(0)

    def worker(belief: pd.Series, slips: float, n_rows: int) -> pd.Series:
        guesses = random.integers(10, size=len(belief))
        answers = belief.mask(random.random(len(belief)) < slips, guesses)
        return answers.sample(n_rows, random_state=random)

    model = DecisionTreeClassifier(max_leaf_nodes=10, random_state=0).fit(X, truth)
    answers = {
        "careful": worker(truth, 0.05, 1200),
        "hasty": worker(truth, 0.4, 1500),
        "guessing": worker(truth, 1, 900),
        "swaps 3 and 8": worker(truth.replace({3: 8, 8: 3}), 0.05, 1500),
        "new": worker(truth, 0.1, 8),
    }
    copies = {f"model, copy {i}": model.predict(X) for i in (1, 2, 3)}
    return pd.DataFrame(answers | copies, X.index)


def main(folder: Path) -> None:
    X, truth = load_digits(return_X_y=True, as_frame=True)
    answers = simulate(X, truth)
    issues = find_label_issues(X, annotations=answers)
    table = issues.by_annotator()
    print(table.round(2))
    print(f"Accuracy of the vote: {np.mean(issues.given_label == truth):.3f}")
    print(f"Accuracy of the consensus: {np.mean(issues.suggested_label == truth):.3f}")

    figure = Figure(figsize=(11, 4.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    true = (answers.eq(truth, axis=0).sum() / answers.count())[table.index]
    left.hlines(
        table.index, table["low"], table["high"], "#067476", label="95% interval"
    )
    left.plot(table["accuracy"], table.index, "o", color="#067476", label="estimate")
    left.plot(true, table.index, "x", color="#fb7504", label="truth")
    left.set_title("Each annotator's accuracy")
    left.xaxis.set_major_formatter("{x:.0%}")
    left.spines[["top", "right"]].set_visible(False)
    left.legend(frameon=False)
    NoiseMatrixDisplay.from_issues(issues, annotator="swaps 3 and 8", ax=right)
    right.set_title("The annotator that swaps 3 and 8")
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / "annotators.png", dpi=120)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
