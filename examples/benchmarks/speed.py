"""Time every interface beside its fastest peer, and write the docs' table and figure.

python examples/benchmarks/speed.py [--data FOLDER] [--quick] [--only GROUP ...]
"""

import warnings
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import speed_cases as cases
import speed_races as races
from data_sets import DataSet, load_all, split
from label_noise import spoil
from matplotlib.figure import Figure
from reporting import Cache, geometric_mean, machine, option_parser, write_table
from speed_growth import growth

BOUND = 0.005  # on the probabilities of 99% of the rows
MOST_TUNED_LABELS = 300_000  # rows times classes; beyond, the peer tunes for minutes
PARTS = {
    "tables": "Fit: standardised tables",
    "raw": "Fit: raw columns",
    "embeddings": "Fit: embeddings",
    "text": "Fit: text",
    "generated": "Fit: generated shapes, and hashed text",
    "large": "Fit: large embeddings and text",
    "lasso, small": "Lasso: five small tables",
    "lasso": "Lasso: other tables, and text",
    "choosing": "Default fit, against our own fit at its C",
    "default, tables": "Default fit, against tuning: tables",
    "default, embeddings": "Default fit, against tuning: embeddings",
    "search, tables": "Search, against tuning: tables",
    "search, embeddings": "Search, against tuning: embeddings",
    "audit, tables": "Finding labels, against cleanlab: tables",
    "audit, embeddings": "Finding labels, against cleanlab: embeddings",
    "corrected, tables": "Corrected fit, against cleanlab: tables",
    "corrected, embeddings": "Corrected fit, against cleanlab: embeddings",
    "jax fit": "Fit, against the authors' JAX loss",
    "jax loss": "The loss alone, against the authors'",
    "predict": "predict",
    "predict_proba": "predict_proba",
    "predict, one row": "predict, one row",
    "predict_proba, one row": "predict_proba, one row",
    "import": "import sk_bitempered",
}


def groups(sets: list[DataSet], quick: bool, cache: Cache) -> dict[str, Iterator]:
    tables = [data for data in sets if data.kind == "table"]
    # The slowest peers get the sets that they can finish in seconds.
    small = [d for d in tables if d.X.size * (d.y.max() + 1) < (1e4 if quick else 2e6)]
    tables, size = small if quick else tables, 20_000 if quick else 1_000_000
    text, embeddings, noisy = cases.texts(sets), cases.embeddings(sets), ("uniform20",)
    parts = (split(data, seed=0) for data in tables)
    short = (DataSet(p.name, *spoil(p.X, p.y, "uniform20", seed=0)) for p in parts)
    wide = chain(cases.generated(quick), [cases.hashed(text[-1])])
    others = chain(cases.whole(small[1::2], "table", noisy), text[1:4:2])
    real = [
        cases.at_most(data, MOST_TUNED_LABELS // (data.y.max() + 1))
        for data in embeddings
        if not data.name.endswith(cases.BOTH)
    ]
    return {
        "tables": races.fits("tables", cases.whole(tables, "table", cases.BOTH), cache),
        "raw": races.fits("raw", tables, cache),
        "embeddings": races.fits("embeddings", embeddings, cache),
        "text": races.fits("text", text, cache),
        "generated": races.fits("generated", wide, cache),
        "large": races.fits("large", cases.large(quick), cache),
        "lasso": chain(
            races.lassos("lasso, small", cases.whole(small[::2], "table", noisy)),
            races.lassos("lasso", others),
        ),
        "searches": chain(
            races.searches("tables", short, cache),
            races.searches("embeddings", real, cache),
        ),
        "predictions": races.predictions(size),
        "import": races.imports(),
        "jax": chain(
            races.against_authors_fit(cases.whole(tables, "table", noisy)),
            races.against_authors_loss(size),
        ),
    }


def ratios_by_part(results: pd.DataFrame) -> dict[str, pd.Series]:
    ratios = (results["peer_seconds"] / results["seconds"]).set_axis(results["case"])
    found = {
        title: ratios[results["part"].eq(p).to_numpy()] for p, title in PARTS.items()
    }
    return {title: of_part for title, of_part in found.items() if len(of_part)}


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    rows = {
        title: {
            "Cases": len(ratios),
            "Times as fast": geometric_mean(ratios),
            "Worst": ratios.min(),
            "Worst case": ratios.idxmin(),
        }
        for title, ratios in ratios_by_part(results).items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("What is timed")


def distances(results: pd.DataFrame) -> pd.DataFrame:
    """Return each side's worst distance from its optimum, and its errors over BOUND."""
    rows = {}
    for part, found in results.dropna(subset="error").groupby("part", sort=False):
        rows[PARTS[part]] = {
            f"{side}: {title}": value
            for side, prefix in {"Ours": "", "Peer": "peer_"}.items()
            for title, value in {
                "objective": found[f"{prefix}excess"].max(),
                "probabilities": found[f"{prefix}error"].max(),
                f"cases over {BOUND}": str((found[f"{prefix}error"] > BOUND).sum()),
            }.items()
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("At worst")


def earlier_races(path: Path) -> pd.DataFrame:
    """Return the races of an earlier run, which a run of some groups adds to."""
    columns = list(races.Race._fields)
    found = pd.read_csv(path) if path.exists() else pd.DataFrame()
    return found if list(found) == columns else pd.DataFrame(columns=columns)


def draw(results: pd.DataFrame, path: Path) -> None:
    parts = ratios_by_part(results[results["part"] != "choosing"])
    figure = Figure(figsize=(8.5, 1.2 + 0.3 * len(parts)), layout="constrained")
    ax = figure.subplots()
    for row, ratios in enumerate(parts.values()):
        ax.plot(
            ratios, np.full(len(ratios), row), "o", color="#b3b3b3", ms=4, alpha=0.7
        )
        ax.plot(geometric_mean(ratios), row, "D", color="#c65ccc", ms=7)
    ax.axvline(1, color="black", lw=1)
    ax.set(xscale="log", xlabel="times as fast as the peer: each case, and their mean")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_yticks(range(len(parts)), list(parts))
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=120)


def main(arguments: list[str] | None = None) -> None:
    parser = option_parser(__doc__)
    parser.add_argument(
        "--only", nargs="+", help="the groups to run again, such as raw growth"
    )
    options = parser.parse_args(arguments)
    offered = groups(load_all(options.data), options.quick, Cache(options.cache))
    wanted = options.only or [*offered, "growth"]
    if unknown := set(wanted) - {*offered, "growth"}:
        parser.error(f"unknown groups {unknown}; choose from {[*offered, 'growth']}")

    print(machine())
    options.out.mkdir(parents=True, exist_ok=True)
    rows, path = [], options.out / "speed.csv"
    earlier = earlier_races(path) if options.only else None
    # The distances show who stopped short.
    with warnings.catch_warnings(action="ignore"):
        if "growth" in wanted:
            table = growth(1_000 if options.quick else 10_000)
            write_table(table, options.out / "growth.md", ".1f")
        for race in chain.from_iterable(offered.get(name, ()) for name in wanted):
            print(
                f"{race.part}: {race.case}: {race.peer_seconds / race.seconds:.2f}",
                flush=True,
            )
            rows.append(race)
            results = pd.DataFrame(rows)
            if earlier is not None and len(earlier):
                kept = earlier[
                    ~earlier["part"].isin(set(results["part"]) - {"choosing"})
                ]
                results = pd.concat([kept, results], ignore_index=True)
                results = results.drop_duplicates(["part", "case"], keep="last")
            results.to_csv(path, index=False, float_format="%.4g")
    if rows:
        write_table(summarise(results), options.out / "speed_summary.md")
        if results["error"].notna().any():
            write_table(distances(results), options.out / "speed_distances.md", ".1g")
        draw(results, options.out / "images" / "speed.png")


if __name__ == "__main__":
    main()
