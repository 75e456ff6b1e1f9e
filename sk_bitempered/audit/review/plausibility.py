"""Refuse answers that are on the wrong rows, or that leave out what was right."""

import numpy as np
from numpy.typing import NDArray

from .answers import USE_THE_SHEET, Reviews
from .sheet_writer import SAME

_FEWEST_ANSWERS = 10  # where half of the labels are wrong, 1 review in 1,000 starts so
_LIKELY, _SIGNIFICANT = 1.96, 3.09  # normal quantiles, of 0.975 and 0.999


def check_plausible(reviews: Reviews, posterior: NDArray, given: NDArray) -> None:
    """Hold the answers against the posterior from before any review.

    Anything can be true of the suspects, so the tests rest on the other rows.
    """
    quality = np.where(given < 0, np.nan, posterior[given, np.arange(len(given))])
    is_answered = (reviews.answers >= 0) & (given >= 0)
    if not is_answered.any():
        return
    is_sound = is_answered & (quality >= max(np.nanquantile(quality, 0.25), 0.5))
    rows = np.flatnonzero(is_sound)
    n_answers = is_answered.sum()
    is_none_right = (reviews.answers != given)[is_answered].all()
    n_skipped = (reviews.is_blank & (quality < quality[is_answered].max())).sum()
    # The rows of one label may all be wrong, as when two classes were mixed up.
    is_scattered = len(rows) > 2 and np.ptp(given[rows]) > 0
    has_gaps = 2 * n_skipped >= n_answers or (is_scattered and not reviews.is_keyed)
    if n_answers >= _FEWEST_ANSWERS and is_none_right and has_gaps:
        raise ValueError(
            f"All {n_answers} answers in reviewed are corrections, and rows between "
            "them have none. A blank means not reviewed, so this would teach that "
            f"every label is wrong. Where the given label is right, answer {SAME!r}."
        )
    if not reviews.is_keyed and _is_chance(posterior[:, rows], reviews.answers[rows]):
        raise ValueError(
            "The answers in reviewed agree with the labels and the predictors no "
            "better than chance, so they are probably on the wrong rows. Was a file "
            "read without index_col=0, or has a pipeline step dropped the index of X? "
            f"Then pass y as a Series with that index. {USE_THE_SHEET}"
        )


def _is_chance(posterior: NDArray, answers: NDArray) -> bool:
    """Tell agreement that a shuffle would give, and far below half of the expected."""
    if len(answers) < 2:
        return False
    centred = posterior - posterior.mean(axis=1, keepdims=True)
    agreement = centred[answers, np.arange(len(answers))].sum()
    shares = np.bincount(answers, minlength=len(posterior)) / len(answers)
    deviation = np.sqrt((shares @ (centred - shares @ centred) ** 2).sum())
    # Answers that hardly vary, as when one class was sought out, can agree with little.
    means = posterior.mean(axis=1)
    variety = min((1 - shares @ shares) / (1 - means @ means + 1e-12), 1)
    shortfall = variety * np.square(centred).sum() / 2 - agreement
    return bool(
        agreement < _LIKELY * deviation and shortfall > _SIGNIFICANT * deviation > 0
    )
