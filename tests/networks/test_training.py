import re

import pytest
from data_sets import penguins

pytest.importorskip("torch")

import network  # noqa: E402
import networks_accuracy  # noqa: E402


def test_with_sgd_cross_entropy_learns_more_of_the_wrong_labels(tmp_path, capsys):
    network.main(tmp_path)
    theirs, ours = re.findall(r"SGD.*: (\S+) at last", capsys.readouterr().out)
    # That is two standard errors of the difference, on 719 test rows.
    assert float(ours) > float(theirs) + 0.04
    assert (tmp_path / "network.png").exists()


def test_the_benchmark_s_networks_learn():
    accuracies = networks_accuracy.run_case(penguins(), "clean", seed=0, n_epochs=30)
    assert len(accuracies) == 8
    assert accuracies.min() > 0.75
