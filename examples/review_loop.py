"""Have a few labels checked, round by round, and learn from them about all others.

    python examples/review_loop.py [FOLDER]

The digits are by Alpaydin and Kaynak, as bundled with scikit-learn. Here a crude model
labels them, and their true labels stand in for the person who reviews.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_predict, train_test_split
from sklearn.tree import DecisionTreeClassifier

from sk_bitempered import NoiseCorrectedClassifier, read_review

N_ROUNDS, ROUND = 5, 40
TEAL, ORANGE = "#067476", "#fb7504"


def main(folder: Path) -> None:
    pixels, digits = load_digits(return_X_y=True)
    X, X_test, truth, y_test = train_test_split(
        pixels, digits, test_size=0.3, stratify=digits, random_state=0
    )
    # Like people and rules, it errs in the same way on rows that are alike.
    rules = DecisionTreeClassifier(max_leaf_nodes=12, random_state=0).fit(X, truth)
    y = rules.predict(X)
    predictions = cross_val_predict(RidgeClassifier(), X, y)  # of some other model

    model, sheets, history = NoiseCorrectedClassifier().fit(X, y), [], []
    before = model.score(X_test, y_test)
    print(f"  0 reviewed: accuracy {before:.3f}, {model.label_issues_}")
    with tempfile.TemporaryDirectory() as shared:
        for number in range(1, N_ROUNDS + 1):
            sheets.append(Path(shared, f"round_{number}.csv"))
            model.label_issues_.write_review(sheets[-1], ROUND, context=range(len(y)))
            fill_in(sheets[-1], truth)
            issues = model.fit(X, y, reviewed=read_review(*sheets)).label_issues_
            accuracy = model.score(X_test, y_test)
            print(f"{number * ROUND:3} reviewed: accuracy {accuracy:.3f}, {issues}")
            rate = issues.noise_rate, *issues.noise_rate_interval
            history.append((accuracy, rate, issues.estimate_accuracy(predictions)))

    print(f"In truth, {np.mean(y != truth):.1%} were wrong.")
    print(f"Accuracy in the end: {accuracy:.3f}")
    accuracies, rates, estimates = zip(*history, strict=True)
    figure = Figure(figsize=(11.5, 3.6), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    left.plot(ROUND * np.arange(N_ROUNDS + 1), [before, *accuracies], "o-", color=TEAL)
    left.set_title("The corrected model, on true test labels")
    draw_interval(middle, rates, np.mean(y != truth), "Share of wrong labels")
    draw_interval(
        right, estimates, np.mean(predictions == truth), "Accuracy of another model"
    )
    right.axhline(
        np.mean(predictions == y), color="grey", ls=":", label="by the given labels"
    )
    figure.legend(
        *right.get_legend_handles_labels(),
        loc="outside lower right",
        ncols=4,
        frameon=False,
    )
    for ax in left, middle, right:
        ax.set_xlabel(f"rows reviewed, of {len(y):,}")
        ax.yaxis.set_major_formatter("{x:.0%}")
        ax.spines[["top", "right"]].set_visible(False)
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / "review_loop.png", dpi=120)


def fill_in(path: Path, truth: np.ndarray) -> None:
    """Do what a colleague would do in a spreadsheet."""
    sheet = pd.read_csv(path)
    sheet.assign(reviewed_label=truth[sheet["context"]]).to_csv(path, index=False)


def draw_interval(ax: Axes, rounds: tuple, truth: float, title: str) -> None:
    reviewed, (estimate, low, high) = (
        ROUND * np.arange(1, N_ROUNDS + 1),
        np.array(rounds).T,
    )
    ax.fill_between(
        reviewed, low, high, color=TEAL, alpha=0.15, lw=0, label="95% interval"
    )
    ax.plot(reviewed, estimate, "o-", color=TEAL, label="estimate")
    ax.axhline(truth, color=ORANGE, ls="--", label="truth")
    ax.set_title(title)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
