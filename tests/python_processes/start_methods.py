"""A Pool, a Queue and a Manager under each start method, and what processes share."""
import multiprocessing, os, queue, time
from multiprocessing import shared_memory


def total(n):
    return sum(i * i for i in range(n))


def fail(text):
    raise KeyError(text)


def relay(inbox, outbox):
    for item in iter(inbox.get, None):
        outbox.put((item, total(item)))
        inbox.task_done()


def fill(table, items, lock, key):
    with lock:
        table[key] = table.get("seed") * key
        items.append(key)


def count(value, array, barrier, name):
    barrier.wait()
    for _ in range(300):
        with value.get_lock():
            value.value += 1
    with array.get_lock():
        array[1] += 0.5
        memory = shared_memory.SharedMemory(name)
        memory.buf[0] += 1
        memory.close()


def finish(processes):
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


def pool(context):
    with context.Pool(2) as workers:
        print(workers.map(total, [10, 1000, 50000]), list(workers.imap(abs, range(-3, 0))))
        print(workers.starmap(divmod, [(7, 2)]), workers.apply(os.getpid) != os.getpid())
        try:
            workers.apply_async(fail, ["lost"]).get()
        except KeyError as error:
            print(repr(error), "in fail" in str(error.__cause__))


def queues(context):
    inbox, outbox = context.JoinableQueue(), context.Queue()
    worker = context.Process(target=relay, args=(inbox, outbox))
    worker.start()
    for item in (3, 30000):
        inbox.put(item)
    inbox.join()
    inbox.put(None)
    print(outbox.get(), outbox.get())
    worker.join()
    try:
        outbox.get(timeout=0.01)
    except queue.Empty:
        print("empty", worker.exitcode)


def manager(context):
    with context.Manager() as server:
        table, items, lock = server.dict(seed=10), server.list(), server.Lock()
        print(finish([context.Process(target=fill, args=(table, items, lock, key)) for key in (1, 2)]))
        print(sorted(table.items(), key=str), sorted(items))


def sharing(context):
    value, array, barrier = context.Value("i", 0), context.Array("d", [1, 2]), context.Barrier(2)
    memory = shared_memory.SharedMemory(create=True, size=4)
    print(finish([context.Process(target=count, args=(value, array, barrier, memory.name)) for _ in range(2)]))
    print(value.value, array[:], bytes(memory.buf))
    memory.close()
    memory.unlink()


def endings(context):
    sleeper = context.Process(target=time.sleep, args=(600,))
    sleeper.start()
    sleeper.kill()
    sleeper.join()
    print(sleeper.exitcode, finish([context.Process(target=os._exit, args=(3,))]))


if __name__ == "__main__":
    print(multiprocessing.get_all_start_methods())
    for method in ("fork", "spawn", "forkserver"):
        print("--", method, flush=True)
        for part in (pool, queues, manager, sharing, endings):
            part(multiprocessing.get_context(method))
            print(end="", flush=True)
