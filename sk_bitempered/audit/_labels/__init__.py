"""The labels and answers of an audit: checked once, and in one record."""

from .annotations import Annotations, sum_by
from .index import Levels, index_hashes, index_levels, shared_index
from .labels import AuditLabels, audit_labels
from .table import check_given_labels
