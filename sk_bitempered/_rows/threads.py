"""Spread work over the cores that the user allows.

BLAS threads gain little on cache-sized blocks, and NumPy's and SciPy's pools fight each
other. So BLAS is held to one thread, and its allowance goes to threads of our own.

With most libraries that limit is the whole process's, and two threads that each set and
restore it can leave it wrong. So only the main thread borrows the cores. In any other,
work runs in turn and BLAS is left alone.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache, partial

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

_borrower = threading.local()


@cache
def _libraries(user_api: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=user_api)


def _allowance() -> int:
    """Return BLAS's thread count. Apple's Accelerate tells none, so ask OpenMP."""
    found = _libraries("blas").lib_controllers or _libraries("openmp").lib_controllers
    return min(library.num_threads for library in found) if found else cpu_count()


@contextmanager
def borrowed_cores() -> Iterator[None]:
    """Hold BLAS to one thread, and let `thread_map` use as many as BLAS had."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or getattr(_borrower, "loan", None):
        yield
        return
    allowance, limit = _allowance(), partial(_libraries("blas").limit, limits=1)
    # MKL's limit is each thread's own, so the helpers set it too.
    with limit(), ThreadPoolExecutor(allowance, initializer=limit) as pool:
        _borrower.loan = pool, allowance
        try:
            yield
        finally:
            _borrower.loan = None


def thread_map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """Map in order, on the cores that this thread has borrowed."""
    results: list[Result] = []
    thread_feed(function, items, results.append)
    return results


def thread_feed[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    consume: Callable[[Result], None],
) -> None:
    """Hand `function` of each item to `consume`, one at a time and in their order.

    So a sum's rounding does not depend on the threads, and few of its terms pile up.
    """
    pool, allowance = getattr(_borrower, "loan", None) or (None, 1)
    n_helpers = min(allowance, len(items)) - 1
    queue = iter(list(enumerate(items)))
    waiting: dict[int, Result] = {}
    turn, lock = 0, threading.Lock()

    def work() -> None:
        nonlocal turn
        for position, item in queue:
            waiting[position] = function(item)
            with lock:
                while turn in waiting:
                    consume(waiting.pop(turn))
                    turn += 1

    if pool is None or n_helpers < 1:
        return work()
    helpers = [pool.submit(copy_context().run, work) for _ in range(n_helpers)]
    try:
        work()
    finally:
        list(queue)  # after an error or an interrupt, leave the helpers nothing to do
        wait(helpers)
    for helper in helpers:
        helper.result()
    return None
