"""The bi-tempered logistic loss, and the tempered functions that it is made of.

All are vectorized, take classes on the last axis, and keep float32 as float32.
"""

from ._bi_tempered import bi_tempered_loss, bi_tempered_loss_and_gradient
from ._tempered import (
    exp_t,
    log_t,
    tempered_log_softmax,
    tempered_normalizer,
    tempered_sigmoid,
    tempered_softmax,
)

__all__ = [
    "bi_tempered_loss",
    "bi_tempered_loss_and_gradient",
    "exp_t",
    "log_t",
    "tempered_log_softmax",
    "tempered_normalizer",
    "tempered_sigmoid",
    "tempered_softmax",
]
