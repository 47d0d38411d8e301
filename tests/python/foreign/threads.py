"""Other threads run during a foreign call, and C may call back on a thread of its own."""
import errno
import gc
import os
import threading
from ctypes import *

libc = CDLL("libc.so.6", use_errno=True)


def memory_outlives_a_blocked_call():
    (source, sink), results = os.pipe(), []

    class Fresh:
        @staticmethod
        def from_param(size):
            return create_string_buffer(size)

    # Only the call has the buffer that it fills.
    read = libc["read"]
    read.argtypes = [c_int, Fresh, c_size_t]
    reader = threading.Thread(target=lambda: results.extend(read(source, 64, 64) for _ in range(1200)))
    reader.start()
    others = []
    for i in range(1200):
        if i % 100 == 0:
            gc.collect()
        others.append(create_string_buffer(64))
        os.write(sink, b"x" * 64)
    reader.join()
    print(sum(results), any(it.value for it in others))


def each_thread_has_its_own_errno():
    def fail(call, code):
        seen.append(all(call() == -1 and get_errno() == code for _ in range(3000)))

    seen = []
    jobs = [(lambda: libc.close(-1), errno.EBADF), (lambda: libc.chdir(b"/no/such/folder"), errno.ENOENT)]
    threads = [threading.Thread(target=fail, args=job) for job in jobs]
    set_errno(0)
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(seen, get_errno())


def c_calls_back_on_its_own_thread():
    @CFUNCTYPE(c_void_p, c_void_p)
    def start(number):
        try:
            raise KeyError(number)
        except KeyError as error:
            return error.args[0] + sum(range(3000)) + (threading.get_ident() != main)

    main, thread, result = threading.get_ident(), c_ulong(), c_void_p()
    print(libc.pthread_create(byref(thread), None, start, c_void_p(7)), libc.pthread_join(thread, byref(result)), result)


memory_outlives_a_blocked_call()
each_thread_has_its_own_errno()
c_calls_back_on_its_own_thread()
