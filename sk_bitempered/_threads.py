"""Spread row blocks over the cores that the user allows.

BLAS threads gain little on cache-sized blocks, and NumPy's and SciPy's pools fight each
other. So BLAS is held to one thread, and its allowance goes to threads of our own.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# The limit on BLAS is the whole process's, and only the thread that set it can lift it.
# So one thread at a time borrows the cores; the others work alone and change nothing.
_lender = threading.Lock()
_borrower = threading.local()
# NumPy copies broadcast operands through a buffer when their lines are shorter than it.
_UFUNC_BUFFER = 512


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def borrowed_cores() -> Iterator[None]:
    """Hold BLAS to one thread, and let `thread_map` use as many as BLAS had."""
    if not _lender.acquire(blocking=False):
        yield
        return
    try:
        allowance = min((lib.num_threads for lib in _blas().lib_controllers), default=1)
        with (
            _blas().limit(limits=1),
            ThreadPoolExecutor(allowance) as pool,
            np.errstate(),
        ):
            _borrower.loan = pool, allowance
            np.setbufsize(_UFUNC_BUFFER)  # errstate restores it
            yield
    finally:
        _borrower.loan = None
        _lender.release()


def thread_map(
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """Map in order, on the cores that this thread has borrowed."""
    pool, allowance = getattr(_borrower, "loan", None) or (None, 1)
    n_helpers = min(allowance, len(items)) - 1
    if pool is None or n_helpers < 1:
        return [function(item) for item in items]

    queue = iter(list(enumerate(items)))
    results: dict[int, Result] = {}

    def work() -> None:
        for position, item in queue:
            results[position] = function(item)

    helpers = [pool.submit(copy_context().run, work) for _ in range(n_helpers)]
    try:
        work()
    finally:
        list(queue)  # after an error or an interrupt, leave the helpers nothing to do
        wait(helpers)
    for helper in helpers:
        helper.result()
    return [results[position] for position in range(len(items))]


def even_slices(length: int, longest: int) -> list[slice]:
    """Cut a range into near-equal slices: an even number, so two cores end together."""
    count = -(-length // max(longest, 1))
    count = min(count + count % 2, length) if count > 1 else 1
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]
