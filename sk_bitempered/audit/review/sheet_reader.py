"""Read review sheets back."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zipfile import BadZipFile

import numpy as np

from .keys import Key, parse_key
from .sheet_writer import ANSWER, GIVEN, KEY, SAME, UNSURE, sheet_format
from .spelling import caseless

if TYPE_CHECKING:
    import pandas as pd

_SEPARATOR = re.compile(rf'{GIVEN} *"? *([,;\t|])', re.IGNORECASE)


class _Line(NamedTuple):
    place: str  # for messages
    key: Key
    given: str
    answer: str

    @property
    def is_decided(self) -> bool:
        return self.answer not in ("", UNSURE)

    @property
    def meaning(self) -> object:
        return caseless(self.given if caseless(self.answer) == SAME else self.answer)


def read_review(*paths: str | PathLike[str]) -> pd.DataFrame:
    """Read the sheets that :meth:`LabelIssues.write_review` wrote and people filled in.

    All cells are read as text. The rows may have been sorted, filtered out or split
    among several files, and columns may have been added.

    Parameters
    ----------
    *paths : str or path
        The .csv or .xlsx files of all the rounds so far. Workbooks need openpyxl.

    Returns
    -------
    pandas.DataFrame
        The argument `reviewed`. It has the columns `key`, `given_label` and
        `reviewed_label`, and a row for each audited row, so that cross-validation
        splits it along with X. Rows that were on no sheet hold missing values.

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
    import pandas as pd

    lines = [line for path in paths for line in _read_sheet(Path(path))]
    if not lines:
        raise ValueError("read_review needs at least one sheet that has rows.")
    first, by_row = lines[0], dict[int, _Line]()
    for line in lines:
        if line.key[1:] != first.key[1:]:
            raise ValueError(
                f"{line.place} was written for other rows or labels than {first.place}."
            )
        other = by_row.setdefault(line.key.row, line)
        if line.is_decided and other.is_decided and line.meaning != other.meaning:
            raise ValueError(
                f"One row is answered in two ways: {other.answer!r} in {other.place}, "
                f"and {line.answer!r} in {line.place}."
            )
        if line.answer and not other.is_decided:
            by_row[line.key.row] = line
    cells = np.full((first.key.n_rows, 3), None)
    for row, line in by_row.items():
        cells[row] = str(line.key), line.given, line.answer
    return pd.DataFrame(cells, columns=[KEY, GIVEN, ANSWER], dtype=object)


def _read_sheet(path: Path) -> Iterator[_Line]:
    columns: list[int] = []
    for number, cells in enumerate(_cells(path), 1):
        place, cells = f"{path}, row {number}", [cell.strip() for cell in cells]
        names = [cell.lower() for cell in cells]
        if {KEY, GIVEN, ANSWER} <= set(names):  # a header, perhaps again
            if any(names.count(name) > 1 for name in (KEY, GIVEN, ANSWER)):
                raise ValueError(f"{place} names one of the sheet's own columns twice.")
            columns = [names.index(name) for name in (KEY, GIVEN, ANSWER)]
            width = len(cells)
        elif columns and any(cells):
            key, given, answer = (cells[i] if i < len(cells) else "" for i in columns)
            if any(cells[width:]):
                raise ValueError(f"{place} has more cells than the header has columns.")
            if (parsed := parse_key(key)) is not None:
                yield _Line(place, parsed, given, answer)
            elif answer:
                raise ValueError(
                    f"{place} has the answer {answer!r}, but its key {key!r} is "
                    "missing or has been changed."
                )
    if not columns:
        raise ValueError(
            f"{path} has no header with the columns {KEY}, {GIVEN} and {ANSWER}. It "
            "must be a sheet from write_review, saved as a workbook or as CSV in UTF-8."
        )


def _cells(path: Path) -> list[list[str]]:
    if sheet_format(path) == ".csv":
        # Another encoding spoils at most a label, and that label then gets an error.
        text = path.read_text("utf-8-sig", errors="replace")
        separator = found[1] if (found := _SEPARATOR.search(text)) else ","
        try:
            return list(csv.reader(io.StringIO(text), delimiter=separator, strict=True))
        except csv.Error as error:
            raise ValueError(f"{path} is damaged CSV: {error}.") from error
    from openpyxl import load_workbook

    try:
        book = load_workbook(path, data_only=True)
    except BadZipFile as error:
        raise ValueError(f"{path} is not a workbook, though it is named so.") from error
    rows = (row for sheet in book for row in sheet.values if sheet.title != "choices")
    return [["" if cell is None else str(cell) for cell in row] for row in rows]
