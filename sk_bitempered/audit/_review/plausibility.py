"""Refuse answers that are on the wrong rows, or that leave out what was right."""

import numpy as np
from numpy.typing import NDArray

from ..._sheet import SAME
from .answers import Reviews

_FEWEST_ANSWERS = 10  # where half of the labels are wrong, 1 review in 1,000 starts so
_LIKELY, _SIGNIFICANT = 1.96, 3.09  # normal quantiles, of 0.975 and 0.999
_SHUFFLES = 999  # for a permutation test at the level 0.001


def check_plausible(reviews: Reviews, posterior: NDArray, given: NDArray) -> None:
    """Hold the answers against the posterior from before any review.

    Anything can be true of the suspects, so the tests rest on the other rows.
    """
    quality = np.where(given < 0, np.nan, posterior[given, np.arange(len(given))])
    answers, is_keyed = reviews.answers, reviews.lines is not None
    is_answered = (answers >= 0) & (given >= 0)
    if not is_answered.any():
        return
    is_unsuspected = is_answered & (quality >= max(np.nanquantile(quality, 0.25), 0.5))
    rows = np.flatnonzero(is_unsuspected)
    n_answers = is_answered.sum()
    is_none_right = (answers != given)[is_answered].all()
    n_skipped = (reviews.is_blank & (quality < quality[is_answered].max())).sum()
    # The rows of one label or of one class may all be wrong, and so may all rows if the
    # classes were mixed up.
    is_scattered = len(rows) > 2 and min(np.ptp(given[rows]), np.ptp(answers[rows])) > 0
    has_gaps = 2 * n_skipped >= n_answers or (is_scattered and not is_keyed)
    if n_answers >= _FEWEST_ANSWERS and is_none_right and has_gaps:
        raise ValueError(
            f"All {n_answers} answers in reviewed are corrections, and rows between "
            "them have none. A blank means not reviewed, so this would teach that "
            f"every label is wrong. Where the given label is right, answer {SAME!r}."
        )
    if reviews.lines is not None and _is_shifted(
        posterior[:, reviews.lines].argmax(axis=0), answers[reviews.lines]
    ):
        raise ValueError(
            "The answers fit the lines above or below them far better than their own, "
            "as when a column is pasted a line off."
        )
    if _is_chance(posterior[:, rows], answers[rows]) and not _are_dependent(
        given[rows], answers[rows]
    ):
        causes = (
            "Was their column sorted or pasted without the keys?"
            if is_keyed
            else "Was a file read without index_col=0, or has a pipeline step dropped "
            "the index of X? Then pass y as a Series with that index."
        )
        raise ValueError(
            "The answers in reviewed agree with the labels and the predictors no "
            f"better than chance, so they are probably on the wrong rows. {causes} If "
            "they are right, the labels are of no use: fit the reviewed rows alone."
        )


def _is_shifted(expected: NDArray, answers: NDArray) -> bool:
    """Tell whether, from some line on, the answers belong a line or two away."""
    for shift in -2, -1, 1, 2:
        gains = 1 * (answers == np.roll(expected, shift)) - (answers == expected)
        gains = gains[::-1]
        if (gains.cumsum() > _SIGNIFICANT * np.sqrt(abs(gains).cumsum() + 4)).any():
            return True
    return False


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


def _are_dependent(labels: NDArray, answers: NDArray) -> bool:
    """Tell answers that follow the labels in any way, as when they undo a swap."""

    def n_pairs(answers: NDArray) -> int:
        cells = labels * (answers.max() + 1) + answers
        return int(np.square(np.unique(cells, return_counts=True)[1]).sum())

    shuffle = np.random.default_rng(0).permutation
    return n_pairs(answers) > max(n_pairs(shuffle(answers)) for _ in range(_SHUFFLES))
