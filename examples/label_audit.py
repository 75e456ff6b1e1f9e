"""Spoil the labels of handwritten digits, find the wrong ones, and correct for them.

    python examples/label_audit.py [FOLDER]

The digits are by Alpaydin and Kaynak, as bundled with scikit-learn.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from sk_bitempered import (
    BiTemperedClassifier,
    LabelIssues,
    NoiseCorrectedClassifier,
    find_label_issues,
)
from sk_bitempered.plot import NoiseMatrixDisplay

# People do not err at random: they take one digit for a similar one.
MISTAKES = {1: 7, 3: 8, 4: 9, 5: 6}


def main(folder: Path) -> None:
    pixels, digits = load_digits(return_X_y=True)
    X, X_test, true, y_test = train_test_split(
        pixels / 16, digits, test_size=0.3, stratify=digits, random_state=0
    )
    mistaken = [MISTAKES.get(digit, digit) for digit in true]
    given = np.where(np.random.default_rng(0).random(len(true)) < 0.35, mistaken, true)

    issues = find_label_issues(X, given)
    is_wrong, flagged = given != true, issues.is_issue
    print(f"Wrong labels: {is_wrong.mean():.1%}, estimated as {issues.noise_rate:.1%}")
    print(f"{flagged.sum()} flagged, of which {is_wrong[flagged].sum()} are wrong")
    print(issues.confused_pairs().head(), end="\n\n")

    for model in (
        LogisticRegression(),
        BiTemperedClassifier(),
        NoiseCorrectedClassifier(),
    ):
        accuracy = model.fit(X, given).score(X_test, y_test)
        print(f"Accuracy of {type(model).__name__}: {accuracy:.3f}")

    folder.mkdir(parents=True, exist_ok=True)
    draw(X, issues).savefig(folder / "label_audit.png", dpi=120)


def draw(X: np.ndarray, issues: LabelIssues) -> Figure:
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    left, right = figure.subfigures(1, 2)
    left.suptitle("The most suspect labels: given → suggested")
    worst = np.argsort(issues.label_quality)[:18]
    for ax, row in zip(left.subplots(3, 6).flat, worst, strict=True):
        ax.imshow(X[row].reshape(8, 8), cmap="gray_r")
        ax.set_title(f"{issues.given_label[row]} → {issues.suggested_label[row]}")
        ax.set_axis_off()
    right.suptitle("The estimated noise")
    NoiseMatrixDisplay.from_issues(issues, ax=right.subplots())
    return figure


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
