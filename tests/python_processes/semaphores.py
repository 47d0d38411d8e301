"""The locks of multiprocessing within one process, and their misuse."""
import _multiprocessing, _posixshmem, multiprocessing, os, signal, threading

context = multiprocessing.get_context("fork")


def attempt(function, *arguments):
    try:
        print(function(*arguments))
    except Exception as error:
        print(type(error).__name__, error if not isinstance(error, (OSError, TypeError, OverflowError)) else "")


lock = context.Lock()
print(lock.acquire(), lock.acquire(False), lock.acquire(timeout=0.01), lock.acquire(timeout=-1), lock.locked())
threading.Timer(0.01, lock.release).start()
print(lock.acquire(timeout=600), lock)


def interrupt(number, frame):
    raise TimeoutError


signal.signal(signal.SIGALRM, interrupt)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    lock.acquire()
except TimeoutError:
    print("interrupted")
lock.release()
attempt(lock.release)

recursive = context.RLock()
with recursive, recursive:
    print(recursive)
    other = threading.Thread(target=lambda: (attempt(recursive.acquire, False), attempt(recursive.release)))
    other.start()
    other.join()
print(recursive)

bounded = context.BoundedSemaphore(2)
attempt(bounded.release)
print([bounded.acquire(False) for _ in range(3)], bounded)

name = f"/semaphores-{os.getpid()}"
first = _multiprocessing.SemLock(1, 1, 5, name, False)
attempt(_multiprocessing.SemLock, 1, 1, 5, name, False)
second = _multiprocessing.SemLock._rebuild(first.handle, first.kind, first.maxvalue, name)
_multiprocessing.sem_unlink(name)
print(first.acquire(), second._is_zero(), second.acquire(False), second.name == name)
attempt(_multiprocessing.sem_unlink, name)
attempt(_multiprocessing.SemLock._rebuild, 0, 1, 1, name)
attempt(_multiprocessing.SemLock, 2, 1, 1, name, True)
attempt(_multiprocessing.SemLock, 1, -1, 1, name, True)
attempt(_multiprocessing.SemLock, 1, 2**40, 1, name, True)
attempt(first.acquire, True, "soon")
attempt(_posixshmem.shm_open, name, os.O_RDONLY)
attempt(_posixshmem.shm_unlink, name)
