"""Turn the robustness benchmark's results into tables and a figure."""

from pathlib import Path

import pandas as pd
from label_noise import KINDS
from matplotlib.figure import Figure
from reporting import write_table

COLOURS = {
    "LogisticRegression": "#cccccc",
    "tuned": "#8c8c8c",
    "cleanlab": "#fb7504",
    "BiTemperedClassifier": "#e3aee6",
    "BiTemperedClassifierCV": "#c65ccc",
    "NoiseCorrectedClassifier": "#067476",
}
METHODS = list(COLOURS)
NAMES = {"tuned": "logistic regression, tuned", "cleanlab": "cleanlab, tuned"}


def report(results: pd.DataFrame, out: Path) -> None:
    def means(kind: str, measure: str) -> pd.DataFrame:
        chosen = results[(results["kind"] == kind) & (results["measure"] == measure)]
        return chosen.pivot_table("value", ["data", "noise"], "method")

    dense = points_lost(means("dense", "accuracy"))
    write_table(by_noise(dense), out / "lost_dense.md")
    draw(by_noise(dense), out / "images" / "robustness.png")
    by_data = dense.drop("clean", level="noise").groupby("data").mean()
    write_table(by_data[METHODS].rename(columns=NAMES), out / "lost_by_data.md", ".1f")
    if "cold search" in dense:
        both = dense.dropna()
        both = by_noise(both, ["BiTemperedClassifierCV", "cold search"])
        write_table(both, out / "warm_starts.md")

    rare = 100 * means("dense", "balanced accuracy").droplevel("noise")
    rare.loc["mean"] = rare.mean()
    write_table(rare.iloc[:, ::-1], out / "rare_classes.md", ".1f")

    measures = "precision", "F1", "flagged"
    audit = audit_table(*(means("dense", m).groupby("noise").mean() for m in measures))
    audit = audit.loc[["clean", *KINDS]]
    audit.loc["mean of the six"] = audit.loc[list(KINDS)].mean()

    if (results["kind"] == "text").any():
        text = by_noise(points_lost(means("text", "accuracy")))
        write_table(text, out / "lost_text.md")
    if (results["kind"] == "real").any():
        real = 100 * means("real", "accuracy").droplevel("noise")[METHODS]
        write_table(real.rename(columns=NAMES).T, out / "real_noise.md", ".1f")
        found = audit_table(*(means("real", m).droplevel("noise") for m in measures))
        audit = pd.concat([audit, found])
    write_table(audit, out / "audit.md", ".3f")


def points_lost(accuracy: pd.DataFrame) -> pd.DataFrame:
    """Measure from tuned logistic regression on clean labels, set by set."""
    reference = accuracy["tuned"].xs("clean", level="noise")
    return 100 * accuracy.rsub(reference, axis=0, level="data")


def by_noise(lost: pd.DataFrame, methods: list[str] = METHODS) -> pd.DataFrame:
    table = lost.groupby("noise").mean().loc[["clean", *KINDS], methods].T
    table.insert(0, "points lost", table[list(KINDS)].mean(axis=1))
    return table.rename(NAMES)


def audit_table(
    precision: pd.DataFrame, f1: pd.DataFrame, flagged: pd.DataFrame
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "average precision": precision["ours"],
            "cleanlab's better score": precision.drop(columns="ours").max(axis=1),
            "F1": f1["ours"],
            "cleanlab's F1": f1["cleanlab"],
            "share flagged": flagged["ours"],
            "cleanlab's share": flagged["cleanlab"],
        }
    )


def draw(table: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    overall, each = figure.subplots(1, 2, width_ratios=[1, 2])
    colours = list(COLOURS.values())
    bars = overall.barh(table.index, table["points lost"], color=colours)
    overall.bar_label(bars, fmt="%.1f", padding=3)
    overall.set(title="Mean of six kinds of noise", xlabel="points of accuracy lost")
    overall.invert_yaxis()
    table[list(KINDS)].T.plot.bar(
        ax=each, color=colours, rot=0, legend=False, width=0.8
    )
    each.set(title="By kind", xlabel="", ylabel="points lost")
    for ax in overall, each:
        ax.spines[["top", "right"]].set_visible(False)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=120)
