"""Locks keep threads apart, time out, and check their arguments."""
import threading
import time

for make in (threading.Lock, threading.RLock):
    lock, total = make(), [0]

    def add():
        for number in range(3000):
            with lock:
                total[0] = (lambda old: old + number)(total[0])

    threads = [threading.Thread(target=add) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(total, lock.locked(), repr(lock).split(" at ")[0])
    for arguments in [(False, 1), (True, -2), (True, 1e100), (True, "1")]:
        try:
            lock.acquire(*arguments)
        except (ValueError, OverflowError, TypeError) as error:
            print(type(error).__name__)
    try:
        lock.release()
    except RuntimeError as error:
        print(error)
    with lock:
        other = threading.Thread(target=lambda: print(lock.acquire(False), lock.acquire(timeout=0.02)))
        other.start()
        other.join()

# A thread that takes a lock again as soon as it has released it does not keep another out for ever.
lock, is_served = threading.Lock(), False


def hog():
    while not is_served:
        with lock:
            time.sleep(0.001)


thread = threading.Thread(target=hog)
thread.start()
time.sleep(0.01)
with lock:
    is_served = True
thread.join()

barrier, order = threading.Barrier(3), []
threads = [threading.Thread(target=lambda: order.append(barrier.wait())) for _ in range(3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(sorted(order))
