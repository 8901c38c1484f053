"""Runs work that releases the GIL on threads, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache, partial
from threading import Lock
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 8  # Each holds a frame or two, and the disk is the limit by then.


def thread_count() -> int:
    """How many threads can be busy at once."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_THREADS)


def ordered_map(work: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    """Like `map`, with a few items worked on ahead. An error arrives in its item's turn."""
    threads = thread_count()
    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def batched_map(
    work: Callable[[T], R], items: Sequence[T], group: Callable[[T], int] = lambda _: 0
) -> Iterator[R]:
    """`ordered_map` for many items with small results, where handing over each would cost most.

    Neighbours with the same `group`, other than 0, stay on one thread.
    """
    count = min(len(items) // 32 + 1, 32)  # Leaves enough batches to keep all threads busy.

    def batches() -> Iterator[Sequence[T]]:
        start = 0
        while start < len(items):
            end = start + count
            while end < len(items) and 0 != group(items[end]) == group(items[end - 1]):
                end += 1
            yield items[start:end]
            start = end

    for results in ordered_map(lambda batch: list(map(work, batch)), batches()):
        yield from results


def shared_cache(work: Callable[..., R], size: int) -> Callable[..., R]:
    """Like `lru_cache`, but a thread waits for a result that another is already working on."""

    @lru_cache(size)
    def slot(*key: Hashable) -> tuple[Lock, Callable[[], R]]:
        return Lock(), cache(partial(work, *key))

    def call(*key: Hashable) -> R:
        lock, result = slot(*key)
        with lock:
            return result()

    return call
