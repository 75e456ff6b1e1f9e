"""The objectives of the noise model and of the review model, against plain versions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import expit, log_softmax, logit, softmax
from support import gaussians, spoil

from sk_bitempered import find_label_issues
from sk_bitempered.audit._labels import audit_labels, check_given_labels
from sk_bitempered.audit._noise.dependence import annotator_exponents
from sk_bitempered.audit._noise.objective import NoiseObjective
from sk_bitempered.audit._noise.transitions import list_cells
from sk_bitempered.audit._review.model import ReviewModel, review_inputs


def observe(y, table, weight=None, trusted=None):
    return audit_labels(*check_given_labels(y, table, None), weight, trusted)


def mixed_sources(random):
    """Return a full annotator, one that never says 2, a rule, and a sparse one."""
    table = 1.0 * random.integers(3, size=(50, 4))
    table[:, 1] %= 2
    table[:, 2] = np.where(table[:, 2] == 1, 1, np.nan)
    table[5:, 3] = np.nan
    return table


@pytest.mark.parametrize("has_annotators", [False, True])
@pytest.mark.parametrize(
    "bias", [0, 4]
)  # a large one passes the bound on a class's size
def test_the_gradient_is_that_of_the_cost(has_annotators, bias):
    random = np.random.default_rng(0)
    table = mixed_sources(random) if has_annotators else None
    labels = observe(
        np.arange(50) % 3, table, random.random(50), random.random(50) < 0.2
    )
    factors = random.uniform(0.3, 1, labels.annotations.n_annotators)
    objective = NoiseObjective(random.normal(size=(2, 3, 50)), labels, factors)
    at = random.normal(size=objective.start().shape)
    at[2] += bias
    assert_allclose(
        objective(at)[1], approx_fprime(at, lambda v: objective(v)[0]), atol=1e-4
    )


def test_the_transitions_are_those_of_the_whole_table():
    random, k = np.random.default_rng(0), 8
    table = 1.0 * random.integers(k, size=(40, 3))
    table[:, 1] %= 2
    table[4:, 2] = np.nan
    labels = observe(None, table)
    objective = NoiseObjective(random.normal(size=(1, k, 40)), labels, np.ones(3))
    at = random.normal(size=objective.start().shape)
    parameters, cells = objective.split(at), objective.cells
    _, annotator, label, _ = labels.annotations
    assert len(cells.seen) < len(label) * k  # some cells are left to the product

    ability = (
        np.log(0.95 / 0.05 * (k - 1))
        + parameters.ability
        + parameters.annotator_ability
    )
    logits = np.where(np.eye(k), ability[:, None, None], parameters.confusion)
    logits += parameters.label_bias[:, None]
    own = np.tile(parameters.annotator_bias[:, None], k)
    own.ravel()[cells.in_outcomes] += parameters.annotator_confusion
    logits[annotator, label] += own
    expected = log_softmax(logits, axis=1)[annotator, label]
    assert_allclose(objective.model(at).log_transitions, expected)
    numerical = approx_fprime(at, lambda v: objective(v)[0])
    assert_allclose(objective(at)[1], numerical, atol=1e-4)


def test_each_annotator_s_outcomes_are_a_distribution():
    random = np.random.default_rng(0)
    table = mixed_sources(random)
    labels = observe(None, table)
    objective = NoiseObjective(random.normal(size=(1, 3, 50)), labels, np.ones(4))
    model = objective.model(random.normal(size=objective.start().shape))
    of = [
        np.exp(model.log_transitions[labels.annotations.annotator == a])
        for a in range(3)
    ]
    assert_allclose(of[0].sum(axis=0), 1)
    assert (of[1].sum(axis=0) < 1).all()  # the rest is for the label that it never used
    silent = np.exp(model.log_silence)
    assert_allclose(silent + silent * of[2][0], 1)


def test_the_review_model_s_gradient_is_that_of_its_cost():
    random = np.random.default_rng(0)
    annotations = observe(None, mixed_sources(random)).annotations
    posterior, scores = (
        random.dirichlet(np.ones(3), 50).T,
        random.normal(size=(2, 3, 50)),
    )
    inputs = review_inputs(posterior, list(scores), annotations)
    model = ReviewModel(inputs, random.integers(3, size=50), random.random(50) < 0.5)
    at = random.normal(size=model.variables.shape)
    assert_allclose(
        model.cost(at)[1], approx_fprime(at, lambda v: model.cost(v)[0]), atol=1e-4
    )
    assert (model.variables[2:4] >= 0).all()


def test_copies_share_one_vote_and_others_keep_theirs():
    random = np.random.default_rng(0)
    truth = random.integers(2, size=2000)
    table = (truth[:, None] + (random.random((2000, 3)) < 0.3)) % 2
    factors = annotator_exponents(
        observe(None, table[:, [0, 0, 0, 1, 2]]), truth, truth
    )
    assert_allclose(factors, [1 / 3, 1 / 3, 1 / 3, 1, 1], atol=0.01)


def test_errors_against_the_vote_do_not_look_like_copies():
    random = np.random.default_rng(0)
    table = (random.integers(2, size=(2000, 1)) + (random.random((2000, 3)) < 0.3)) % 2
    labels = observe(None, table)
    assert_allclose(annotator_exponents(labels, labels.vote, labels.vote), 1)


def test_annotators_who_share_few_rows_do_not_look_like_copies():
    random = np.random.default_rng(0)
    truth, table = random.integers(2, size=1000), np.full((1000, 200), np.nan)
    for who in random.integers(200, size=(8, 1000)):
        table[np.arange(1000), who] = (truth + (random.random(1000) < 0.3)) % 2
    # Each shares rows with dozens of others, whose chance correlations must not add up.
    assert annotator_exponents(observe(None, table), truth, truth).mean() > 0.7


def test_a_rare_class_does_not_take_over_a_noisy_region():
    random = np.random.default_rng(0)
    x = random.normal(size=20_000)
    y = np.where((x > 0.5) & (random.random(len(x)) < 0.3), 2, x < -1)
    probabilities = softmax(np.column_stack([0 * x, -4 * (x + 1), 0.5 * x - 3]), axis=1)
    weight = find_label_issues(None, y, pred_probs=probabilities).training_weight
    # The bound on a class is twice its votes, and it is a soft one.
    assert weight[y == 2].sum() < 2.1 * np.sum(y == 2)


def test_rules_are_copies_only_if_they_fire_together_within_a_class():
    random = np.random.default_rng(0)
    truth, labels = random.integers(2, size=2000), np.array([0, 0, 1])
    fires = random.random((2000, 3)) < np.where(truth[:, None] == labels, 0.9, 0.2)
    table = np.where(fires, labels, np.nan)[:, [0, 0, 1, 2]]
    factors = annotator_exponents(observe(None, table), truth, truth)
    assert_allclose(factors, [0.5, 0.5, 1, 1], atol=0.05)


def test_errors_are_listed_where_the_answers_bear_on_them():
    nan, k = np.nan, 4
    table = np.array([[0, 1], [2, nan], [nan, 2], *[[3, nan]] * k])
    guesses = np.array([[0, 3, 2, 3, 3, 3, 3]])
    cells = list_cells(observe(None, table).annotations, np.ones(7), guesses, k)
    found = {
        (*divmod(by_label, k), by_class % k)
        for by_label, by_class in zip(cells.in_by_label, cells.in_by_class, strict=True)
    }
    right = {(a, j, j) for a in range(2) for j in range(k)}
    by_each_other, by_guess = {(0, 0, 1), (1, 1, 0)}, {(0, 2, 3)}
    by_count = {(0, 3, z) for z in range(k)}
    assert found == right | by_each_other | by_guess | by_count


def test_the_training_weights_follow_their_formula():
    X, true = gaussians(400, [3, 1], 3)
    issues = find_label_issues(X, spoil(true, 0.1))
    given, table = issues.given_label, issues.class_probabilities
    weight = expit(logit(issues.label_quality) - 1)
    sizes = np.where(issues.is_issue[:, None], table, np.eye(2)[given]).sum(axis=0)
    factors = (sizes + 1) / (np.bincount(given, weight) + 1)
    assert issues.is_issue.any()
    assert_allclose(issues.training_weight, weight * factors[given])
