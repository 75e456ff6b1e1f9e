"""Write the sheet that goes to a reviewer, as CSV or as a workbook."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._extras import needs_extra
from .._validation import as_frame, check_container, is_missing
from .columns import ANSWER, GIVEN, KEY, SAME, SUGGESTED, UNSURE, sheet_format
from .spelling import as_written, caseless

_FORMULA_STARTS = ("=", "+", "-", "@")
_LONGEST_CELL = 32_766  # Excel's limit, less one for an apostrophe
_WIDEST_COLUMN, _MOST_LINES = 70, 12
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Columns = dict[str, list[Any]]


def context_columns(context: Any, rows: NDArray, n_rows: int) -> Columns:
    """Return these rows of a frame, an array or a sequence, column by column."""
    if context is None:
        return {}
    check_container(context, "context")
    if isinstance(context, str | bytes | dict) or not hasattr(context, "__len__"):
        raise TypeError(
            f"context must be a frame or a sequence, got {type(context).__name__}."
        )
    if len(context) != n_rows:
        raise ValueError(
            f"context has {len(context):,} rows, and {n_rows:,} were audited. Pass it "
            "for all of them, in the same order."
        )
    if (frame := as_frame(context)) is not None:
        columns = [(str(c.name), c.to_list()) for c in frame[rows].iter_columns()]
    elif isinstance(context, np.ndarray) and context.ndim == 2:
        columns = [(f"x{i}", c) for i, c in enumerate(context[rows].T.tolist())]
    else:
        name, values = getattr(context, "name", None), list(context)
        columns = [(str(name or "context"), [values[row] for row in rows])]
    own = KEY, GIVEN, SUGGESTED, ANSWER
    # The reader finds its columns by name, in any letter case.
    return {
        f"{name} (context)" if name.strip().lower() in own else name: cells
        for name, cells in columns
    }


def write_sheet(path: Path, columns: Columns, classes: list[Any]) -> None:
    """Write the columns to a file that must not exist yet."""
    table = [list(map(_cell, [name, *cells])) for name, cells in columns.items()]
    is_csv = sheet_format(path) == ".csv"
    is_blind = GIVEN not in columns
    if is_csv and is_blind and len(set(map(as_written, classes))) < len(classes):
        raise ValueError(
            f"A spreadsheet can turn one of the classes {classes} into another, and a "
            "blind CSV sheet would not show it. Write an .xlsx file."
        )
    content = _as_csv(table) if is_csv else _as_workbook(table, classes, is_blind)
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError as error:
        raise FileExistsError(
            f"{path} exists, and may hold answers. Give this round another name."
        ) from error


def _cell(value: Any) -> str | float | int | None:
    """Return a number that a spreadsheet keeps whole, or else text."""
    value = value.item() if isinstance(value, np.number) else value
    if (isinstance(value, str) or not hasattr(value, "__len__")) and is_missing(value):
        return None
    if (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and abs(value) < 1e15
    ):
        return value
    return str(value)[:_LONGEST_CELL]


def _as_csv(table: list[list[Any]]) -> bytes:
    def as_text(cell: Any) -> Any:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
        return f"'{cell}" if is_formula else cell

    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(as_text, row) for row in zip(*table, strict=True))
    return text.getvalue().encode("utf-8-sig", "replace")  # Excel needs the mark


def _as_workbook(table: list[list[Any]], classes: list[Any], is_blind: bool) -> bytes:
    with needs_extra("xlsx"):
        from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet, choices = book.active, book.create_sheet("choices")
    sheet.title, sheet.freeze_panes, choices.sheet_state = "review", "A2", "hidden"
    meanings = {SAME: "if the given label is right", UNSURE: "if you cannot tell"}
    taken = {*map(caseless, classes), SAME if is_blind else None}
    words = [word for word in meanings if word not in taken]
    names = [*words, *map(str, classes)]
    _fill(choices, 1, names)

    lines = np.ones(len(table[0]), int)
    for number, values in enumerate(table, 1):
        cells = _fill(sheet, number, values)
        lengths = np.array([len(str(value)) for value in values])
        longest = max(map(len, names)) if number == len(table) else 0
        width = min(max(int(lengths.max()), longest) + 4, _WIDEST_COLUMN)
        sheet.column_dimensions[cells[0].column_letter].width = width
        lines = np.maximum(lines, -(-lengths // (width - 4)))
        cells[0].font = Font(bold=True)
        for cell in cells:
            cell.alignment = Alignment("left", "top", wrap_text=True)
    for number, count in enumerate(np.minimum(lines, _MOST_LINES).tolist(), 1):
        sheet.row_dimensions[number].height = 15 * count + 2

    drop_down = DataValidation(
        type="list",
        formula1=f"choices!$A$1:$A${len(names)}",
        allow_blank=True,
        showInputMessage=True,
        prompt="Pick the true class"
        + "".join(f', or "{word}" {meanings[word]}' for word in words)
        + ". Blank means not reviewed.",
    )
    sheet.add_data_validation(drop_down)
    drop_down.add(
        f"{cells[0].column_letter}2:{cells[0].column_letter}{max(len(cells), 2)}"
    )
    for cell in cells[1:]:  # those of the last column
        cell.number_format = "@"  # or a class such as 1-2 would turn into a date
        cell.fill = PatternFill("solid", fgColor="FFF9E0")
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _fill(sheet: Any, column: int, values: list[Any]) -> list[Any]:
    """Write a column in which text stays text, and return its cells."""
    cells = [sheet.cell(row, column) for row in range(1, len(values) + 1)]
    for cell, value in zip(cells, values, strict=True):
        if isinstance(value, str):
            cell.value = _NOT_IN_XML.sub(" ", value)
            cell.data_type, cell.quotePrefix = "s", value.startswith(_FORMULA_STARTS)
        else:
            cell.value = value
    return cells
