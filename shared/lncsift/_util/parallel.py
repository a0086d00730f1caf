"""Run chunks on several threads and keep their order. Kernels and runtimes release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from lncsift._util.cores import usable_cores

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# One thread reads the input, and cannot feed more than about this many. Each further one only costs memory.
MAX_DEFAULT_THREADS = 16


def default_threads() -> int:
    return min(usable_cores(), MAX_DEFAULT_THREADS)


def ordered_map(
    function: Callable[[_Item], _Result], items: Iterable[_Item], threads: int
) -> Iterator[_Result]:
    """Like `map`, reading only as far ahead as keeps the threads busy."""
    if threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[_Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
