import re

import pytest
from data_sets import penguins

pytest.importorskip("torch")

import network  # noqa: E402
import networks_accuracy  # noqa: E402


def test_with_sgd_only_cross_entropy_learns_the_wrong_labels(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(network, "N_EPOCHS", 100)
    network.main(tmp_path)
    theirs, ours = re.findall(r"SGD.*: (\S+) at last", capsys.readouterr().out)
    assert float(theirs) + 0.04 < float(ours) > 0.94
    assert (tmp_path / "network.png").exists()


def test_the_benchmark_s_networks_learn():
    accuracies = networks_accuracy.run_case(penguins(), "clean", seed=0, n_epochs=30)
    assert len(accuracies) == 8
    assert accuracies.min() > 0.75
