import tracemalloc

MEGABYTE = 1 << 20


def megabytes():
    return [size // (8 * MEGABYTE) * 8 for size in tracemalloc.get_traced_memory()]


def make_and_drop():
    return len(bytes(33 * MEGABYTE))


print(tracemalloc.is_tracing(), tracemalloc.get_traced_memory())
tracemalloc.start(3)
kept = bytes(9 * MEGABYTE)
print(tracemalloc.is_tracing(), tracemalloc.get_traceback_limit(), megabytes())
make_and_drop()
print(megabytes())
tracemalloc.reset_peak()
print(megabytes())
tracemalloc.clear_traces()
print(megabytes())
tracemalloc.stop()
print(tracemalloc.get_traced_memory(), tracemalloc.get_object_traceback(kept))
try:
    tracemalloc.start(0)
except ValueError as error:
    print(error)
