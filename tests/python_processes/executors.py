"""Pools of processes through concurrent.futures and asyncio, and asyncio's subprocesses."""
import asyncio, multiprocessing, os, signal, sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait


def total(n):
    return sum(i % 7 for i in range(n))


def keep(event):
    global cue
    cue = event


def die():
    cue.wait()
    os._exit(1)


def retired_workers_are_replaced():
    with ProcessPoolExecutor(1, max_tasks_per_child=2) as executor:
        workers = [future.result() for future in [executor.submit(os.getpid) for _ in range(5)]]
    executor = ProcessPoolExecutor(1, max_tasks_per_child=1)
    futures = [executor.submit(total, n) for n in (10, 20)]
    executor.shutdown(wait=False)
    return len(set(workers)), [future.result() for future in futures]


def each_broken_future_has_its_own_error():
    event = multiprocessing.Event()
    with ProcessPoolExecutor(1, initializer=keep, initargs=[event]) as executor:
        futures = [executor.submit(die), executor.submit(total, 1)]
        event.set()
        wait(futures)
    first, second = (future.exception() for future in futures)
    return type(first).__name__, first is second


async def executors():
    loop = asyncio.get_running_loop()
    with ProcessPoolExecutor(2) as processes, ThreadPoolExecutor(2) as threads:
        print(await asyncio.gather(*(loop.run_in_executor(it, total, 100000) for it in (processes, threads, None))))
        try:
            await loop.run_in_executor(processes, int, "x")
        except ValueError as error:
            print(error)
    print(await asyncio.to_thread(total, 10))


async def subprocesses():
    pipe = asyncio.subprocess.PIPE
    program = "import sys; print(len(sys.stdin.read())); sys.exit('done')"
    child = await asyncio.create_subprocess_exec(sys.executable, "-c", program, stdin=pipe, stdout=pipe, stderr=pipe)
    print(await child.communicate(b"x" * 300000), child.returncode)

    shells = [await asyncio.create_subprocess_shell(f"echo {n}; echo more; exit {n}", stdout=pipe) for n in range(3)]
    for shell in shells:
        print([line async for line in shell.stdout], await shell.wait())

    sleeper = await asyncio.create_subprocess_exec("sleep", "600")
    try:
        await asyncio.wait_for(sleeper.wait(), 0.01)
    except TimeoutError:
        sleeper.terminate()
    print(await sleeper.wait() == -signal.SIGTERM)


if __name__ == "__main__":
    print(retired_workers_are_replaced())
    print(each_broken_future_has_its_own_error())
    asyncio.run(executors())
    asyncio.run(subprocesses())
