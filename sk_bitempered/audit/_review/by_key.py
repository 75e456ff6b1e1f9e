"""Find the rows of a sheet's lines by their keys, and check that they belong there."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._sheet import (
    ANSWER,
    GIVEN,
    KEY,
    LINE,
    SHEET,
    Key,
    digest_of,
    label_check,
    match,
    parse_key,
    refuse,
)
from .._labels import AuditLabels
from .sample import drawing_order

_UNNOTICED = 0.001  # the chance that is allowed for renumbered rows to pass the checks


class Lines(NamedTuple):
    """The lines of all the sheets, in the order in which they stood."""

    places: list[str]  # for messages
    keys: list[Key]
    given: list[str]  # blank on a blind sheet
    answers: list[str]
    positions: NDArray  # in the frame of `read_review`


def read_lines(frame: Any) -> Lines:
    """Read the result of `read_review`, or some of its rows."""
    frame = frame.reindex(columns=[KEY, GIVEN, ANSWER, SHEET, LINE])
    frame = frame.assign(position=range(len(frame))).dropna(subset=KEY)
    frame = frame.sort_values([SHEET, LINE], kind="stable")
    keys = [key for key in map(parse_key, frame[KEY]) if key is not None]
    if len(keys) < len(frame):
        raise ValueError("reviewed has a key that has been changed. Use read_review.")
    places = [
        f"{sheet}, line {line}" if isinstance(sheet, str) else f"The key {key}"
        for sheet, line, key in zip(frame[SHEET], frame[LINE], keys, strict=True)
    ]
    given = frame[GIVEN].astype(object).where(frame[GIVEN].notna(), "").tolist()
    return Lines(places, keys, given, frame[ANSWER].tolist(), frame["position"].values)


def find_by_key(
    lines: Lines, index: Any, labels: AuditLabels, hashes: NDArray | None
) -> NDArray:
    """Return the row of each line, and -1 if that row has been dropped.

    `index` is that of the frame which held the lines, and `hashes` are the rows'.
    """
    y, keys = labels.y, lines.keys
    audit = len(y), digest_of(y)
    by_number = np.array([key.row for key in keys], np.intp)
    is_unchanged = np.array([key.labels == audit for key in keys], bool)
    has_hash = np.array(
        [key.index_hash is not None and hashes is not None for key in keys], bool
    )
    found = np.where(is_unchanged, by_number, -1)
    if hashes is not None and has_hash.any():
        place = dict(zip(hashes.tolist(), range(len(y)), strict=True))
        by_hash = np.array([place.get(key.index_hash, -1) for key in keys])
        # Where the labels are as they were, the index may merely have been reset.
        fits = (by_hash >= 0) & ~_has_other_label(keys, by_hash, labels)
        is_reset = not fits[has_hash & is_unchanged].all()
        found = np.where(has_hash & ~(is_unchanged & is_reset), by_hash, found)
    if is_unchanged.all():
        return found

    # Cross-validation splits the frame along with X and y, so that its rows are theirs.
    if len(index) == len(y) and index.tolist() != list(range(keys[0].n_rows)):
        is_other = _has_other_label(keys, lines.positions, labels)
        is_other |= _contradicts(lines.given, lines.positions, labels)
        if has_hash.all() and (found == lines.positions).all():
            return _checked(lines, found, labels)
        if not is_other.any() and (_is_numbered(labels) or not has_hash.any()):
            return lines.positions
        if has_hash.all() and (found < 0).any():
            raise ValueError(
                "reviewed has been split by position, but X was sorted or changed "
                "after the sheets were written. Pass reviewed.dropna(subset='key')."
            )
    if not (has_hash | is_unchanged).all() or (found < 0).all():
        raise ValueError(
            f"This review belongs to other rows or labels: it was written for "
            f"{keys[0].n_rows:,} rows, and these {len(y):,} differ in number, order or "
            "labels. Pass X and y as they were audited, with their index and with no "
            "corrections made in y. For some of the rows, select them from "
            "read_review's frame too, by .iloc."
        )
    _check_not_renumbered(lines, labels)
    return _checked(lines, found, labels)


def given_label_faults(lines: Lines, found: NDArray, labels: AuditLabels) -> list[str]:
    """Name the lines whose `given_label` is not that of their key's row."""
    classes, y = labels.classes.tolist(), labels.y
    return [
        f"{lines.places[i]} has the {GIVEN} {lines.given[i]!r}, but its key is for a "
        f"row labelled {[*classes, None][y[found[i]]]!r}. Was that cell overwritten, "
        "or sorted without its key, or spoilt by saving as CSV that is not UTF-8?"
        for i in np.flatnonzero(_contradicts(lines.given, found, labels))
    ]


def order_of_keys(lines: Lines, found: NDArray, n_rows: int) -> NDArray:
    """Return the order in which an index drew these rows, with others in its gaps."""
    order = np.full(n_rows, -1)
    order[[key.position or 0 for key in lines.keys]] = found
    rest = drawing_order(n_rows)
    order[order < 0] = rest[~np.isin(rest, order)]
    return order


def _checked(lines: Lines, found: NDArray, labels: AuditLabels) -> NDArray:
    changed = np.flatnonzero(_has_other_label(lines.keys, found, labels))
    refuse(
        [f"{lines.places[i]} was written for another label." for i in changed],
        "This review belongs to other rows or labels. Keep the index that was audited, "
        "and make no corrections in y.",
    )
    return found


def _has_other_label(keys: list[Key], found: NDArray, labels: AuditLabels) -> NDArray:
    checks = [*map(label_check, labels.classes.tolist()), label_check(None)]
    return np.array(
        [
            row >= 0 and key.label not in ("", checks[labels.y[row]])
            for key, row in zip(keys, found, strict=True)
        ],
        bool,
    )


def _contradicts(given: list[str], found: NDArray, labels: AuditLabels) -> NDArray:
    """Tell the lines that show another label than their row has.

    A spreadsheet may make a date of a label, or the like. That does no harm if it has
    done so on all the lines of that label, and of no other.
    """
    shown = np.array(match(given, labels.classes.tolist()), np.intp)
    texts, y = np.array(list(map(str, given)), object), labels.y[found]
    is_open = (found >= 0) & (texts != "")
    is_other = is_open & (shown >= 0) & (shown != y)
    for text in set(texts[is_open & (shown < 0)]):
        has_text = is_open & (texts == text)
        has_label = is_open & (y == y[has_text][0])
        if (has_text != has_label).any() or not text.strip("?"):
            is_other |= has_text
    return is_other


def _is_numbered(labels: AuditLabels) -> bool:
    return labels.index is None or labels.index.tolist() == list(
        range(len(labels.given))
    )


def _check_not_renumbered(lines: Lines, labels: AuditLabels) -> None:
    """Refuse an index of 0, 1, 2, ... where the labels cannot show if it was reset."""
    y = labels.y
    if not _is_numbered(labels):
        return
    audits = {key.labels for key in lines.keys}
    has_grown = all(digest_of(y[:n_rows]) == digest for n_rows, digest in audits)
    if not has_grown and np.mean(y[1:] == y[:-1]) ** len(lines.keys) > _UNNOTICED:
        raise ValueError(
            "This review was written for other rows or labels, and the index of these "
            "runs 0, 1, 2, ..., as after reset_index. Keep the index that was audited."
        )
