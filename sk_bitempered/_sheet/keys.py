"""The key of a row in a review sheet, such as r12-1797-9f3a6c21e4b0.

It holds the row's number, the number of rows, a digest of all the labels, and four
check digits. No spreadsheet takes it for a number or a date, and it does not depend on
X, which a pipeline may transform.

If the rows have a unique pandas index, two more fields come before the check digits:
the row's place in the random draw, and the hash of its index followed by two digits for
its label.
"""

import re
from hashlib import sha256
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_KEY = re.compile(r"r(\d+)-(\d+)-(\w{8})(?:-(\w+)-(\w{16})(\w{2}))?\w{4}")
_KEY_START = re.compile(r"r\d+-\d+-", re.IGNORECASE)


class Key(NamedTuple):
    """A row, and the labels that it is one of."""

    row: int
    n_rows: int
    digest: str
    position: int | None = None
    index_hash: int | None = None
    label: str = ""

    def __str__(self) -> str:
        """Return the key as a sheet holds it."""
        text = f"r{self.row}-{self.n_rows}-{self.digest}"
        if self.index_hash is not None:
            text += f"-{self.position:x}-{self.index_hash:016x}{self.label}"
        return text + _hexadecimal(text)[:4]

    @property
    def labels(self) -> tuple[int, str]:
        """What the keys of one audit have in common."""
        return self.n_rows, self.digest


def parse_key(cell: Any) -> Key | None:
    """Return the key in a cell, or None if it holds none or a damaged one."""
    text = str(cell).strip().lower()
    parts = _KEY.fullmatch(text)
    if not parts or _hexadecimal(text[:-4])[:4] != text[-4:]:
        return None
    row, n_rows, digest, position, index_hash, label = parts.groups()
    index_fields = (int(position, 16), int(index_hash, 16), label) if index_hash else ()
    return Key(int(row), int(n_rows), digest, *index_fields)


def looks_like_key(cell: str) -> bool:
    """Tell whether a cell was once a key."""
    return bool(_KEY_START.match(cell))


def digest_of(y: NDArray) -> str:
    """Return a digest of class indices, whatever unused classes there are."""
    ranks = np.unique(y, return_inverse=True)[1]
    return sha256(ranks.astype("<i8").tobytes()).hexdigest()[:8]


def label_check(label: Any) -> str:
    """Return two digits that change with a label."""
    return _hexadecimal(repr(_plain(label)))[:2]


def stable_hashes(*levels: NDArray) -> NDArray:
    """Return a 64-bit hash of each row's index, whose order is as good as random.

    The hashes are SplitMix64's. Unlike those of NumPy and pandas, they are the same in
    every release.
    """
    if len(levels) == 1 and levels[0].dtype.kind in "iu":
        bits = levels[0].astype(np.uint64)
    else:
        bits = np.fromiter(map(_number, *levels, strict=True), np.uint64)
    bits = (bits + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return bits ^ bits >> np.uint64(31)


def _number(*name: Any) -> int:
    parts = list(map(_plain, name))
    if len(parts) == 1 and isinstance(parts[0], int) and abs(parts[0]) < 2**64:
        return parts[0] % 2**64
    return int(_hexadecimal(repr(parts))[:16], 16)


def _plain(value: Any) -> int | str:
    """Return a value without its type, which may change when rows are added."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return str(value.astype(f"{value.dtype.char}8[ns]"))
    is_whole = isinstance(value, Real | np.bool_) and float(value).is_integer()
    return int(value) if is_whole else str(value)


def _hexadecimal(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()
