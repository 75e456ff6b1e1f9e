"""The adapter for Dask collections. It is imported only when one arrives."""

from .association import warn_if_uninformative
from .prediction import accuracy, predict_lazily
from .training_set import DaskSet
