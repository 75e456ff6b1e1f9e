import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sk_bitempered.audit.evidence import Evidence, label, weigh_up
from sk_bitempered.audit.noise import NoiseCost, NoiseModel
from sk_bitempered.audit.reviews import Lesson, make_features
from sk_bitempered.audit.suspicion import with_every_judge

from sk_bitempered import find_label_issues


@pytest.mark.parametrize("matrix", [None, 0.7 * np.eye(3) + 0.1])
def test_the_gradient_is_that_of_the_cost(matrix):
    random = np.random.default_rng(0)
    labelled = label(np.arange(50) % 3, random.random(50), random.random(50) < 0.2, 3)
    judges = [weigh_up(random.dirichlet(np.ones(3), 50).T, labelled) for _ in range(2)]
    cost = NoiseCost(judges, labelled, matrix)
    at = random.normal(size=cost.start()[0].shape)
    assert_allclose(cost(at)[1], approx_fprime(at, lambda v: cost(v)[0]), atol=1e-6)


def test_the_lesson_s_variance_is_that_of_its_hessian():
    random = np.random.default_rng(0)
    given, answers = random.integers(3, size=(2, 40))
    rows = make_features(
        random.dirichlet(np.ones(3), 40).T, given, [random.normal(size=(3, 40))]
    )
    lesson = Lesson(rows, answers)

    def slope(variables):
        by_logit = np.exp(lesson.log_posterior(rows, variables)) - np.eye(3)[answers].T
        return variables + lesson.gradient(rows, by_logit)

    assert np.abs(slope(lesson.variables)).max() < 1e-3
    direction = random.normal(size=len(lesson.variables))
    expected = direction @ np.linalg.solve(
        approx_fprime(lesson.variables, slope), direction
    )
    assert_allclose(lesson.variance(direction), expected, rtol=0.05)


def test_a_rare_class_does_not_take_over_a_noisy_region():
    random = np.random.default_rng(0)
    x = random.normal(size=20_000)
    y = np.where((x > 0.5) & (random.random(len(x)) < 0.3), 2, x < -1)
    probabilities = softmax(np.column_stack([0 * x, -4 * (x + 1), 0.5 * x - 3]), axis=1)
    weight = find_label_issues(None, y, pred_probs=probabilities).training_weight
    assert weight[y == 2].sum() < 2.1 * np.sum(y == 2)


def test_clean_labels_leave_a_floor_of_suspicion():
    y = np.arange(4000) % 2
    probabilities = np.where(np.eye(2)[y], 0.99, 0.01)
    probabilities[:2] = 0.5
    # Of the 1% of labels that may be drawn by chance, half are wrong.
    issues = find_label_issues(None, y, pred_probs=probabilities)
    assert 0.004 < issues.noise_rate * len(y) / 2 < 0.01


@pytest.mark.parametrize(
    ("accuracy", "n_rare", "has_a_say"),
    [(0.88, 50, True), (0.6, 50, False), (0.88, 12, False)],
)
def test_a_judge_that_suits_the_data_keeps_a_say(accuracy, n_rare, has_a_say):
    labelled = label(1 * (np.arange(100) < n_rare), None, np.zeros(100, bool), 2)
    accuracies = {"search": accuracy, "class means": 0.88, "neighbours": 0.9}
    judges = {name: Evidence(None, 1, value) for name, value in accuracies.items()}
    model = NoiseModel(np.array([0, 0, 5.0]), np.zeros(2), np.eye(2))
    of_rigid = model._replace(weights=np.ones(2))
    weights = with_every_judge(model, judges, labelled, of_rigid, credence=0).weights
    assert weights.sum() == pytest.approx(5)
    assert (weights[0] > 1) == has_a_say
