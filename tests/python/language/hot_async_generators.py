"""Asynchronous generators in hot code: what they yield, what they await, and how they end."""

import sys
import types


@types.coroutine
def pause(value):
    return (yield value)


async def numbers(count, log):
    try:
        for n in range(count):
            if n % 500 == 499:
                n += await pause(n)
            sent = yield n
            if sent:
                yield -sent
    except KeyError:
        yield "caught"
    finally:
        log.append(await pause("closing"))


async def doubled(source):
    async for item in source:
        yield 2 * item


async def consume(log):
    log.append(sum([item async for item in doubled(numbers(3000, log))]))
    source = numbers(5, log)
    log += [await anext(source), await source.asend(4), await source.athrow(KeyError), source.ag_running]
    await source.aclose()
    log.append(await anext(source, "over"))


def drive(task):
    paused = []
    try:
        while True:
            paused.append(task.send(len(paused) or None))
    except StopIteration:
        return paused


log, started = [], []
sys.set_asyncgen_hooks(firstiter=lambda generator: started.append(generator.__name__))
print(drive(consume(log)), log, started)


async def stubborn(error):
    try:
        yield
    except GeneratorExit:
        yield
    raise error


for error, last in [(StopAsyncIteration, "__anext__"), (StopIteration, "__anext__"), (KeyError, "aclose")]:
    generator = stubborn(error)
    step = generator.__anext__()
    drive(step)
    for step in step, getattr(generator, last)():
        try:
            drive(step)
        except RuntimeError as failure:
            print(failure)
