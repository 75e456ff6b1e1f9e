"""The model of how rows get their labels, fitted by its log-posterior.

The true class z of a row is never seen. Out-of-fold predictors give it scores s, and
each annotator a labels it by a transition matrix of its own (Dawid and Skene, 1979):

    P(z | x)            = softmax_z(Σ_m w_m s_m[z] + b[z])
    P(a says j | z)     = T_a[z, j] = softmax_j(η_a[z, j])
    η_a[z, j]           = (skill + skill_a) [z = j] + popularity[j] + popularity_a[j]
                          + confusion[z, j] + confusion_a[z, j]
    P(answers | x)      = Σ_z P(z | x) Π_a T_a[z, answer of a] ^ independence_a

With one label a row there are no terms in a. A rule, which only ever names one class,
has the outcomes "fires" and "is silent" in place of the labels. docs/maths.md has the
priors.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from .annotations import Annotations, sum_by
from .logits import pin, softmax_and_normalizer
from .predictors import spread
from .rows import Observed

# Normal priors on log-odds. Gelman, Jakulin, Pittau and Su (2008) give 2.5 as a weakly
# informative scale. What sets one annotator apart has the standard one.
_SHARED_SCALE, _OWN_SCALE = 2.5, 1.0
PRIOR_ACCURACY = 0.95  # of the labels: the centre of the prior on `skill`
# The fit starts from much noise and scores of a wide spread. From flat scores and no
# noise, which is often a local optimum, the noise could go unseen.
_FIRST_ACCURACY, _FIRST_SPREAD = 0.75, 4.0
_GRADIENT_TOL, _MAX_ITER = 1e-4, 100
_LARGEST_LOGIT = 40  # keeps the optimiser's trial steps finite


class NoiseModel(NamedTuple):
    """The predictors' weights, and the log-likelihood of each outcome by true class."""

    weights: NDArray
    biases: NDArray
    of_outcomes: NDArray  # (outcomes, classes)
    of_silence: NDArray  # (classes,): of all the rules together
    cost: float = np.nan  # of the fit

    def weighted_sum(self, scores: NDArray) -> NDArray:
        """Return the ensemble's scores, as (classes, rows)."""
        return np.tensordot(self.weights.astype(scores.dtype), scores, 1)

    def prior_logits(self, scores: NDArray) -> NDArray:
        """Return log P(z | x) up to a constant, as (classes, rows)."""
        logits = self.weighted_sum(scores)
        logits += self.biases[:, None].astype(scores.dtype)
        return logits

    def log_likelihood(self, annotations: Annotations, dtype: np.dtype) -> NDArray:
        """Return log P(answers | z), as (classes, rows)."""
        if (annotations.counts() == 1).all():  # a look-up takes a third of the time
            by_outcome = np.add(self.of_outcomes, self.of_silence).T.astype(dtype, "C")
            return by_outcome.take(annotations.table.indices, axis=1)
        of_answers = annotations.table @ self.of_outcomes.astype(dtype)
        return np.add(of_answers.T, self.of_silence[:, None].astype(dtype), order="C")


class Parameters(NamedTuple):
    """Each is measured from the centre of its prior."""

    log_weights: NDArray
    biases: NDArray
    skill: NDArray
    popularity: NDArray
    confusion: NDArray  # [given, true]
    own_skill: NDArray  # of each annotator
    own_popularity: NDArray  # of each outcome
    own_confusion: NDArray  # [outcome, true]

    def flat(self) -> NDArray:
        """Return all of them as one vector."""
        return np.concatenate([np.ravel(part) for part in self])


class Transitions(NamedTuple):
    """The annotators' transition matrices, without a table of annotators × classes²."""

    logits: NDArray  # η of the outcomes that occur, as (outcomes, true classes)
    used: NDArray  # T of those
    normalizers: NDArray  # Σ_j exp η, as (annotators, true classes)
    shared: NDArray  # exp η of a label that an annotator never used, as [given, true]
    unused_right: NDArray  # exp η of the true class, if the annotator never named it


class NoiseObjective:
    """The negative log-posterior of the noise model, with its gradient.

    `scores` are (predictors, classes, rows). `independence` has a factor for each
    annotator, which is below 1 where it copies others. `slack` is a factor on the prior
    scale of the predictors' weights; at 0 they stay as they are.
    """

    def __init__(
        self,
        scores: NDArray,
        observed: Observed,
        independence: NDArray,
        slack: float = 1,
    ) -> None:
        self._scores, self._observed = np.ascontiguousarray(scores), observed
        self._independence, self._slack = independence, max(slack, 1e-3)
        table, annotator, label, n_annotators = observed.annotations
        k, weight = observed.n_classes, observed.weight
        self._weight = weight.astype(scores.dtype)
        self._by_outcome = (table.T * self._weight).tocsr()
        self._by_annotator = sum_by(annotator, n_annotators)
        self._by_label = sum_by(label, k)
        self._at_label = np.arange(len(label)), label
        self._off_diagonal = 1 - np.eye(k)

        counts = table.T @ weight
        self._is_used = counts > 0  # rows without weight must change nothing
        n_silent = weight.sum() - self._by_annotator @ counts
        self._is_rule = observed.annotations.rules(weight)
        self._is_unused = np.repeat(1.0 - self._is_rule[:, None], k, axis=1)
        self._is_unused[annotator, label] *= ~self._is_used

        self._skill = _log_odds_of_accuracy(PRIOR_ACCURACY, k)
        # A rule's prior is centred on how often it fires.
        odds = counts / np.maximum(n_silent, 1e-300)[annotator]
        odds /= 1 + observed.frequencies[label] * np.expm1(
            _log_odds_of_accuracy(_FIRST_ACCURACY, k)
        )
        is_firing = self._is_rule[annotator] & self._is_used
        self._base_logits = np.log(np.where(is_firing, odds, 1))
        # Half a label of each class is known to be right, so that none is all noise.
        shares = counts * independence[annotator]
        self._pseudo_counts = shares / (2 * (self._by_label @ shares)[label] + 1e-300)
        untrusted = np.bincount(observed.vote, weight * (observed.known < 0), k)
        self._stiffness = untrusted / observed.frequencies

        n_own = len(label) * (n_annotators > 1)
        self._shapes = [(len(scores),), (k,), (), (k,), (k, k)]
        self._shapes += [(n_annotators * (n_annotators > 1),), (n_own,), (n_own, k)]
        scales = [self._slack * _SHARED_SCALE] + 4 * [_SHARED_SCALE] + 3 * [_OWN_SCALE]
        sizes = [int(np.prod(shape)) for shape in self._shapes]
        self._precision = np.repeat(np.power(scales, -2.0), sizes)
        self._cuts = np.cumsum(sizes)[:-1]

    def start(self) -> NDArray:
        """Return the variables to start from."""
        variables = np.zeros(len(self._precision))
        parameters = self._split(variables)
        given = spread(self._scores[0], self._observed.weight)
        parameters.log_weights[...] = self._slack * np.log(
            _FIRST_SPREAD / max(given, 0.1)
        )
        skill = _log_odds_of_accuracy(_FIRST_ACCURACY, self._observed.n_classes)
        parameters.skill[...] = skill - self._skill
        return variables

    def curvature(self, variables: NDArray) -> NDArray:
        """Return the rough curvature along each variable, were the classes known."""
        parameters = self._split(variables)
        transitions = self._transitions(parameters)
        posterior = self._expectations(self._model(parameters, transitions))[1]
        counts, exposures = self._counts(posterior)
        expected = transitions.used * exposures[self._observed.annotations.annotator]
        by_logit = (counts + expected) / 2 * (1 - transitions.used)
        total, n_predictors = self._observed.weight.sum(), len(self._scores)
        of_weights = np.full(n_predictors, total / 4 / n_predictors)
        of_biases = total / 4 * self._observed.frequencies
        of_noise = self._by_parameter(by_logit, 0.0, 0.0 * exposures)
        return Parameters(of_weights, of_biases, *of_noise).flat() + self._precision

    def model(self, variables: NDArray) -> NoiseModel:
        """Return the model that the variables stand for."""
        parameters = self._split(variables)
        return self._model(parameters, self._transitions(parameters))

    def __call__(self, variables: NDArray) -> tuple[float, NDArray]:
        """Return the cost and its gradient."""
        parameters = self._split(variables)
        transitions = self._transitions(parameters)
        model = self._model(parameters, transitions)
        prior, posterior, log_likelihood = self._expectations(model)
        of_sizes, by_size = self._size_penalty(posterior @ self._weight)
        if of_sizes:  # its gradient has the form of a change in the posterior
            by_size = by_size.astype(posterior.dtype)
            posterior *= 1 - by_size[:, None] + by_size @ posterior
        counts, exposures = self._counts(posterior)
        by_logit = np.subtract(prior, posterior, out=posterior)
        by_logit *= self._weight

        # The pseudo-counts are of P(z = j | j was said), at the votes' frequencies.
        sources = transitions.used * self._observed.frequencies + 1e-300
        sources /= sources.sum(axis=1, keepdims=True)
        of_pseudo = -self._pseudo_counts @ np.log(sources[self._at_label])
        pseudo = -self._pseudo_counts[:, None] * sources
        pseudo[self._at_label] += self._pseudo_counts
        exposures += self._by_annotator @ pseudo

        annotator = self._observed.annotations.annotator
        rates = exposures / transitions.normalizers
        of_noise = self._by_parameter(
            transitions.used * exposures[annotator] - counts - pseudo,
            transitions.shared * (self._is_unused.T @ rates),
            transitions.unused_right * rates,
        )
        by_weight = np.tensordot(self._scores, by_logit, 2)
        by_bias = by_logit.sum(axis=1, dtype=float)
        gradient = Parameters(model.weights * by_weight, by_bias, *of_noise).flat()
        pull = self._precision * variables
        cost = variables @ pull / 2 + of_sizes + of_pseudo - log_likelihood
        return float(cost), gradient + pull

    def _split(self, variables: NDArray) -> Parameters:
        parts = zip(np.split(variables, self._cuts), self._shapes, strict=True)
        return Parameters(*(part.reshape(shape) for part, shape in parts))

    def _transitions(self, parameters: Parameters) -> Transitions:
        _, annotator, label, n_annotators = self._observed.annotations
        shared = parameters.confusion * self._off_diagonal
        shared += parameters.popularity[:, None]
        skill = np.full(n_annotators, self._skill + parameters.skill)
        logits = shared[label] + self._base_logits[:, None]
        if n_annotators > 1:
            skill += parameters.own_skill
            logits += parameters.own_confusion + parameters.own_popularity[:, None]
        logits[self._at_label] += skill[annotator]
        used = _bounded_exp(logits) * self._is_used[:, None]
        shared = _bounded_exp(shared) * self._off_diagonal
        right = _bounded_exp(skill[:, None] + parameters.popularity) * self._is_unused
        normalizers = self._by_annotator @ used + self._is_unused @ shared + right
        normalizers += self._is_rule[:, None]
        used /= normalizers[annotator]
        return Transitions(logits, used, normalizers, shared, right)

    def _model(self, parameters: Parameters, transitions: Transitions) -> NoiseModel:
        annotator = self._observed.annotations.annotator
        logs = np.log(transitions.normalizers) * self._independence[:, None]
        of_outcomes = np.clip(transitions.logits, -_LARGEST_LOGIT, _LARGEST_LOGIT)
        of_outcomes *= self._independence[annotator, None]
        of_outcomes -= (logs * ~self._is_rule[:, None])[annotator]
        return NoiseModel(
            _bounded_exp(parameters.log_weights) / len(self._scores),
            parameters.biases + np.log(self._observed.frequencies),
            of_outcomes,
            -logs[self._is_rule].sum(axis=0),
        )

    def _expectations(self, model: NoiseModel) -> tuple[NDArray, NDArray, float]:
        """Return P(z | x), P(z | x, answers), and the summed log P(answers | x)."""
        logits = model.prior_logits(self._scores)
        joint = model.log_likelihood(self._observed.annotations, logits.dtype)
        joint += logits
        prior, of_prior = softmax_and_normalizer(logits)
        if self._observed.annotations.n_annotators > 1:  # trusted rows test them all
            pin(joint, self._observed.known)
        posterior, of_joint = softmax_and_normalizer(joint)
        return prior, posterior, float((of_joint - of_prior) @ self._observed.weight)

    def _counts(self, posterior: NDArray) -> tuple[NDArray, NDArray]:
        """Return, by true class, each outcome's rows and each annotator's chances."""
        annotator = self._observed.annotations.annotator
        counts = (self._by_outcome @ posterior.T).astype(float)
        exposures = self._by_annotator @ counts
        exposures[self._is_rule] = posterior @ self._weight
        counts *= self._independence[annotator, None]
        return counts, exposures * self._independence[:, None]

    def _by_parameter(
        self, by_logit: NDArray, by_shared: NDArray | float, by_right: NDArray
    ) -> tuple[NDArray, ...]:
        """Gather derivatives by η into those by the parameters of the noise."""
        by_skill = self._by_annotator @ by_logit[self._at_label] + by_right.sum(axis=1)
        by_confusion = self._by_label @ by_logit + by_shared
        by_popularity = by_confusion.sum(axis=1) + by_right.sum(axis=0)
        shared = by_skill.sum(), by_popularity, by_confusion * self._off_diagonal
        if len(by_skill) == 1:
            return *shared, *np.empty((3, 0))
        return *shared, by_skill, by_logit.sum(axis=1), by_logit

    def _size_penalty(self, sizes: NDArray) -> tuple[float, NDArray]:
        """Return the cost of classes that are over twice their votes, and its gradient.

        This is the assumption that most of each class is labelled right. Without it, a
        rare class could stand in for a whole region of a common one.
        """
        sizes = sizes.astype(float) + 1e-300
        limits = 2 * self._observed.frequencies * sizes.sum()
        excess = np.maximum(np.log(sizes / limits), 0)
        return float(self._stiffness @ excess**2), 2 * self._stiffness * excess / sizes


def fit_noise_model(
    scores: NDArray, observed: Observed, independence: NDArray, slack: float
) -> NoiseModel:
    """Find the most probable noise model."""
    objective = NoiseObjective(scores, observed, independence, slack)
    start, total = objective.start(), observed.weight.sum()
    scales = np.sqrt(total / objective.curvature(start))

    def scaled(steps: NDArray) -> tuple[float, NDArray]:
        cost, gradient = objective(start + scales * steps)
        return cost / total, gradient * scales / total

    options = {"gtol": _GRADIENT_TOL, "ftol": 1e-6, "maxiter": _MAX_ITER, "maxcor": 6}
    found = minimize(scaled, 0 * start, jac=True, method="L-BFGS-B", options=options)
    return objective.model(start + scales * found.x)._replace(cost=found.fun * total)


def credence(
    model: NoiseModel, scores: NDArray, observed: Observed, slack: float
) -> float:
    """Return the Schwarz weight of a noise model, against the same model without noise.

    Overlap of the classes often explains the labels as well as noise does, and then the
    fitted noise is no finding. Annotators who disagree leave no such doubt.
    """
    if observed.annotations.counts().max() > 1:
        return 1.0
    scores, weight = np.ascontiguousarray(scores), observed.weight
    n_predictors, at_vote = len(scores), (observed.vote, np.arange(len(weight)))
    scales = _SHARED_SCALE * np.repeat(
        [max(slack, 1e-3), 1], [n_predictors, len(model.biases)]
    )
    curvature = (
        weight.sum() / 4 * np.append(np.ones(n_predictors), observed.frequencies)
    )
    units = (curvature + scales**-2) ** -0.5

    def cost(steps: NDArray) -> tuple[float, NDArray]:
        variables = units * steps
        clean = model._replace(
            weights=_bounded_exp(variables[:n_predictors]) / n_predictors,
            biases=variables[n_predictors:] + np.log(observed.frequencies),
        )
        logits = clean.prior_logits(scores)
        by_logit, normalizers = softmax_and_normalizer(logits)
        by_logit[at_vote] -= 1
        by_logit *= weight.astype(scores.dtype)
        by_weight = clean.weights * np.tensordot(scores, by_logit, 2)
        gradient = np.append(by_weight, by_logit.sum(axis=1)) + variables / scales**2
        value = (normalizers - logits[at_vote]) @ weight
        return value + np.square(variables / scales).sum() / 2, units * gradient

    options = {"gtol": 0.01, "maxiter": _MAX_ITER}
    found = minimize(cost, 0 * units, jac=True, method="L-BFGS-B", options=options)
    return float(expit(found.fun - model.cost - np.log(weight.sum()) / 2))


def _log_odds_of_accuracy(accuracy: float, n_classes: int) -> float:
    """Return the `skill` at which uniform noise leaves this share of labels right."""
    return float(np.log(accuracy / (1 - accuracy) * (n_classes - 1)))


def _bounded_exp(logits: NDArray) -> NDArray:
    return np.exp(np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT))
