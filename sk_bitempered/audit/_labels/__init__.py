"""The labels and answers of an audit: checked once, and in one form."""

from .annotations import Annotations, sum_by
from .rows import (
    AuditedRows,
    Levels,
    Observed,
    audited_rows,
    check_given_labels,
    shared_index,
    unique_lots,
)
from .table import GivenLabels
