"""A child process goes on with the parent's compiled code, without the parent's other threads, and may start its own."""
import gc
import os
import signal
import sys
import tempfile
import threading
import warnings

warnings.simplefilter("ignore", DeprecationWarning)


def total(step):
    return sum(n * step for n in range(20000))


def in_child(work):
    sys.stdout.flush()
    if not (child := os.fork()):
        work()
        sys.stdout.flush()
        os._exit(3)
    print("status", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


events = []
os.register_at_fork(before=lambda: events.append("last"), after_in_child=lambda: events.append("child"))
os.register_at_fork(before=lambda: events.append("first"), after_in_parent=lambda: events.append("parent"))
print(total(1))
in_child(lambda: print(events, total(2), total(0.5)))
print(events)

with tempfile.TemporaryDirectory() as folder:
    open(f"{folder}/dropped", "w").write("once")
    is_holding, may_end = threading.Event(), threading.Event()

    def hold():
        with open(f"{folder}/held", "w") as file:
            file.write("once")
            is_holding.set()
            while not may_end.is_set():
                total(3)

    def with_new_threads():
        print(holder.is_alive(), threading.active_count(), threading.current_thread() is threading.main_thread())
        holder.join()
        for _ in range(3):
            thread = threading.Thread(target=lambda: (gc.collect(), print(total(4))))
            thread.start()
            thread.join()
        signal.signal(signal.SIGUSR1, lambda *_: print("handled"))
        signal.raise_signal(signal.SIGUSR1)

    holder = threading.Thread(target=hold)
    holder.start()
    is_holding.wait()
    in_child(with_new_threads)
    forker = threading.Thread(target=in_child, args=[with_new_threads])
    forker.start()
    forker.join()
    may_end.set()
    holder.join()
    print(open(f"{folder}/dropped").read(), open(f"{folder}/held").read())

sys.stdout.flush()
if not os.fork():
    print("flushed at exit")
    sys.exit(5)
print(os.waitstatus_to_exitcode(os.wait()[1]))
