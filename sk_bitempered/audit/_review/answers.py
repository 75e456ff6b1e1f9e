"""Read the answers of a review, or say why that cannot be done."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._sheet import (
    ANSWER,
    GIVEN,
    KEY,
    SAME,
    UNSURE,
    as_written,
    caseless,
    digest_of,
    match,
    refuse,
)
from ..._validation import is_missing
from .._labels import AuditLabels, index_hashes, index_levels
from .by_index import USE_THE_SHEET, find_by_index, read_answers
from .by_key import find_by_key, given_label_faults, order_of_keys, read_lines
from .sample import drawing_order, interval_widths

# Class names that pandas.read_csv turns into NaN by default, in lower case.
_READ_AS_MISSING = {"none", "null", "nan", "na", "n/a", "#n/a", "#na", "<na>"}
_FEW_LINES = 5  # fewer can be alike by chance


class Reviews(NamedTuple):
    """What came back from the reviewers, for each audited row."""

    answers: NDArray  # the class among the active ones, and else -1
    is_unsure: NDArray  # reviewed, and found impossible to tell
    is_blank: NDArray  # sent to a reviewer, and left empty
    order: NDArray | None  # of the random draw; None if nothing has been drawn
    lines: NDArray | None  # the rows as they stood on sheets, if they did


def check_reviews(reviewed: Any, labels: AuditLabels) -> Reviews:
    """Read the argument `reviewed`."""
    n_rows = len(labels.given)
    is_unsure, is_blank = np.zeros((2, n_rows), bool)
    reviews = Reviews(np.full(n_rows, -1), is_unsure, is_blank, None, None)
    if reviewed is None:
        return reviews
    is_frame = hasattr(reviewed, "iloc") and reviewed.ndim == 2
    if is_frame and {KEY, GIVEN, ANSWER} <= set(reviewed.columns):
        return _from_sheets(reviewed, labels, reviews)
    reviewed, is_random = read_answers(reviewed)
    found = np.array(find_by_index(reviewed, labels), np.intp)
    places = [f"the row {name!r}" for name in reviewed.keys()]  # noqa: SIM118
    cells = [cell for _, cell in reviewed.items()]
    _check_lost_classes(cells, labels.classes.tolist())
    refuse(
        [
            f"reviewed names {place}, which X does not have. Rows go by the pandas "
            "index of X or y, and else by number; dates must be written as 2030-12-31. "
            f"{USE_THE_SHEET} It also works under cross-validation."
            for place, row, cell in zip(places, found, cells, strict=True)
            if row < 0 and not is_missing(cell)
        ][:1]
    )
    refuse(_enter(reviews, places, found, cells, labels))
    if len(cells) == n_rows:  # a column for all rows, and no list that was sent out
        reviews.is_blank[:] = False
    order = _narrowest(reviews, index_hashes(index_levels(labels.index)), [])
    is_drawn = np.isin(order, found[is_random])
    return reviews._replace(order=np.append(order[is_drawn], order[~is_drawn]))


def _from_sheets(frame: Any, labels: AuditLabels, reviews: Reviews) -> Reviews:
    lines, hashes = read_lines(frame), index_hashes(index_levels(labels.index))
    found, y = find_by_key(lines, frame.index, labels, hashes), labels.y
    places = [f"the row of {place}" for place in lines.places]
    faults = given_label_faults(lines, found, labels)
    refuse(faults + _enter(reviews, places, found, lines.answers, labels))
    kept, classes = found[found >= 0], labels.classes.tolist()
    _check_words(reviews, kept, lines.answers, labels)

    dropped = [lines.answers[i] for i in np.flatnonzero(found < 0)]
    shown = [lines.given[i] for i in np.flatnonzero(found < 0)]
    pairs = zip(match(dropped, classes), match(shown, classes), strict=True)
    are_corrections = [0 <= answer != given for answer, given in pairs]
    is_right = (reviews.answers < 0) | (reviews.answers == labels.given)
    if sum(are_corrections) >= _FEW_LINES and all(are_corrections) and is_right.all():
        raise ValueError(
            "All the rows that the review found wrong have been dropped from X, so the "
            "rest would pass for a sample without any error. Keep those rows."
        )
    audit, orders = (len(y), digest_of(y)), []
    if all(key.labels == audit and key.position is not None for key in lines.keys):
        orders.append(order_of_keys(lines, found, len(y)))
    return reviews._replace(order=_narrowest(reviews, hashes, orders), lines=kept)


def _enter(
    reviews: Reviews,
    places: list[str],
    found: NDArray,
    cells: list[Any],
    labels: AuditLabels,
) -> list[str]:
    """Write the answers into `reviews`, and return a message for each faulty one."""
    classes, faults = labels.classes[labels.active].tolist(), []
    answers = zip(places, found, cells, match(cells, classes), strict=True)
    for place, row, cell, index in (answer for answer in answers if answer[1] >= 0):
        word = caseless(cell)
        if is_missing(cell):
            reviews.is_blank[row] = True
            continue
        if index < 0 and word == UNSURE:
            reviews.is_unsure[row] = True
            continue
        if index < 0 and word == SAME:
            index = labels.given[row]
        elif word == SAME and as_written(cell) != as_written(classes[index]):
            index = -1  # it could be the word, or a class such as "Same"
        if index < 0:
            faults.append(
                f"reviewed gives {place} the label {cell!r}, which is not clearly one "
                f"of the classes {classes}, nor {SAME!r} or {UNSURE!r}."
            )
        elif reviews.answers[row] not in (-1, index):
            faults.append(
                f"reviewed answers {place} in two ways: "
                f"{classes[reviews.answers[row]]!r} and {cell!r}."
            )
        else:
            reviews.answers[row] = index
    return faults


def _narrowest(
    reviews: Reviews, hashes: NDArray | None, orders: list[NDArray]
) -> NDArray:
    """Return the order that the reviewed rows were drawn in.

    Release 0.3.0 drew by row number, and so does an audit whose index a pipeline drops.
    """
    is_known = (reviews.answers >= 0) | reviews.is_unsure
    n_rows = len(is_known)
    orders = [drawing_order(n_rows, hashes), drawing_order(n_rows), *orders]
    return min(orders, key=lambda o: interval_widths(is_known[o], n_rows).min())


def _check_words(
    reviews: Reviews, kept: NDArray, cells: list[Any], labels: AuditLabels
) -> None:
    """Refuse a sheet on which "same" or "?" may not mean what it is read as."""
    classes = labels.classes[labels.active].tolist()
    answers, given = reviews.answers[kept], labels.given[kept]
    for index in (i for i, label in enumerate(classes) if caseless(label) == SAME):
        is_other = (given != index) & (answers >= 0)
        is_named = (answers == given)[is_other].any()
        if not is_named and (answers[is_other] == index).sum() >= _FEW_LINES:
            raise ValueError(
                f"{classes[index]!r} is a class, but the answers seem to use it for "
                '"the given label is right". Answer with the true class on every line.'
            )
    is_foreign = np.array([not str(label).isascii() for label in [*classes, ""]])
    is_lost = is_foreign[given] & reviews.is_unsure[kept]
    has_survived = any(not str(c).isascii() or caseless(c) == SAME for c in cells)
    if is_lost.sum() >= _FEW_LINES and not has_survived:
        raise ValueError(
            f"No answer is {classes[given[is_lost][0]]!r}, and many are {UNSURE!r}, as "
            "when a sheet is saved as CSV that is not UTF-8."
        )


def _check_lost_classes(cells: list[Any], classes: list[Any]) -> None:
    """Refuse NaN where it may be a class such as "None", as pandas reads that."""
    if not any(isinstance(cell, float) and cell != cell for cell in cells):
        return
    for label in classes:
        if caseless(label) in _READ_AS_MISSING and label not in cells:
            raise ValueError(
                f"reviewed has NaN, and no answer {label!r}: pandas reads that class "
                f"as missing. Read the file with keep_default_na=False. {USE_THE_SHEET}"
            )
