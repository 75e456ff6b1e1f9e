"""Train a small network on wrong labels, with cross entropy and the bi-tempered loss.

    python examples/network.py [FOLDER]

This needs the `torch` extra. The digits are by Alpaydin and Kaynak, as bundled with
scikit-learn.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from sk_bitempered.torch import BiTemperedLoss

WRONG_SHARE, N_EPOCHS = 0.3, 150
LOSSES = {
    "cross entropy": torch.nn.CrossEntropyLoss(),
    "bi-tempered, t1 = 0.8, t2 = 1.2": BiTemperedLoss(0.8, 1.2),
}
OPTIMIZERS = {
    "SGD": partial(torch.optim.SGD, lr=0.01, momentum=0.9),
    "Adam": torch.optim.Adam,
}
COLOURS = "#fb7504", "#067476"


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pixels, digits = load_digits(return_X_y=True)
    pixels = (pixels - pixels.mean(axis=0)) / pixels.std()
    X, X_test, truth, y_test = train_test_split(
        pixels.astype(np.float32),
        digits,
        test_size=0.4,
        stratify=digits,
        random_state=0,
    )
    random = np.random.default_rng(0)
    is_wrong = random.random(len(truth)) < WRONG_SHARE
    y = (truth + is_wrong * random.integers(1, 10, len(truth))) % 10

    data = [torch.as_tensor(array) for array in (X, y, X_test, y_test)]
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    axes = figure.subplots(1, 2, sharey=True)
    for ax, (title, make_optimizer) in zip(axes, OPTIMIZERS.items(), strict=True):
        for (name, loss), colour in zip(LOSSES.items(), COLOURS, strict=True):
            curve = train(loss, make_optimizer, *data)
            print(f"{title}, {name}: {curve[-1]:.3f} at last, {max(curve):.3f} at best")
            ax.plot(range(1, N_EPOCHS + 1), curve, color=colour, label=name)
        ax.set(title=title, xlabel="epoch", ylim=(0.6, 1))
        ax.yaxis.set_major_formatter("{x:.0%}")
        ax.spines[["top", "right"]].set_visible(False)
    axes[0].set_ylabel("accuracy on true test labels")
    axes[0].legend(frameon=False, loc="lower right")
    figure.suptitle(f"Digits, with {WRONG_SHARE:.0%} of the training labels wrong")
    figure.savefig(folder / "network.png", dpi=120)


def train(loss, make_optimizer, X, y, X_test, y_test) -> list[float]:
    """Return the accuracy on the true test labels after each epoch."""
    torch.manual_seed(0)
    network = torch.nn.Sequential(
        torch.nn.Linear(64, 256), torch.nn.ReLU(), torch.nn.Linear(256, 10)
    )
    optimizer, accuracies = make_optimizer(network.parameters()), []
    for _ in range(N_EPOCHS):
        for batch in torch.randperm(len(y)).split(64):
            optimizer.zero_grad()
            loss(network(X[batch]), y[batch]).backward()
            optimizer.step()
        is_right = network(X_test).argmax(dim=1) == y_test
        accuracies.append(is_right.float().mean().item())
    return accuracies


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
