"""What users bring, checked once: X, labels, weights and parameters."""

from .accuracy import count_hits, hits
from .containers import as_frame, check_container, check_mask, check_row_count, is_dask
from .features import check_features
from .labels import (
    Labels,
    check_classes,
    check_labels,
    column_names,
    encode,
    encode_groups,
    encode_labels,
    find_classes,
    in_class_order,
    is_missing,
    plain_spelling,
    read_labels,
    unnamed_classes,
)
from .pipelines import last_step
from .probabilities import check_probabilities
from .scalars import check_count, check_flag, check_number, check_t1, check_t2
from .training_set import (
    ClassWeights,
    LocalSet,
    Tally,
    TrainingSet,
    check_training_set,
    row_factors,
    select,
    tally,
    weigh,
)
from .weights import as_repeats, check_classes_in_use, check_sample_weight
