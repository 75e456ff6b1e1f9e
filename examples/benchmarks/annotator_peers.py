"""The usual ways to combine several answers a row. Answers are -1 where missing."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import peers
from cleanlab.multiannotator import get_label_quality_multiannotator
from robustness_cases import Case, with_missing
from sklearn.dummy import DummyClassifier


class Consensus(NamedTuple):
    labels: np.ndarray
    annotator_quality: np.ndarray
    accuracy: float = np.nan  # of the tuned model, on true test labels


def vote(answers: np.ndarray, k: int) -> Consensus:
    counts = np.column_stack([(answers == label).sum(axis=1) for label in range(k)])
    lots = np.random.default_rng(0).random(counts.shape)  # to break ties
    labels = (counts + lots / 2).argmax(axis=1)
    return Consensus(labels, share_agreeing(answers, labels))


def share_agreeing(answers: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return (answers == labels[:, None]).sum(axis=0) / (answers >= 0).sum(axis=0)


def dawid_skene(answers: np.ndarray, k: int) -> Consensus:
    rows, annotators = np.nonzero(answers >= 0)
    labels, posterior = answers[rows, annotators], np.zeros((len(answers), k))
    np.add.at(posterior, (rows, labels), 1)
    for _ in range(100):
        posterior /= posterior.sum(axis=1, keepdims=True)
        counts = np.full((answers.shape[1], k, k), 0.01)  # [annotator, given, true]
        np.add.at(counts, (annotators, labels), posterior[rows])
        logs = np.tile(np.log(posterior.mean(axis=0) + 1e-12), (len(answers), 1))
        matrices = counts / counts.sum(axis=1, keepdims=True)
        np.add.at(logs, rows, np.log(matrices)[annotators, labels])
        posterior = np.exp(logs - logs.max(axis=1, keepdims=True))
    right = np.trace(counts, axis1=1, axis2=2)
    return Consensus(posterior.argmax(axis=1), right / counts.sum(axis=(1, 2)))


def crowdlab(answers: np.ndarray, probabilities: np.ndarray) -> Consensus:
    table = pd.DataFrame(with_missing(answers), dtype=float)
    found = get_label_quality_multiannotator(table, probabilities, verbose=False)
    labels = found["label_quality"]["consensus_label"].to_numpy(int)
    quality = found["annotator_stats"]["annotator_quality"].sort_index()
    return Consensus(labels, quality.to_numpy())


def peer_consensuses(case: Case) -> dict[str, Consensus]:
    """Return each peer's consensus, with the accuracy of a model tuned on it."""
    X, answers, k = case.X, case.answers, case.truth.max() + 1
    with warnings.catch_warnings(action="ignore"):
        found = {"vote": vote(answers, k), "Dawid-Skene": dawid_skene(answers, k)}
        y = found["vote"].labels
        models = {"vote": peers.tuned_logistic(X, y)}
        probabilities = np.zeros((len(y), k))
        C = peers.chosen_C(models["vote"])
        probabilities[:, np.unique(y)] = peers.out_of_fold(X, y, C)
        found["CROWDLAB"] = crowdlab(answers, probabilities)
        for name in "Dawid-Skene", "CROWDLAB":
            y = found[name].labels  # on rules, Dawid-Skene can end with one class
            fit = peers.tuned_logistic if np.ptp(y) else DummyClassifier().fit
            models[name] = fit(X, y)
    return {
        name: consensus._replace(accuracy=models[name].score(case.X_test, case.y_test))
        for name, consensus in found.items()
    }
