"""The key of a row in a review sheet, such as r12-1797-9f3a6c21e4b0.

It holds the row's number, the number of rows, a digest of all the labels, and four
check digits. No spreadsheet takes it for a number or a date, and it does not depend on
X, which a pipeline may transform.
"""

import re
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_KEY = re.compile(r"r(\d+)-(\d+)-([0-9a-f]{8})[0-9a-f]{4}")


class Key(NamedTuple):
    """A row, and the labels that it is one of."""

    row: int
    n_rows: int
    digest: str

    def __str__(self) -> str:
        """Return the key as a sheet holds it."""
        text = f"r{self.row}-{self.n_rows}-{self.digest}"
        return text + sha256(text.encode()).hexdigest()[:4]


def digest_of(y: NDArray) -> str:
    """Return a digest of class indices, whatever unused classes there are."""
    ranks = np.unique(y, return_inverse=True)[1]
    return sha256(ranks.astype("<i8").tobytes()).hexdigest()[:8]


def parse_key(cell: Any) -> Key | None:
    """Return the key in a cell, or None if it holds none or a damaged one."""
    text = str(cell).strip().lower()
    if not (parts := _KEY.fullmatch(text)):
        return None
    key = Key(int(parts[1]), int(parts[2]), parts[3])
    return key if str(key) == text else None
