"""The noise model's negative log-posterior, with its gradient.

model.py has the notation, and docs/maths.md the priors. A name that begins with `d_` is
a derivative of the cost. Derivatives in η are expected counts less observed ones.
"""

from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._labels import AuditLabels, sum_by
from .._logits import bounded_exp, one_hot, pin, softmax_and_normalizer
from .._predictors import spread
from .model import NoiseModel
from .transitions import CellTable, Margins, add_at, list_cells

# Normal priors on log-odds. Gelman, Jakulin, Pittau and Su (2008) give 2.5 as a weakly
# informative scale. What sets one annotator apart has the standard one.
SHARED_SCALE, _ANNOTATOR_SCALE = 2.5, 1.0
PRIOR_ACCURACY = 0.95  # of the labels: the centre of the prior on `ability`
# The fit starts from much noise and scores of a wide spread. From flat scores and no
# noise, which is often a local optimum, the noise could go unseen.
_FIRST_ACCURACY, _FIRST_SPREAD = 0.75, 4.0


class Parameters(NamedTuple):
    """Each is measured from the centre of its prior."""

    log_weights: NDArray
    biases: NDArray
    ability: NDArray
    label_bias: NDArray
    confusion: NDArray  # [label, true]
    annotator_ability: NDArray
    annotator_bias: NDArray  # of each outcome
    annotator_confusion: NDArray  # of each cell that is seen

    def flat(self) -> NDArray:
        """Return all of them as one vector."""
        return np.concatenate([np.ravel(part) for part in self])


class NoiseObjective:
    """The cost of the noise model's parameters, as one vector of variables.

    `scores` are (predictors, classes, rows), and `exponents` are each annotator's ω.
    `prior_width` multiplies the prior scale of the log-weights; 0 holds them at zero.
    """

    def __init__(
        self,
        scores: NDArray,
        labels: AuditLabels,
        exponents: NDArray,
        prior_width: float = 1,
    ) -> None:
        self._scores, self._labels = np.ascontiguousarray(scores), labels
        self._exponents, self._prior_width = exponents[:, None], max(prior_width, 1e-3)
        annotations, k, weight = labels.annotations, labels.n_classes, labels.weight
        table, annotator, label, _ = annotations
        n_annotators, dtype = annotations.n_annotators, scores.dtype
        self._weight = weight.astype(dtype)
        self._sum_by_outcome = (table.T * self._weight).tocsr()
        self._sum_by_annotator = sum_by(annotator, n_annotators).astype(dtype)
        self._sum_by_label = sum_by(label, k).astype(dtype)
        guesses = [labels.vote]
        if n_annotators > 1:
            guesses.append(self._scores.sum(axis=0).argmax(axis=0))
        self.cells = list_cells(annotations, weight, np.array(guesses), k)
        self._off_diagonal = 1 - np.eye(k)

        self._outcomes = annotator * k + label  # as places in a table [a, j]
        counts = add_at(np.zeros((n_annotators, k)), self._outcomes, table.T @ weight)
        self._used = np.flatnonzero(counts)  # rows without weight must change nothing
        self._is_rule = annotations.rules(weight)
        self._prior_ability = _ability(PRIOR_ACCURACY, k)
        # A rule's prior is centred on the odds that it fires on a row of another class.
        n_silent = weight.sum() - counts.sum(axis=1, keepdims=True)
        mean_lift = 1 + labels.frequencies * np.expm1(_ability(_FIRST_ACCURACY, k))
        odds = counts / np.maximum(n_silent, 1e-100) / mean_lift
        self._prior_odds = np.where(self._is_rule[:, None], odds, 1) + 1e-100
        # Half a label of each class is known to be right, so that none is all noise.
        shares = counts * self._exponents
        self._pseudo_counts = shares / (2 * shares.sum(axis=0) + 1e-300)
        untrusted = np.bincount(labels.vote, weight * (labels.known < 0), k)
        self._size_precision = untrusted / labels.frequencies

        n_own = n_annotators, len(self._used), len(self.cells.seen)
        self._shapes = [(len(scores),), (k,), (), (k,), (k, k)]
        self._shapes += [(n * (n_annotators > 1),) for n in n_own]
        scales = [self._prior_width * SHARED_SCALE]
        scales += 4 * [SHARED_SCALE] + 3 * [_ANNOTATOR_SCALE]
        sizes = [int(np.prod(shape)) for shape in self._shapes]
        self._precision = np.repeat(np.power(scales, -2.0), sizes)
        self._parts = list(starmap(slice, pairwise(np.cumsum([0, *sizes]))))

    def split(self, variables: NDArray) -> Parameters:
        """Return views of the variables, by name."""
        parts = zip(self._parts, self._shapes, strict=True)
        return Parameters(*(variables[part].reshape(shape) for part, shape in parts))

    def start(self, guess: NDArray | None = None) -> NDArray:
        """Return the variables to start from.

        With several answers a row, the annotators start with the errors that they make
        against a `guess` of each row's class, in which -1 is none.
        """
        variables, k = np.zeros(len(self._precision)), self._labels.n_classes
        parameters = self.split(variables)
        parameters.ability[...] = _ability(_FIRST_ACCURACY, k) - self._prior_ability
        if guess is None:
            given = max(spread(self._scores[0], self._labels.weight), 0.1)
            log_factor = np.log(_FIRST_SPREAD / given)
            parameters.log_weights[...] = self._prior_width * log_factor
            return variables
        counted, exposures = self._counts(one_hot(guess, k).astype(self._scores.dtype))
        expected = self._transitions(parameters).times_by_class(exposures).listed
        ratios = (counted.listed + 1) / (expected + 1)
        parameters.annotator_confusion[...] = np.log(ratios[self.cells.seen])
        return variables

    def model(self, variables: NDArray) -> NoiseModel:
        """Return the model that the variables stand for."""
        parameters = self.split(variables)
        return self._model(parameters, self._transitions(parameters))

    def __call__(self, variables: NDArray) -> tuple[float, NDArray]:
        """Return the cost and its gradient."""
        parameters, frequencies = self.split(variables), self._labels.frequencies
        transitions = self._transitions(parameters)
        model = self._model(parameters, transitions)
        prior, posterior, log_likelihood = self._expectations(model)
        size_cost, d_size = self._size_penalty(posterior @ self._weight)
        if size_cost:  # its gradient has the form of a change in the posterior
            d_size = d_size.astype(posterior.dtype)
            posterior *= 1 - d_size[:, None] + d_size @ posterior
        counted, exposures = self._counts(posterior)
        d_logits = np.subtract(prior, posterior, out=posterior)
        d_logits *= self._weight

        # The pseudo-counts add -log P(z = j | j was said), with P(z) the frequencies.
        pseudo = self._pseudo_counts
        joint = transitions.times_by_class(frequencies + 0 * pseudo)
        totals = np.maximum(joint.over_classes(), 1e-200)
        right = joint.listed[: pseudo.size].reshape(pseudo.shape)
        pseudo_cost = -np.vdot(pseudo, np.log(right / totals + 1e-300))
        expected_pseudo = joint.times_by_label(pseudo / totals)
        exposures += pseudo - expected_pseudo.over_labels()
        counted.by_label[...] += pseudo
        counted.shared.flat[:: len(frequencies) + 1] += pseudo.sum(axis=0)
        counted.listed[: pseudo.size] += pseudo.ravel()

        expected = transitions.times_by_class(exposures).margins()
        terms = zip(expected, expected_pseudo.margins(), counted, strict=True)
        gradient = Parameters(
            model.weights * np.tensordot(self._scores, d_logits, 2),
            d_logits.sum(axis=1, dtype=float),
            *self._sum_by_parameter(Margins(*(e + p - c for e, p, c in terms))),
        )
        d_prior = self._precision * variables
        cost = variables @ d_prior / 2 + size_cost + pseudo_cost - log_likelihood
        return float(cost), gradient.flat() + d_prior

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
        n_T = listed * transitions.listed
        by_label = add_at(by_label, self.cells.in_by_label, -n_T)
        shared = add_at(shared, self.cells.in_shared, -n_T)
        quarter, n_predictors = self._labels.weight.sum() / 4, len(self._scores)
        curvature = Parameters(
            np.full(n_predictors, quarter / n_predictors),
            quarter * self._labels.frequencies,
            *self._sum_by_parameter(Margins(by_label, shared, listed - n_T)),
        )
        return np.maximum(curvature.flat(), 0) + self._precision

    def _transitions(self, parameters: Parameters) -> CellTable:
        """Return T. Its factor by class is a rule's probability of being silent."""
        by_label, k = self._prior_odds.copy(), self._labels.n_classes
        listed = np.zeros(len(self.cells.in_shared))
        listed[: by_label.size] = self._prior_ability + parameters.ability
        if len(by_label) > 1:
            by_label.ravel()[self._used] *= bounded_exp(parameters.annotator_bias)
            listed[: by_label.size] += np.repeat(parameters.annotator_ability, k)
            listed[self.cells.seen] += parameters.annotator_confusion
        shared = parameters.confusion * self._off_diagonal
        shared = bounded_exp(shared + parameters.label_bias[:, None])
        # The floor keeps a cell from cancelling its own product in the sums.
        listed = np.maximum(bounded_exp(listed), 1e-9)
        odds = CellTable.from_factors(self.cells, by_label, shared, listed)
        return odds.times_by_class(1 / (odds.over_labels() + self._is_rule[:, None]))

    def _model(self, parameters: Parameters, transitions: CellTable) -> NoiseModel:
        _, annotator, label, _ = self._labels.annotations
        cells, by_label, shared, by_class, listed, _ = transitions
        dtype, log_by_class = self._scores.dtype, np.log(by_class)
        logs = np.log(shared).astype(dtype)[label]
        logs += log_by_class.astype(dtype)[annotator]
        logs += np.log(by_label.take(self._outcomes))[:, None].astype(dtype)
        logs.put(cells.in_outcomes, np.log(listed[cells.seen]))
        # Every row gets the rules' silence, so a rule that fires takes its own off.
        is_rule = self._is_rule[annotator]
        logs[is_rule] -= log_by_class[annotator[is_rule]]
        logs *= self._exponents[annotator].astype(dtype)
        return NoiseModel(
            bounded_exp(parameters.log_weights) / len(self._scores),
            parameters.biases + np.log(self._labels.frequencies),
            logs,
            (self._exponents * log_by_class)[self._is_rule].sum(axis=0),
        )

    def _expectations(self, model: NoiseModel) -> tuple[NDArray, NDArray, float]:
        """Return P(z | x), P(z | x, answers), and the summed log P(answers | x)."""
        labels, logits = self._labels, model.prior_logits(self._scores)
        joint = model.log_likelihood(labels.annotations, logits.dtype)
        joint += logits
        if labels.annotations.n_annotators > 1:  # trusted rows show who is right
            pin(joint, labels.known)
        prior, prior_normalizer = softmax_and_normalizer(logits)
        posterior, normalizer = softmax_and_normalizer(joint)
        return prior, posterior, float((normalizer - prior_normalizer) @ labels.weight)

    def _counts(self, posterior: NDArray) -> tuple[Margins, NDArray]:
        """Return the answers in the cells, and each annotator's rows by true class."""
        cells, annotator = self.cells, self._labels.annotations.annotator
        counts = self._sum_by_outcome @ posterior.T
        counts *= self._exponents[annotator].astype(counts.dtype)
        exposures = (self._sum_by_annotator @ counts).astype(float)
        sizes = posterior @ self._weight  # a rule sees every row
        exposures[self._is_rule] = self._exponents[self._is_rule] * sizes
        listed = np.zeros(len(cells.in_shared))
        listed[cells.seen] = counts.take(cells.in_outcomes)
        by_label = add_at(0 * exposures, self._outcomes, counts.sum(axis=1))
        shared = (self._sum_by_label @ counts).astype(float)
        return Margins(by_label, shared, listed), exposures

    def _sum_by_parameter(self, d_eta: Margins) -> tuple[NDArray, ...]:
        """Add up derivatives in η into those in the parameters from `ability` on."""
        by_label, shared, listed = d_eta
        d_ability = listed[: by_label.size].reshape(by_label.shape).sum(axis=1)
        d_shared = d_ability.sum(), by_label.sum(axis=0), shared * self._off_diagonal
        if len(d_ability) == 1:
            return *d_shared, *np.empty((3, 0))
        return *d_shared, d_ability, by_label.take(self._used), listed[self.cells.seen]

    def _size_penalty(self, sizes: NDArray) -> tuple[float, NDArray]:
        """Return the cost of classes that are over twice their votes, and its gradient.

        This is the assumption that most of each class is labelled right. Without it, a
        rare class could stand in for a whole region of a common one.
        """
        sizes = sizes.astype(float) + 1e-300
        limits = 2 * self._labels.frequencies * sizes.sum()
        excess, precision = np.maximum(np.log(sizes / limits), 0), self._size_precision
        return float(precision @ excess**2), 2 * precision * excess / sizes


def _ability(accuracy: float, n_classes: int) -> float:
    """Return the `ability` at which uniform noise leaves this share of labels right."""
    return float(np.log(accuracy / (1 - accuracy) * (n_classes - 1)))
