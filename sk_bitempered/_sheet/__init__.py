"""The review sheet as a file: its keys, its writer and its reader."""

from .columns import ANSWER, GIVEN, KEY, LINE, SAME, SHEET, SUGGESTED, UNSURE, refuse
from .keys import Key, digest_of, label_check, parse_key, stable_hashes
from .reader import read_review
from .spelling import as_written, caseless, match
from .writer import context_columns, write_sheet
