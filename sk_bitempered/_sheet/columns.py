"""The words and the file names that the sheet's writer and its reader share."""

from pathlib import Path

KEY, GIVEN, SUGGESTED = "key", "given_label", "suggested_label"
ANSWER = "reviewed_label"
SHEET, LINE = "sheet", "line"  # where the reader found an answer
SAME, UNSURE = "same", "?"  # a class of either name takes precedence


def sheet_format(path: Path) -> str:
    """Return the ending of a sheet's name."""
    if (ending := path.suffix.lower()) not in (".csv", ".xlsx"):
        raise ValueError(
            f"A review sheet is a .csv or an .xlsx file, and {path} is not."
        )
    return ending


def refuse(faults: list[str], advice: str = "") -> None:
    """Raise one error for all the faults, if there are any."""
    if faults:
        raise ValueError("\n".join([*faults, advice]).strip())
