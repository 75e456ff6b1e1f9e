"""Turn the robustness benchmark's results into tables and figures."""

from pathlib import Path

import pandas as pd
from label_noise import KINDS
from matplotlib.figure import Figure
from reporting import with_mean, write_table
from robustness_cases import N_ROUNDS, REVIEWED_SHARE

COLOURS = {
    "LogisticRegression": "#cccccc",
    "tuned": "#8c8c8c",
    "cleanlab": "#fb7504",
    "BiTemperedClassifier": "#e3aee6",
    "BiTemperedClassifierCV": "#c65ccc",
    "NoiseCorrectedClassifier": "#067476",
}
METHODS = list(COLOURS)
NAMES = {"tuned": "logistic regression, tuned"}
SHORT = dict(
    zip(METHODS, ["plain", "tuned", "cleanlab", "ours", "CV", "corrected"], strict=True)
)
LAST_ROUND = f"round {N_ROUNDS}"
DEFAULT_FILTER = "cleanlab, prune_by_noise_rate, logistic"


class Results:
    def __init__(self, rows: pd.DataFrame) -> None:
        self.rows = rows

    def has(self, kind: str) -> bool:
        return bool((self.rows["kind"] == kind).any())

    def means(self, kind: str, measure: str) -> pd.DataFrame:
        """Return the mean over the seeds, in percent: (data, noise) by method."""
        chosen = self.rows[
            self.rows["kind"].eq(kind) & self.rows["measure"].eq(measure)
        ]
        return 100 * chosen.pivot_table("value", ["data", "noise"], "method")

    def under(self, kind: str, measure: str, noise: str) -> pd.DataFrame:
        table = self.means(kind, measure).xs(noise, level="noise")
        return table.dropna(axis=1, how="all")

    def lost(self, kind: str) -> pd.DataFrame:
        """Measure from tuned logistic regression on clean labels, set by set."""
        reference = self.under(kind, "accuracy", "clean")["tuned"]
        return self.means(kind, "accuracy").rsub(reference, axis=0, level="data")


def report(rows: pd.DataFrame, out: Path) -> None:
    results = Results(rows)

    def write(table: pd.DataFrame, name: str, style: str = ".1f") -> None:
        write_table(table.rename(NAMES), out / f"{name}.md", style)

    lost = results.lost("table")
    write(by_noise(lost), "lost_tables", ".2f")
    by_data = lost.loc[(slice(None), list(KINDS)), METHODS].groupby("data").mean()
    write(by_data.rename(columns=SHORT), "lost_by_table")
    precision = best_cleanlab(results.means("table", "precision"))
    write(
        with_mean(precision.groupby("noise").mean().loc[[*KINDS, "rare, noisy"]]),
        "audit_tables",
    )
    write(log_losses(results), "log_losses", ".3f")
    write(confidence(results), "confidence", ".3g")
    write(clean_labels(results), "clean_labels", ".3g")
    if results.has("text"):
        write(by_noise(results.lost("text")), "lost_text", ".2f")
    if results.has("embedding"):
        accuracy = results.under("embedding", "accuracy", "uniform20")[METHODS]
        write(accuracy.rename(columns=SHORT), "many_classes")
    if results.has("real"):
        real = results.lost("real").xs("real", level="noise")
        accuracy = with_mean(results.under("real", "accuracy", "real")[METHODS])
        accuracy.loc["points lost"] = real[METHODS].mean()
        write(accuracy.rename(columns=SHORT), "real_noise")
        write(with_mean(audit_of_real_sets(results)), "audit_real")
        write(reviews(results), "reviews")
        write(picks(results), "picks")
        write(intervals(results), "intervals")
        draw_reviews(results, out / "images" / "reviews.png")


def by_noise(lost: pd.DataFrame) -> pd.DataFrame:
    table = lost.groupby("noise").mean().loc[["clean", *KINDS], METHODS].T
    table.insert(0, "points lost", table[list(KINDS)].mean(axis=1))
    return table


def best_cleanlab(table: pd.DataFrame) -> pd.DataFrame:
    """Set ours beside the one of cleanlab's variants that has the best mean."""
    best = table.filter(like="cleanlab").mean().idxmax()
    return table[["ours", best]].set_axis(["audit", "cleanlab"], axis=1)


def audit_of_real_sets(results: Results) -> pd.DataFrame:
    columns = {}
    for noise, title in ("real", "AP"), ("quarter", "AP, quarter"):
        precision = best_cleanlab(results.under("real", "precision", noise))
        columns |= {
            title: precision["audit"],
            f"cleanlab's {title}": precision["cleanlab"],
        }
    brier = results.means("real", "Brier").groupby("data").mean()
    flagged = results.under("real", "flagged", "clean")
    return pd.DataFrame(
        columns
        | {
            "Brier": brier["ours"],
            "Brier, all right": brier["all right"],
            "clean flagged": flagged["ours"],
            "cleanlab's flagged": flagged[DEFAULT_FILTER],
        }
    )


def log_losses(results: Results) -> pd.DataFrame:
    rows = {}
    for kind, title in ("real", "Real noise"), ("table", "Tables"), ("text", "Text"):
        if results.has(kind):
            losses = results.means(kind, "log loss")[METHODS] / 100
            is_noisy = losses.index.isin(["real", *KINDS], level="noise")
            rows[title] = losses[is_noisy].mean()
    return pd.DataFrame(rows).T.rename(columns=SHORT)


def confidence(results: Results) -> pd.DataFrame:
    """Return the mean over the sets of |mean confidence - accuracy|, in points."""
    rows = {}
    for title, kind, noise in (
        ("Clean tables", "table", "clean"),
        ("Clean tables, raw units", "table", "raw"),
        ("Clean text", "text", "clean"),
        ("Sets with real noise, true labels", "real", "clean"),
        ("Sets with real noise, as labelled", "real", "real"),
        ("Tables, uniform20", "table", "uniform20"),
    ):
        if results.has(kind):
            sure, right = (
                results.under(kind, m, noise) for m in ("confidence", "accuracy")
            )
            rows[title] = (sure - right)[METHODS].abs().mean()
    return pd.DataFrame(rows).T.rename(columns=SHORT)


def clean_labels(results: Results) -> pd.DataFrame:
    rows = {}
    for kind, title in (
        ("table", "tables"),
        ("text", "text"),
        ("real", "sets with real noise"),
    ):
        if results.has(kind):
            loss = results.under(kind, "log loss", "clean").mean()
            rows[f"Accuracy, {title}"] = results.under(kind, "accuracy", "clean").mean()
            rows[f"Log loss over tuned, {title}"] = loss / loss["tuned"]
    raw = results.under("table", "log loss", "raw").mean()
    rows["Log loss over tuned, raw tables"] = raw / raw["tuned"]
    rows["Balanced accuracy, rare classes"] = results.under(
        "table", "balanced accuracy", "rare"
    ).mean()
    for title, measure, noise in (
        ("Rows flagged, tables", "flagged", "clean"),
        ("Rows flagged, rare classes", "flagged in rare classes", "rare"),
    ):
        flagged = results.under("table", measure, noise).mean()
        default = flagged[DEFAULT_FILTER]
        rows[title] = pd.Series({"cleanlab": default, METHODS[-1]: flagged["ours"]})
    if results.has("events"):
        ratios = results.means("events", "mean over true rate") / 100
        rows["Rare events: mean probability over the rate"] = ratios.mean()
    return pd.DataFrame(rows).T.reindex(columns=METHODS).rename(columns=SHORT)


def reviews(results: Results) -> pd.DataFrame:
    titles = {
        "cleanlab, reviewed": "cleanlab",
        "true labels alone": "true labels alone",
        LAST_ROUND: "corrected",
    }
    table = results.under("real", "accuracy", "real")[list(titles)]
    table = with_mean(table.join(results.under("real", "rate error", "real")))
    lost = results.lost("real").xs("real", level="noise").mean()
    table.loc["points lost"] = lost[list(titles)]
    return table.rename(columns=titles | {"reviewed": "error of noise_rate"})


def picks(results: Results) -> pd.DataFrame:
    rows = {}
    for noise, title in ("real", "as labelled"), ("clean", "all labels right"):
        accuracy = results.under("real", "accuracy", noise)
        gains = accuracy.filter(like="picked").sub(accuracy[METHODS[-1]], axis=0)
        for name, gain in gains.items():
            summary = {"mean": gain.mean(), "worst": gain.min(), "on": gain.idxmin()}
            rows[f"{name.removeprefix('picked: ')}, {title}"] = summary
    return pd.DataFrame(rows).T


def intervals(results: Results) -> pd.DataFrame:
    error, covered, width = (
        results.under("real", measure, "real")
        for measure in ("error", "covered", "width")
    )
    columns = {"error": error.mean(), "covered": covered.mean()}
    columns |= {"on the worst set": covered.min(), "width": width.mean()}
    return pd.DataFrame(columns).rename_axis(None)


def draw_reviews(results: Results, path: Path) -> None:
    accuracy = results.under("real", "accuracy", "real").mean()
    ours = accuracy[[METHODS[-1], *accuracy.filter(like="round").index]]
    shares = [100 * REVIEWED_SHARE * i / N_ROUNDS for i in range(len(ours))]
    figure = Figure(figsize=(6.5, 3.8), layout="constrained")
    ax = figure.subplots()
    ax.plot(shares, ours, "o-", color=COLOURS[METHODS[-1]], label=METHODS[-1])
    peer = accuracy[["cleanlab", "cleanlab, reviewed"]]
    ax.plot(
        [0, 100 * REVIEWED_SHARE],
        peer,
        "s-",
        color=COLOURS["cleanlab"],
        label="cleanlab",
    )
    best = results.under("real", "accuracy", "clean")["tuned"].mean()
    ax.axhline(
        best,
        color="#8c8c8c",
        ls="--",
        label="tuned logistic regression, all labels right",
    )
    ax.set(
        xlabel="rows reviewed, %",
        ylabel="test accuracy, %",
        title="Mean of the sets with real noise",
    )
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(0, 0.93))
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=120)
