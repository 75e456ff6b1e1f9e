"""Read review sheets back."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zipfile import BadZipFile

import numpy as np

from .._extras import needs_extra
from .columns import ANSWER, GIVEN, KEY, LINE, SAME, SHEET, UNSURE, refuse, sheet_format
from .keys import Key, looks_like_key, parse_key
from .spelling import caseless, match

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ",;\t|"

Table = list[list[str]]


class _Line(NamedTuple):
    key: Key
    given: str  # blank on a blind sheet
    answer: str
    sheet: str
    number: int

    @property
    def place(self) -> str:
        return f"{self.sheet}, line {self.number}"

    @property
    def is_decided(self) -> bool:
        return self.answer not in ("", UNSURE)


def read_review(*paths: str | PathLike[str]) -> pd.DataFrame:
    """Read the sheets that :meth:`LabelIssues.write_review` wrote and people filled in.

    All cells are read as text. The lines may have been sorted, filtered out or split
    among several files or tabs, and columns may have been added.

    Parameters
    ----------
    *paths : str or path
        The .csv or .xlsx files of all the rounds so far. Workbooks need openpyxl.

    Returns
    -------
    pandas.DataFrame
        The argument `reviewed`. It has the columns `key`, `given_label` and
        `reviewed_label`, and the `sheet` and `line` that they were read from. It has a
        row for each audited row, so that cross-validation splits it along with X; rows
        that were on no sheet hold missing values. If the data changed between the
        rounds, it has only the sheets' rows.

    Raises
    ------
    ValueError
        With every faulty line, by file, tab and line.

    Examples
    --------
    >>> import tempfile
    >>> from sklearn.datasets import load_iris
    >>> from sk_bitempered import find_label_issues, read_review
    >>> X, y = load_iris(return_X_y=True)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     find_label_issues(X, y).write_review(f"{folder}/round_1.csv", 20)
    ...     reviewed = read_review(f"{folder}/round_1.csv")
    >>> len(reviewed), len(reviewed.dropna())
    (150, 20)
    """
    with needs_extra("pandas"):
        import pandas as pd

    found = [line for path in paths for line in _read_file(Path(path))]
    lines = [line for line in found if isinstance(line, _Line)]
    kept, conflicts = _one_for_each_row(lines)
    refuse([fault for fault in found if isinstance(fault, str)] + conflicts)
    if not lines:
        raise ValueError("read_review needs at least one sheet that has rows.")
    places, n_rows = [line.key.row for line in kept], kept[0].key.n_rows
    if len({line.key.labels for line in kept}) > 1 or len(set(places)) < len(places):
        places, n_rows = list(range(len(kept))), len(kept)
    cells = np.full((n_rows, 5), None)
    for place, (key, *rest) in zip(places, kept, strict=True):
        cells[place] = str(key), *rest
    return pd.DataFrame(cells, columns=[KEY, GIVEN, ANSWER, SHEET, LINE], dtype=object)


def _one_for_each_row(lines: list[_Line]) -> tuple[list[_Line], list[str]]:
    """Return the line that answers each row, and the lines that contradict those."""
    numbered = [line for line in lines if line.key.index_hash is None]
    faults = [
        f"{line.place} was written for other rows or labels than {numbered[0].place}."
        for line in numbered
        if line.key.labels != numbered[0].key.labels
    ][:1]
    hashes = {
        line.key[:3]: line.key.index_hash
        for line in lines
        if line.key.index_hash is not None
    }
    labels = sorted({line.given for line in lines})

    def meaning(line: _Line) -> object:
        for word in line.answer, line.given if caseless(line.answer) == SAME else "":
            if word and (index := match([word], labels)[0]) >= 0:
                return labels[index]
        return caseless(line.answer)

    by_row: dict[object, _Line] = {}
    for line in lines:
        row = line.key.index_hash or hashes.get(line.key[:3]) or line.key[:3]
        other = by_row.setdefault(row, line)
        is_repeat = other is not line and line.is_decided and other.is_decided
        if is_repeat and meaning(line) != meaning(other):
            faults.append(
                f"One row is answered in two ways: {other.answer!r} in {other.place}, "
                f"and {line.answer!r} in {line.place}."
            )
        if line.answer and not other.is_decided:
            by_row[row] = line
    return list(by_row.values()), faults


def _read_file(path: Path) -> Iterator[_Line | str]:
    """Yield the lines of a file, and a message for each faulty one."""
    tabs = _read_csv(path) if sheet_format(path) == ".csv" else _read_workbook(path)
    headers = {name: next(filter(_is_header, tabs[name]), None) for name in tabs}
    if (first := next(filter(None, headers.values()), None)) is None:
        yield (
            f"{path} has no header with the columns {KEY} and {ANSWER}. It must be a "
            "sheet from write_review, saved as a workbook or as CSV in UTF-8."
        )
        return
    for name, table in tabs.items():
        yield from _read_tab(name, table, headers[name] or first)


def _is_header(cells: list[str]) -> bool:
    return {KEY, ANSWER} <= {cell.strip().lower() for cell in cells}


def _read_tab(sheet: str, table: Table, header: list[str]) -> Iterator[_Line | str]:
    """Read a tab. Above a header, as in a title, only lines with a key count."""
    names, is_below = [cell.strip().lower() for cell in header], False
    for number, cells in enumerate(table, 1):
        place, cells = f"{sheet}, line {number}", [cell.strip() for cell in cells]
        if _is_header(cells):
            names, is_below = [cell.lower() for cell in cells], True
            if any(names.count(name) > 1 for name in (KEY, GIVEN, ANSWER)):
                yield f"{place} names one of the sheet's own columns twice."
        elif is_below or any(map(looks_like_key, cells)):
            named = dict(zip(names, cells, strict=False))
            key, given, answer = (named.get(name, "") for name in (KEY, GIVEN, ANSWER))
            if any(cells[len(names) :]):
                yield f"{place} has more cells than the header has columns."
            elif (parsed := parse_key(key)) is not None:
                yield _Line(parsed, given, answer, sheet, number)
            elif answer:
                yield (
                    f"{place} has the answer {answer!r}, but its key {key!r} is "
                    "missing or has been changed."
                )
            elif any(map(parse_key, cells)):
                yield f"{place} has its key in another column than the header has."


def _read_csv(path: Path) -> dict[str, Table]:
    """Return the cells, by the separator that gives a header."""
    # Another encoding spoils at most a label, and that label then gets an error.
    text = path.read_text("utf-8-sig", errors="replace")
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            if any(map(_is_header, csv.reader(io.StringIO(text), delimiter=separator))):
                break
    else:
        return {}
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    try:
        return {str(path): list(reader)}
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {reader.line_num} is damaged CSV: {error}."
        ) from error


def _read_workbook(path: Path) -> dict[str, Table]:
    with needs_extra("xlsx"):
        from openpyxl import load_workbook

    try:
        book = load_workbook(path, data_only=True)
    except BadZipFile as error:
        raise ValueError(f"{path} is not a workbook, though it is named so.") from error
    return {
        f"{path}, tab {tab.title!r}": [
            ["" if cell is None else str(cell) for cell in row] for row in tab.values
        ]
        for tab in book
    }
