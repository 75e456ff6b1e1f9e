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

from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from .._labels import Annotations, Observed, sum_by
from .._logits import bounded_exp, one_hot, pin, softmax_and_normalizer
from .._predictors import spread
from .transitions import CellTable, Margins, add_at, list_cells

# Normal priors on log-odds. Gelman, Jakulin, Pittau and Su (2008) give 2.5 as a weakly
# informative scale. What sets one annotator apart has the standard one.
SHARED_SCALE, _OWN_SCALE = 2.5, 1.0
PRIOR_ACCURACY = 0.95  # of the labels: the centre of the prior on `skill`
# The fit starts from much noise and scores of a wide spread. From flat scores and no
# noise, which is often a local optimum, the noise could go unseen.
_FIRST_ACCURACY, _FIRST_SPREAD = 0.75, 4.0
_GRADIENT_TOL = 1e-4
# Predictors of a consensus need about the weight that they have. With more slack, weak
# ones are taken for sure, and the answers for noise.
CONSENSUS_SLACK = 0.1
ROUGH_FIT = 20  # iterations, for a fit of which only the consensus is used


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
        of_answers = annotations.table @ self.of_outcomes.astype(dtype, copy=False)
        return np.add(of_answers.T, self.of_silence[:, None].astype(dtype), order="C")


class Parameters(NamedTuple):
    """Each is measured from the centre of its prior."""

    log_weights: NDArray
    biases: NDArray
    skill: NDArray
    popularity: NDArray
    confusion: NDArray  # [label, true]
    own_skill: NDArray  # of each annotator
    own_popularity: NDArray  # of each outcome
    own_confusion: NDArray  # of each cell that is seen

    def flat(self) -> NDArray:
        """Return all of them as one vector."""
        return np.concatenate([np.ravel(part) for part in self])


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
        self._independence, self._slack = independence[:, None], max(slack, 1e-3)
        table, annotator, label, n_annotators = observed.annotations
        k, weight = observed.n_classes, observed.weight
        self._weight = weight.astype(scores.dtype)
        self._by_outcome = (table.T * self._weight).tocsr()
        self._by_annotator = sum_by(annotator, n_annotators).astype(scores.dtype)
        self._by_label = sum_by(label, k).astype(scores.dtype)
        guesses = [observed.vote]
        if n_annotators > 1:
            guesses.append(self._scores.sum(axis=0).argmax(axis=0))
        self.cells = list_cells(observed.annotations, weight, np.array(guesses), k)
        self._off_diagonal = 1 - np.eye(k)

        self._in_by_label = annotator * k + label
        counts = add_at(
            np.zeros((n_annotators, k)), self._in_by_label, table.T @ weight
        )
        self._used = np.flatnonzero(counts)  # rows without weight must change nothing
        self._is_rule = observed.annotations.rules(weight)
        self._skill = _log_odds_of_accuracy(PRIOR_ACCURACY, k)
        # A rule's prior is centred on how often it fires.
        n_silent = weight.sum() - counts.sum(axis=1, keepdims=True)
        lift = np.expm1(_log_odds_of_accuracy(_FIRST_ACCURACY, k))
        odds = counts / np.maximum(n_silent, 1e-100) / (1 + observed.frequencies * lift)
        self._base = np.where(self._is_rule[:, None], odds, 1) + 1e-100
        # Half a label of each class is known to be right, so that none is all noise.
        shares = counts * self._independence
        self._pseudo_counts = shares / (2 * shares.sum(axis=0) + 1e-300)
        untrusted = np.bincount(observed.vote, weight * (observed.known < 0), k)
        self._stiffness = untrusted / observed.frequencies

        n_own = n_annotators, len(self._used), len(self.cells.seen)
        self._shapes = [(len(scores),), (k,), (), (k,), (k, k)]
        self._shapes += [(n * (n_annotators > 1),) for n in n_own]
        scales = [self._slack * SHARED_SCALE] + 4 * [SHARED_SCALE] + 3 * [_OWN_SCALE]
        sizes = [int(np.prod(shape)) for shape in self._shapes]
        self._precision = np.repeat(np.power(scales, -2.0), sizes)
        self._parts = list(starmap(slice, pairwise(np.cumsum([0, *sizes]))))

    def start(self, guess: NDArray | None = None) -> NDArray:
        """Return the variables to start from.

        With several answers a row, the annotators start with the errors that they make
        against a `guess` of each row's class, in which -1 is none.
        """
        observed, variables = self._observed, np.zeros(len(self._precision))
        parameters, k = self.split(variables), observed.n_classes
        parameters.skill[...] = _log_odds_of_accuracy(_FIRST_ACCURACY, k) - self._skill
        if guess is None:
            given = max(spread(self._scores[0], observed.weight), 0.1)
            parameters.log_weights[...] = self._slack * np.log(_FIRST_SPREAD / given)
            return variables
        counted, exposures = self._counts(one_hot(guess, k).astype(self._scores.dtype))
        expected = self._transitions(parameters).times_by_class(exposures).listed
        ratios = (counted.listed + 1) / (expected + 1)
        parameters.own_confusion[...] = np.log(ratios[self.cells.seen])
        return variables

    def curvature(self, variables: NDArray) -> NDArray:
        """Return the rough curvature along each variable, were the classes known."""
        parameters = self.split(variables)
        transitions = self._transitions(parameters)
        posterior = self._expectations(self._model(parameters, transitions))[1]
        counted, exposures = self._counts(posterior)
        expected = transitions.times_by_class(exposures).margins()
        by_label, shared, listed = (
            (a + b) / 2 for a, b in zip(counted, expected, strict=True)
        )
        # A count n at the probability T curves by n (1 - T); T is small unless listed.
        certain = listed * transitions.listed
        by_label = add_at(by_label, self.cells.in_by_label, -certain)
        shared = add_at(shared, self.cells.in_shared, -certain)
        of_noise = self._by_parameter(Margins(by_label, shared, listed - certain))
        total, n_predictors = self._observed.weight.sum(), len(self._scores)
        of_weights = np.full(n_predictors, total / 4 / n_predictors)
        of_biases = total / 4 * self._observed.frequencies
        found = Parameters(of_weights, of_biases, *of_noise).flat()
        return np.maximum(found, 0) + self._precision

    def model(self, variables: NDArray) -> NoiseModel:
        """Return the model that the variables stand for."""
        parameters = self.split(variables)
        return self._model(parameters, self._transitions(parameters))

    def __call__(self, variables: NDArray) -> tuple[float, NDArray]:
        """Return the cost and its gradient."""
        parameters = self.split(variables)
        transitions = self._transitions(parameters)
        model = self._model(parameters, transitions)
        prior, posterior, log_likelihood = self._expectations(model)
        of_sizes, by_size = self._size_penalty(posterior @ self._weight)
        if of_sizes:  # its gradient has the form of a change in the posterior
            by_size = by_size.astype(posterior.dtype)
            posterior *= 1 - by_size[:, None] + by_size @ posterior
        counted, exposures = self._counts(posterior)
        by_logit = np.subtract(prior, posterior, out=posterior)
        by_logit *= self._weight

        # The pseudo-counts are of P(z = j | j was said), at the votes' frequencies.
        pseudo, frequencies = self._pseudo_counts, self._observed.frequencies
        joint = transitions.times_by_class(frequencies + 0 * pseudo)
        totals = np.maximum(joint.over_classes(), 1e-200)
        right = joint.listed[: pseudo.size].reshape(pseudo.shape)
        of_pseudo = -np.vdot(pseudo, np.log(right / totals + 1e-300))
        sources = joint.times_by_label(pseudo / totals)
        exposures += pseudo - sources.over_labels()
        counted.by_label[...] += pseudo
        counted.shared.flat[:: len(frequencies) + 1] += pseudo.sum(axis=0)
        counted.listed[: pseudo.size] += pseudo.ravel()

        expected = transitions.times_by_class(exposures).margins()
        terms = zip(expected, sources.margins(), counted, strict=True)
        of_noise = self._by_parameter(Margins(*(e + s - c for e, s, c in terms)))
        by_weight = np.tensordot(self._scores, by_logit, 2)
        by_bias = by_logit.sum(axis=1, dtype=float)
        gradient = Parameters(model.weights * by_weight, by_bias, *of_noise).flat()
        pull = self._precision * variables
        cost = variables @ pull / 2 + of_sizes + of_pseudo - log_likelihood
        return float(cost), gradient + pull

    def split(self, variables: NDArray) -> Parameters:
        """Return views of the variables, by name."""
        parts = zip(self._parts, self._shapes, strict=True)
        return Parameters(*(variables[part].reshape(shape) for part, shape in parts))

    def _transitions(self, parameters: Parameters) -> CellTable:
        """Return T. Its factor by class is a rule's probability of being silent."""
        by_label, k = self._base.copy(), self._observed.n_classes
        own = np.zeros(len(self.cells.in_shared))
        own[: by_label.size] = self._skill + parameters.skill
        if len(by_label) > 1:
            by_label.ravel()[self._used] *= bounded_exp(parameters.own_popularity)
            own[: by_label.size] += np.repeat(parameters.own_skill, k)
            own[self.cells.seen] += parameters.own_confusion
        shared = parameters.confusion * self._off_diagonal
        shared = bounded_exp(shared + parameters.popularity[:, None])
        # The floor keeps a cell from cancelling its own product in the sums.
        own = np.maximum(bounded_exp(own), 1e-9)
        odds = CellTable.from_factors(self.cells, by_label, shared, own)
        return odds.times_by_class(1 / (odds.over_labels() + self._is_rule[:, None]))

    def _model(self, parameters: Parameters, transitions: CellTable) -> NoiseModel:
        _, annotator, label, _ = self._observed.annotations
        cells, by_label, shared, by_class, listed, _ = transitions
        dtype, of_class = self._scores.dtype, np.log(by_class)
        of_outcomes = np.log(shared).astype(dtype)[label]
        of_outcomes += of_class.astype(dtype)[annotator]
        of_outcomes += np.log(by_label.take(self._in_by_label))[:, None].astype(dtype)
        of_outcomes.put(cells.in_outcomes, np.log(listed[cells.seen]))
        # Every row has the rules' silence, so their answers count as odds against it.
        of_silence = (self._independence * of_class)[self._is_rule].sum(axis=0)
        of_rules = self._is_rule[annotator]
        of_outcomes[of_rules] -= of_class[annotator[of_rules]]
        of_outcomes *= self._independence[annotator].astype(dtype)
        return NoiseModel(
            bounded_exp(parameters.log_weights) / len(self._scores),
            parameters.biases + np.log(self._observed.frequencies),
            of_outcomes,
            of_silence,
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

    def _counts(self, posterior: NDArray) -> tuple[Margins, NDArray]:
        """Return the answers in the cells, and each annotator's rows by true class."""
        cells, annotator = self.cells, self._observed.annotations.annotator
        counts = self._by_outcome @ posterior.T
        counts *= self._independence[annotator].astype(counts.dtype)
        exposures = (self._by_annotator @ counts).astype(float)
        of_rules = self._independence[self._is_rule]
        exposures[self._is_rule] = of_rules * (posterior @ self._weight)
        listed = np.zeros(len(cells.in_shared))
        listed[cells.seen] = counts.take(cells.in_outcomes)
        by_label = add_at(0 * exposures, self._in_by_label, counts.sum(axis=1))
        shared = (self._by_label @ counts).astype(float)
        return Margins(by_label, shared, listed), exposures

    def _by_parameter(self, by_logit: Margins) -> tuple[NDArray, ...]:
        """Gather derivatives by η into those by the parameters of the noise."""
        by_label, by_shared, by_cell = by_logit
        by_skill = by_cell[: by_label.size].reshape(by_label.shape).sum(axis=1)
        shared = by_skill.sum(), by_label.sum(axis=0), by_shared * self._off_diagonal
        if len(by_skill) == 1:
            return *shared, *np.empty((3, 0))
        return *shared, by_skill, by_label.take(self._used), by_cell[self.cells.seen]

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
    scores: NDArray,
    observed: Observed,
    independence: NDArray,
    slack: float = 1,
    guess: NDArray | None = None,
    clean: NDArray | None = None,
    max_iter: int = 100,
) -> NoiseModel:
    """Find the most probable noise model.

    It starts from a `guess` of the classes, from the variables of a `clean` model and
    little noise, or else from much noise.
    """
    objective = NoiseObjective(scores, observed, independence, slack)
    start, total = objective.start(guess), observed.weight.sum()
    if clean is not None:
        start[: len(clean)], objective.split(start).skill[...] = clean, SHARED_SCALE
    if not max_iter:
        return objective.model(start)
    scales = np.sqrt(total / objective.curvature(start))

    def scaled(steps: NDArray) -> tuple[float, NDArray]:
        cost, gradient = objective(start + scales * steps)
        return cost / total, gradient * scales / total

    options = {"gtol": _GRADIENT_TOL, "ftol": 1e-6, "maxiter": max_iter, "maxcor": 6}
    found = minimize(scaled, 0 * start, jac=True, method="L-BFGS-B", options=options)
    return objective.model(start + scales * found.x)._replace(cost=found.fun * total)


def _log_odds_of_accuracy(accuracy: float, n_classes: int) -> float:
    """Return the `skill` at which uniform noise leaves this share of labels right."""
    return float(np.log(accuracy / (1 - accuracy) * (n_classes - 1)))
