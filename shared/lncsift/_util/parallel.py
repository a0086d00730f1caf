"""Run chunks on several threads and keep their order. Kernels and runtimes release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

from lncsift._util.cores import usable_cores

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# One thread reads the input, and cannot feed more than about this many. Each further one only costs memory.
MAX_DEFAULT_THREADS = 16
_BACKLOG = 4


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


def finished(result: _Result) -> Future[_Result]:
    future = Future[_Result]()
    future.set_result(result)
    return future


class Lane:
    """Steps that run one after another beside the caller's thread, or on it if there is to be no other.

    A step's error is raised by a later `do`, or by `wait`. Leaving the block drops the steps not yet begun.
    """

    def __init__(self, threads: int, backlog: float = _BACKLOG) -> None:
        self._pool = ThreadPoolExecutor(1) if threads > 1 else None
        self._backlog, self._pending = backlog, deque[Future[object]]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def do(self, step: Callable[[], object]) -> None:
        if not self._pool:
            step()
            return
        self._pending.append(self._pool.submit(step))
        while self._pending and (len(self._pending) > self._backlog or self._pending[0].done()):
            self._pending.popleft().result()

    def wait(self) -> None:
        while self._pending:
            self._pending.popleft().result()
