import numpy as np
import pandas as pd
import pytest
from crowd_simulation import ANNOTATORS, Cell, wrong_labels
from data_sets import penguins, split
from label_noise import KINDS, spoil
from reporting import Cache, write_table
from robustness import COLUMNS, run_case
from robustness_report import report
from support import make_data


@pytest.mark.parametrize("kind", KINDS)
def test_noise_changes_its_share_of_the_labels(kind):
    X, y = make_data(4, 2000)
    spoilt, given = spoil(X, y, kind, seed=0)
    share = 0.15 if kind == "pair30" else int(kind[-2:]) / 100
    assert np.mean(given != y) == pytest.approx(share, abs=0.015)
    is_moved = (spoilt != X).any(axis=1)
    assert (is_moved == ((given != y) & (kind == "outlier10"))).all()


def test_the_split_scales_by_its_training_part():
    part = split(penguins(), seed=0)
    assert (len(part.y), len(part.y_test)) == (199, 134)
    assert np.abs(part.X.mean(axis=0)).max() < 1e-12 < np.abs(part.X_test.mean())


def test_points_are_lost_against_tuned_logistic_regression_on_clean_labels(tmp_path):
    birds, cache = penguins(), Cache(tmp_path / "cache")
    clean, noisy, rare = (
        run_case(birds, n, 0, cache) for n in ("clean", "pair30", "rare")
    )
    rows = (
        clean + rare + [(*row[:2], kind, *row[3:]) for row in noisy for kind in KINDS]
    )
    for noise in "raw", "rare, noisy":
        rows += run_case(birds, noise, 0, cache)
    crowd = birds._replace(y_noisy=spoil(birds.X, birds.y, "uniform20", 0)[1])
    crowd = crowd._replace(answers=np.column_stack([crowd.y_noisy, birds.y]))
    for noise in "clean", "quarter", "real":
        rows += run_case(crowd, noise, 0, cache)
    report(pd.DataFrame(rows, columns=COLUMNS), tmp_path)
    before, after = (
        next(r[-1] for r in part if r[4:6] == ("accuracy", "tuned"))
        for part in (clean, noisy)
    )
    expected = f"| logistic regression, tuned | {100 * (before - after):.2f} | 0.00 |"
    assert expected in (tmp_path / "lost_tables.md").read_text()
    assert "points lost" in (tmp_path / "reviews.md").read_text()


@pytest.mark.parametrize("annotators", ANNOTATORS)
def test_a_simulated_crowd_is_no_worse_than_its_vote(annotators):
    found = wrong_labels(Cell("sorted batches", annotators, 200, "strong"), seed=0)
    assert found["ours"] < found["vote"] < 50


def test_the_cache_tells_its_arguments_apart(tmp_path):
    calls, cache = [], Cache(tmp_path)

    def total(values):
        calls.append(values)
        return values.sum()

    assert [cache(total, np.arange(n)) for n in (3, 4, 3)] == [3, 6, 3]
    assert len(calls) == 2


def test_a_table_replaces_its_place_in_a_page(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("Above\n<!-- sizes -->\nstale\n<!-- end -->\nBelow\n")
    write_table(pd.DataFrame({"n": [1.0]}, ["a"]), tmp_path / "sizes.md")
    table = "|  | n |\n| --- | --: |\n| a | 1.00 |\n"
    assert (
        page.read_text() == f"Above\n<!-- sizes -->\n\n{table}\n<!-- end -->\nBelow\n"
    )
