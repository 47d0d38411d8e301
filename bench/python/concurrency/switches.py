"""Prints the nanoseconds that some operations of threads and greenlets take."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import greenlet  # type: ignore[import-untyped]


def greenlet_switch(count: int) -> None:
    def echo() -> None:
        while True:
            main.switch()

    main, other = greenlet.getcurrent(), greenlet.greenlet(echo)
    for _ in range(count // 2):
        other.switch()


def free_lock(count: int) -> None:
    lock = threading.Lock()
    for _ in range(count):
        with lock:
            pass


def local_attribute(count: int) -> None:
    local = threading.local()
    local.total = 0
    for _ in range(count):
        local.total += 1


def queue_item(count: int) -> None:
    items: queue.Queue[int] = queue.Queue(100)
    consumer = threading.Thread(target=lambda: sum(iter(items.get, -1)))
    consumer.start()
    for number in [*range(count), -1]:
        items.put(number)
    consumer.join()


def pool_task(count: int) -> None:
    with ThreadPoolExecutor(4) as pool:
        sum(pool.map(abs, range(count)))


def start_and_join(count: int) -> None:
    for _ in range(count):
        thread = threading.Thread()
        thread.start()
        thread.join()


COUNTS: dict[Callable[[int], None], int] = {
    greenlet_switch: 2_000_000,
    free_lock: 5_000_000,
    local_attribute: 5_000_000,
    queue_item: 300_000,
    pool_task: 100_000,
    start_and_join: 5_000,
}
for operation, count in COUNTS.items():
    start = time.perf_counter()
    operation(count)
    print(f"{operation.__name__:16} {(time.perf_counter() - start) / count * 1e9:8.0f} ns")
