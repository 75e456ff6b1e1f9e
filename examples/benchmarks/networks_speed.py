"""The cost of the loss and its gradient in PyTorch and in JAX, in float32.

    python examples/benchmarks/networks_speed.py [--out docs]

This needs the `benchmarks` and `torch` extras, and a C++ compiler for `torch.compile`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
import pandas as pd
import torch
from jax_bitempered_loss.loss import bi_tempered_logistic_loss
from reporting import best_time, geometric_mean, machine, option_parser, write_table

import sk_bitempered.jax
from sk_bitempered.torch import BiTemperedLoss

SHAPES = [(128, 7), (1024, 10), (256, 100), (256, 1000), (64, 20_000)]


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--t1", type=float, default=0.8)
    parser.add_argument("--t2", type=float, default=1.2)
    options = parser.parse_args()
    torch.set_num_threads(1)
    print(f"{machine()}, PyTorch {torch.__version__}, JAX {jax.__version__}")

    rows, random = {}, np.random.default_rng(0)
    for shape in SHAPES[: 1 if options.quick else None]:
        logits = 3 * random.standard_normal(shape, np.float32)
        case = logits, random.integers(shape[1], size=shape[0]), options.t1, options.t2
        name = "{:,} × {:,}".format(*shape)
        rows[name] = race_in_torch(*case) | race_in_jax(*case)
        print(name, rows[name], flush=True)
    table = pd.DataFrame.from_dict(rows, "index").rename_axis("rows × classes")
    table.loc["geometric mean"] = table.apply(geometric_mean)
    write_table(table, options.out / "networks_speed.md", ".1f")


def race_in_torch(logits: Any, y: Any, t1: float, t2: float) -> dict[str, float]:
    logits, y = torch.tensor(logits, requires_grad=True), torch.tensor(y)

    def seconds(loss: Callable[..., Any]) -> float:
        def step() -> None:
            logits.grad = None
            loss(logits, y).backward()

        return warm_time(step)

    ours = BiTemperedLoss(t1, t2)
    cross_entropy = seconds(torch.nn.CrossEntropyLoss())
    compiled = torch.compile(ours, fullgraph=True, dynamic=False)
    return {
        "eager, in cross entropies": seconds(ours) / cross_entropy,
        "compiled, in cross entropies": seconds(compiled) / cross_entropy,
    }


def race_in_jax(logits: Any, y: Any, t1: float, t2: float) -> dict[str, float]:
    def seconds(loss: Callable[..., Any], labels: Any) -> float:
        step = jax.jit(jax.value_and_grad(lambda a, y: loss(a, y, t1, t2).mean()))
        call = partial(step, *jax.device_put((logits, labels)))
        return warm_time(lambda: jax.block_until_ready(call()))

    authors = seconds(bi_tempered_logistic_loss, jax.nn.one_hot(y, logits.shape[1]))
    ours = seconds(sk_bitempered.jax.bi_tempered_loss, y)
    return {"JAX, times as fast as the authors' loss": authors / ours}


def warm_time(work: Callable[[], Any]) -> float:
    """Return the best time, after a run that compiles."""
    work()
    return min(best_time(work) for _ in range(5))


if __name__ == "__main__":
    main()
