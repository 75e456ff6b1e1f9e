"""Have a few labels checked, round by round, and learn from them about all others.

    python examples/review_loop.py [FOLDER]

The digits are by Alpaydin and Kaynak, as bundled with scikit-learn. Here a crude model
labels them, and their true labels stand in for the person who reviews.
"""

import sys
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from sk_bitempered import NoiseCorrectedClassifier

N_ROUNDS, ROUND = 5, 30
TEAL = "#067476"


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pixels, digits = load_digits(return_X_y=True, as_frame=True)
    X, X_test, truth, y_test = train_test_split(
        pixels, digits, test_size=0.3, stratify=digits, random_state=0
    )
    # Like people and rules, it errs in the same way on rows that are alike.
    rules = DecisionTreeClassifier(max_leaf_nodes=12, random_state=0).fit(X, truth)
    y = rules.predict(X)

    model, answers, history = NoiseCorrectedClassifier().fit(X, y), {}, []
    while True:
        issues, accuracy = model.label_issues_, model.score(X_test, y_test)
        history.append(
            (len(answers), accuracy, issues.noise_rate, *issues.noise_rate_interval)
        )
        print(f"{len(answers):3} reviewed: accuracy {accuracy:.3f}, {issues}")
        if len(history) > N_ROUNDS:
            break
        issues.to_review(ROUND).to_csv(folder / "review.csv")
        fill_in(folder / "review.csv", truth)
        answers |= pd.read_csv(
            folder / "review.csv", index_col=0
        ).reviewed_label.to_dict()
        model.fit(X, y, reviewed=answers)

    rate = (y != truth).mean()
    print(f"In truth, {rate:.1%} were wrong. Accuracy in the end: {accuracy:.3f}")
    draw(history, rate, len(y)).savefig(folder / "review_loop.png", dpi=120)


def fill_in(path: Path, truth: pd.Series) -> None:
    """Do what a colleague would do in a spreadsheet."""
    sheet = pd.read_csv(path, index_col=0)
    sheet.assign(reviewed_label=truth).to_csv(path)


def draw(history: list[tuple[float, ...]], true_rate: float, n_rows: int) -> Figure:
    reviewed, accuracy, rate, low, high = zip(*history, strict=True)
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(reviewed, accuracy, "o-", color=TEAL)
    left.set_title("Accuracy on true test labels")
    right.fill_between(
        reviewed, low, high, color=TEAL, alpha=0.15, lw=0, label="95% interval"
    )
    right.plot(reviewed, rate, "o-", color=TEAL, label="estimate")
    right.axhline(true_rate, color="#fb7504", ls="--", label="truth")
    right.set(title="Share of the labels that is wrong", ylim=(0, None))
    right.legend(frameon=False, loc="lower right")
    for ax in left, right:
        ax.set_xlabel(f"rows reviewed, of {n_rows:,}")
        ax.yaxis.set_major_formatter("{x:.0%}")
        ax.spines[["top", "right"]].set_visible(False)
    return figure


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
