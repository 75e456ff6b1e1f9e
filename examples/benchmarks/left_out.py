"""Judge a data set by calibration coefficients that were fitted without its source."""

import json
from argparse import ArgumentParser
from pathlib import Path

from sk_bitempered.audit._noise import calibration

RELEASED = calibration.COEFFICIENTS


def add_left_out_option(parser: ArgumentParser) -> ArgumentParser:
    parser.add_argument(
        "--left-out", type=Path, help="left_out.json, from calibration.py"
    )
    return parser


def leave_out(path: Path | None, source: str) -> None:
    """Set this process's coefficients: the released ones, for an unseen source."""
    fitted = {} if path is None else json.loads(path.read_text())
    calibration.COEFFICIENTS = calibration.Terms(*fitted.get(source, RELEASED))
