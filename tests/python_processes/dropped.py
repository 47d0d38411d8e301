"""What a program drops without closing: connections, processes, pools and executors."""
import concurrent.futures, multiprocessing, resource, threading, warnings

warnings.simplefilter("ignore")
context = multiprocessing.get_context("fork")


def a_dropped_connection_is_closed():
    def start():
        reader, writer = context.Pipe(False)
        context.Process(target=writer.send, args=("only",)).start()
        return reader

    reader = start()
    try:
        while True:
            print(reader.recv())
    except EOFError:
        return "ended"


def dropped_pools_do_not_pile_up():
    most = 0
    for number in range(20):
        context.Pool(4).apply(abs, [number])
        most = max(most, len(multiprocessing.active_children()))
    return most < 48


def a_dropped_executor_ends_its_workers():
    def start():
        executor = concurrent.futures.ProcessPoolExecutor(2, context)
        executor.submit(abs, 1).result()
        return list(executor._processes.values()), executor._executor_manager_thread

    workers, thread = start()
    thread.join()
    return [worker.exitcode for worker in workers]


def the_threads_of_a_dropped_executor_can_be_joined():
    result = concurrent.futures.ThreadPoolExecutor(2).submit(abs, -1).result()
    for thread in threading.enumerate()[1:]:
        thread.join()
    return result, threading.active_count()


def dropped_processes_give_back_their_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (48, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    for _ in range(60):
        process = context.Process()
        process.start()
        process.join()
    return process.exitcode


def an_ended_thread_does_not_dangle():
    def run():
        thread = threading.Thread()
        thread.start()
        thread.join()

    run()
    return len(threading._dangling)


for check in (an_ended_thread_does_not_dangle, a_dropped_connection_is_closed, dropped_processes_give_back_their_descriptors):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    print(check.__name__, check(), flush=True)
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)
for check in (the_threads_of_a_dropped_executor_can_be_joined, a_dropped_executor_ends_its_workers, dropped_pools_do_not_pile_up):
    print(check.__name__, check(), flush=True)
