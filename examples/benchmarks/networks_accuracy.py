"""Where the bi-tempered loss helps a small network, and where it does not.

python examples/benchmarks/networks_accuracy.py [--data FOLDER --sets NAME ...]
"""

from functools import partial

import numpy as np
import pandas as pd
import torch
from data_sets import DataSet, load_all, split
from label_noise import spoil
from reporting import option_parser, write_table
from scipy import sparse

from sk_bitempered.torch import BiTemperedLoss

LOSSES = {"CE": torch.nn.CrossEntropyLoss(), "ours": BiTemperedLoss(0.8, 1.2)}
OPTIMIZERS = {
    "SGD": partial(torch.optim.SGD, lr=0.01, momentum=0.9, fused=True),
    "Adam": partial(torch.optim.Adam, fused=True),
}
INJECTED = "clean", "uniform40", "pair30"
MOST_ROWS, HELD_OUT_SHARE = 2500, 0.2


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--sets", nargs="+", default=["digits"], help="their names")
    options = parser.parse_args()
    n_seeds, n_epochs = (1, 3) if options.quick else (3, 100)
    torch.set_num_threads(1)
    known = {data.name: data for data in load_all(None)}
    if options.data:
        known |= {data.name: data for data in load_all(options.data)}
    if unknown := set(options.sets) - set(known):
        raise SystemExit(f"There is no set named {', '.join(unknown)}.")

    rows = {}
    for data in map(known.get, options.sets):
        for noise in ["real"] if data.kind == "real" else INJECTED:
            runs = [run_case(data, noise, seed, n_epochs) for seed in range(n_seeds)]
            rows[f"{data.name}, {noise}"] = 100 * np.mean(runs, axis=0)
            print(data.name, noise, "done", flush=True)
    columns = [
        f"{optimizer}, {when}: {loss}"
        for optimizer in OPTIMIZERS
        for when in ("last", "stopped")
        for loss in LOSSES
    ]
    table = pd.DataFrame.from_dict(rows, "index", columns=columns)
    write_table(table, options.out / "networks_accuracy.md", ".1f")


def run_case(data: DataSet, noise: str, seed: int, n_epochs: int) -> np.ndarray:
    """Return accuracies by optimizer, then by last or best epoch, then by loss."""
    # Embeddings are standardised too, so that one learning rate suits all sets.
    part = split(data._replace(is_embedding=False), seed, MOST_ROWS)
    y = part.y_noisy if noise == "real" else spoil(part.X, part.y, noise, seed)[1]
    tensors = [
        as_tensor(part.X[:MOST_ROWS]),
        torch.tensor(y[:MOST_ROWS]),
        as_tensor(part.X_test),
        torch.tensor(part.y_test),
    ]
    results = [
        [accuracies(loss, make, *tensors, seed, n_epochs) for loss in LOSSES.values()]
        for make in OPTIMIZERS.values()
    ]
    return np.swapaxes(results, 1, 2).ravel()


def as_tensor(X) -> torch.Tensor:
    return torch.tensor(X.toarray() if sparse.issparse(X) else X, dtype=torch.float32)


def accuracies(
    loss, make_optimizer, X, y, X_test, y_test, seed, n_epochs
) -> tuple[float, float]:
    torch.manual_seed(seed)
    n_held = int(HELD_OUT_SHARE * len(y))
    n_classes = int(max(y.max(), y_test.max())) + 1
    layers = torch.nn.Linear(X.shape[1], 256), torch.nn.Linear(256, n_classes)
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1])
    optimizer = make_optimizer(network.parameters())

    def score(X, y) -> float:
        return (network(X).argmax(dim=1) == y).float().mean().item()

    best, stopped = -1.0, 0.0
    for _ in range(n_epochs):
        for rows in (n_held + torch.randperm(len(y) - n_held)).split(128):
            loss(network(X[rows]), y[rows]).backward()
            optimizer.step()
            optimizer.zero_grad()
        # The held-out labels are as noisy as the rest.
        if (held_out := score(X[:n_held], y[:n_held])) > best:
            best, stopped = held_out, score(X_test, y_test)
    return score(X_test, y_test), stopped


if __name__ == "__main__":
    main()
