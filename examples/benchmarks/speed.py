"""Time every interface beside its fastest peer, and write the tables of the docs.

python examples/benchmarks/speed.py [--data FOLDER] [--quick] [--only PART ...]
"""

import tracemalloc
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import speed_cases as cases
from data_sets import DataSet, load_all, penguins, split
from label_noise import spoil
from peers import chosen_C, cleanlab_fit, tuned_logistic
from reporting import best_time, geometric_mean, machine, option_parser, write_table
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from speed_peers import authors_fit, authors_loss, best_peer_time, exact_objective
from tqdm import tqdm

from sk_bitempered import (
    BiTemperedClassifier,
    BiTemperedClassifierCV,
    NoiseCorrectedClassifier,
)
from sk_bitempered.loss import bi_tempered_loss_and_gradient

T1, T2 = BiTemperedClassifier().t1, BiTemperedClassifier().t2
BOTH = "clean", "uniform20"


class Race(NamedTuple):
    """Seconds, and the objectives that each side reached on the same problem."""

    case: str
    seconds: float
    peer_seconds: float
    objective: float = np.nan
    peer_objective: float = np.nan


def against_logistic(data_sets: Iterable[DataSet]) -> Iterator[Race]:
    """Time the defaults. The objectives are logistic: ours is from t1 = t2 = 1."""
    for name, X, y, *_ in data_sets:
        peer = LogisticRegression(max_iter=10_000)
        yield Race(
            name,
            best_time(partial(BiTemperedClassifier().fit, X, y)),
            best_peer_time(partial(peer.fit, X, y)),
            BiTemperedClassifier(1, 1).fit(X, y).objective_,
            exact_objective(X, y, peer.coef_, peer.intercept_),
        )


def against_authors_fit(data_sets: Iterable[DataSet]) -> Iterator[Race]:
    for name, X, y, *_ in data_sets:
        ours, fit, found = BiTemperedClassifier(), authors_fit(X, y, T1, T2), []
        yield Race(
            name,
            best_time(partial(ours.fit, X, y)),
            best_time(lambda fit=fit, found=found: found.append(fit())),
            ours.objective_,
            exact_objective(X, y, *found[-1], T1, T2),
        )


def against_authors_loss(size: int, t1: float, t2: float) -> Iterator[Race]:
    random = np.random.default_rng(0)
    for k in 2, 10, 100, 1000:
        rows = 3 * random.standard_normal((size // k, k))
        arguments = rows, random.integers(k, size=len(rows)), t1, t2
        yield Race(
            f"{k} classes",
            best_time(partial(bi_tempered_loss_and_gradient, *arguments)),
            best_time(authors_loss(*arguments)),
        )


def predictions(methods: list[str], size: int) -> Iterator[Race]:
    for k in 2, 10:
        X, y = cases.generate(size, 30, k)
        ours = BiTemperedClassifier().fit(X[:2000], y[:2000])
        peer = LogisticRegression().fit(X[:2000], y[:2000])
        for method in methods:
            for rows in X[:1], X:
                yield Race(
                    f"{method}, {len(rows):,} rows, {k} classes",
                    best_time(partial(getattr(ours, method), rows)),
                    best_peer_time(partial(getattr(peer, method), rows)),
                )


def against_saga(data_sets: Iterable[DataSet]) -> Iterator[Race]:
    for name, X, y, *_ in data_sets:
        for share in 0.5, 1.0:
            ours = BiTemperedClassifier(1, 1, l1_ratio=share)
            peer = LogisticRegression(
                solver="saga", l1_ratio=share, max_iter=1000, random_state=0
            )
            yield Race(
                f"{name}, l1_ratio={share}",
                best_time(partial(ours.fit, X, y)),
                best_time(partial(peer.fit, X, y)),  # saga has one thread
                ours.objective_,
                exact_objective(X, y, peer.coef_, peer.intercept_, l1_ratio=share),
            )


def searches(
    data_sets: Iterable[DataSet], ours: Any, peer: Callable[..., Any], share: float = 1
) -> Iterator[Race]:
    """Time a search on the robustness benchmark's rows; `share` scales our time."""
    for data in data_sets:
        part = split(data, seed=0)
        X, y = spoil(part.X, part.y, "uniform20", seed=0)
        seconds = best_time(partial(ours.fit, X, y))
        yield Race(data.name, share * seconds, best_peer_time(partial(peer, X, y)))


def races(sets: list[DataSet], quick: bool) -> dict[str, Iterator[Race]]:
    dense = [data for data in sets if data.kind == "dense"]
    # The slowest peers get the sets that they can finish in seconds.
    small = [d for d in dense if d.X.size * (d.y.max() + 1) < (1e4 if quick else 2e6)]
    text, size = cases.texts(sets, BOTH), 20_000 if quick else 1_000_000
    search = BiTemperedClassifierCV()
    grid = [{"t1": [t1], "t2": [t2], "C": search.Cs} for t1, t2 in search.temperatures]
    birds = penguins()
    two_species = DataSet("two classes", birds.X[:, [0, 2]], 1 * (birds.y == 2))
    return {
        "standardised": against_logistic(cases.scaled(dense, "dense", BOTH)),
        "generated": against_logistic(cases.generated(quick)),
        "raw": against_logistic(small),
        "text": against_logistic(text),
        "hashed": against_logistic(map(cases.hashed, text[::2])),
        "penguins": against_logistic([birds, two_species]),
        "jax_fit": against_authors_fit(cases.scaled(dense, "dense", ("uniform20",))),
        "jax_loss": against_authors_loss(size, T1, T2),
        "jax_loss_odd": against_authors_loss(size, 0.7, 1.37),
        "predict": predictions(["predict", "decision_function"], size),
        "predict_proba": predictions(["predict_proba"], size),
        "saga": against_saga(cases.scaled(small[::2], "dense", ("uniform20",))),
        "saga_text": against_saga(text[1::2]),
        "grid_search": searches(
            small, search, GridSearchCV(BiTemperedClassifier(), grid).fit
        ),
        "logistic_cv": searches(
            small,
            search,
            partial(tuned_logistic, Cs=search.Cs),
            share=1 / len(search.temperatures),
        ),
        "cleanlab": searches(
            small,
            NoiseCorrectedClassifier(),
            lambda X, y: cleanlab_fit(X, y, chosen_C(tuned_logistic(X, y))),
        ),
    }


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    rows = {}
    for part, table in results.groupby("part", sort=False):
        ratios = (table["peer_seconds"] / table["seconds"]).set_axis(table["case"])
        excess = (table["objective"] / table["peer_objective"] - 1).dropna()
        rows[part] = {
            "cases": len(table),
            "times as fast": geometric_mean(ratios),
            "best": ratios.max(),
            "worst": ratios.min(),
            "worst case": ratios.idxmin(),
            "median excess objective": f"{excess.median():.0e}" if len(excess) else "",
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("part")


def growth(size: int) -> pd.DataFrame:
    """Measure whole fits: their time an iteration, and their memory on top of X."""

    def text(n_terms: int) -> tuple[Any, np.ndarray]:
        random = np.random.default_rng(0)
        shape = size // 50, 5000
        X = sparse.random(*shape, n_terms / 5000, "csr", random_state=random)
        return X, (X @ random.normal(size=(5000, 5))).argmax(axis=1)

    def dense(n_rows: int, k: int) -> tuple[Any, np.ndarray]:
        X, y = cases.generate(n_rows, 60, k)
        return X.astype(np.float32), y

    inputs = {
        f"{size // 10:,} × 60, 5 classes": partial(dense, size // 10, 5),
        f"{size:,} × 60, 5 classes": partial(dense, size, 5),
        f"{size // 10:,} × 60, 50 classes": partial(dense, size // 10, 50),
        f"sparse, {size // 5:,} non-zeros": partial(text, 10),
        f"sparse, {size * 2:,} non-zeros": partial(text, 100),
    }
    rows = {}
    for name, make in inputs.items():
        (X, y), model = make(), BiTemperedClassifier()
        seconds = best_time(partial(model.fit, X, y))
        tracemalloc.start()
        model.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        size_of_X = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes
        rows[name] = {
            "seconds": seconds,
            "ms an iteration": 1000 * seconds / model.n_iter_[0],
            "MB of X": size_of_X / 1e6,
            "MB on top": peak / 1e6,
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def main(arguments: list[str] | None = None) -> None:
    parser = option_parser(__doc__)
    parser.add_argument(
        "--only", nargs="+", help="the parts to run, such as raw growth"
    )
    options = parser.parse_args(arguments)
    parts = races(load_all(options.data), options.quick)
    wanted = options.only or [*parts, "growth"]
    if unknown := set(wanted) - {*parts, "growth"}:
        parser.error(f"unknown parts {unknown}; choose from {[*parts, 'growth']}")

    print(machine())
    with warnings.catch_warnings(
        action="ignore"
    ):  # the objectives show who stopped short
        rows = [
            {"part": part, **race._asdict()}
            for part in wanted
            if part in parts
            for race in tqdm(parts[part], part, unit=" cases")
        ]
    if rows:
        results = pd.DataFrame(rows)
        write_table(results.set_index("part"), options.out / "speed_cases.md", ".6g")
        write_table(summarise(results), options.out / "speed_summary.md")
    if "growth" in wanted:
        size = 20_000 if options.quick else 1_000_000
        write_table(growth(size), options.out / "growth.md")


if __name__ == "__main__":
    main()
