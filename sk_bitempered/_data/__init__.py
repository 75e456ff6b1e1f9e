"""What users bring, checked once, and read in blocks of rows."""

from .accuracy import count_hits, hits
from .blocks import map_row_blocks, row_blocks
from .containers import as_frame, check_container, check_row_count, is_dask
from .features import check_features, dense, entries_per_row
from .hashing import row_hashes
from .labels import (
    Labels,
    check_classes,
    check_labels,
    class_totals,
    column_names,
    encode,
    encode_groups,
    encode_labels,
    find_classes,
    in_class_order,
    is_missing,
    likeliest,
    plain_spelling,
    read_labels,
    unnamed_classes,
)
from .pipelines import last_step
from .probabilities import check_probabilities
from .rows import (
    Block,
    Conversion,
    LocalRows,
    Rows,
    Selection,
    Shape,
    Sums,
    convert,
    probe_marks,
)
from .scalars import check_count, check_flag, check_number
from .threads import borrowed_cores
from .training_set import (
    LocalSet,
    Tally,
    TrainingSet,
    Weighing,
    check_training_set,
    row_factors,
    select,
    tally,
    weigh,
)
from .weights import (
    as_repeats,
    balancing_factors,
    check_sample_weight,
    class_factors,
)

__all__ = [
    "Block",
    "Conversion",
    "Labels",
    "LocalRows",
    "LocalSet",
    "Rows",
    "Selection",
    "Shape",
    "Sums",
    "Tally",
    "TrainingSet",
    "Weighing",
    "as_frame",
    "as_repeats",
    "balancing_factors",
    "borrowed_cores",
    "check_classes",
    "check_container",
    "check_count",
    "check_features",
    "check_flag",
    "check_labels",
    "check_number",
    "check_probabilities",
    "check_row_count",
    "check_sample_weight",
    "check_training_set",
    "class_factors",
    "class_totals",
    "column_names",
    "convert",
    "count_hits",
    "dense",
    "encode",
    "encode_groups",
    "encode_labels",
    "entries_per_row",
    "find_classes",
    "hits",
    "in_class_order",
    "is_dask",
    "is_missing",
    "last_step",
    "likeliest",
    "map_row_blocks",
    "plain_spelling",
    "probe_marks",
    "read_labels",
    "row_blocks",
    "row_factors",
    "row_hashes",
    "select",
    "tally",
    "unnamed_classes",
    "weigh",
]
