"""A thread gets back to its work though others keep dropping objects whose finalisers pause."""
import gc
import sys
import threading
import time

made, finalised, stop = [], [], []


def pausing():
    try:
        yield
    finally:
        time.sleep(1e-6)


class Leaver:
    """It is large, so that few die between two collections."""

    def __init__(self):
        self.load = [None] * 900
        made.append(None)

    def __del__(self):
        finalised.append(None)
        generator = pausing()
        next(generator)


def drop_objects():
    while not stop:
        Leaver()


sys.setswitchinterval(1e-5)
threads = [threading.Thread(target=drop_objects) for _ in range(2)]
for thread in threads:
    thread.start()
while len(finalised) < 200:
    time.sleep(0.05)
stop.append(None)
for thread in threads:
    thread.join()
gc.collect()
print(len(made) == len(finalised))
