"""The corrected model's true accuracy on new rows, from the random reviews."""

import numpy as np

from ._correction import Corrected, Correction
from ._findings import Findings
from ._review import Estimate, Reviews, TrueClasses, sample_of_new_rows

# Only reviewed rows are held out, so a fold's model lacks little but their answers.
_FOLDS = 5


def own_accuracy(
    correction: Correction,
    fit: Corrected,
    findings: Findings,
    reviews: Reviews,
    truth: TrueClasses,
) -> Estimate | None:
    """Cross-validate over the random sample; return None if there is none.

    A review changes the weights of similar rows, and through them would leak into the
    model. So each fold's answers are hidden from the review model too.
    """
    labels, X = correction.labels, correction.data.X
    sample = sample_of_new_rows(
        findings.known >= 0, findings.labels.weight > 0, truth.order
    )
    if not (reviews.answers[sample] >= 0).any():
        return None
    predicted = np.empty(len(sample), np.intp)
    for fold in np.array_split(np.arange(len(sample)), min(_FOLDS, len(sample))):
        hidden, answers = sample[fold], reviews.answers.copy()
        answers[hidden] = -1
        model = correction.refit(
            fit, findings.with_answers(answers, truth.order), hidden
        )
        predicted[fold] = model.class_indices(X[hidden])
    proxy = labels.active[findings.predicted()]
    return truth.accuracy_on_new_rows(sample, predicted, proxy)
