"""Coroutines and asynchronous generators, driven by hand."""

import types


@types.coroutine
def pause(value):
    return (yield value)


def drive(coroutine):
    seen = []
    try:
        while True:
            seen.append(coroutine.send(len(seen) or None))
    except StopIteration as stop:
        return seen, stop.value
    except Exception as error:
        return seen, repr(error)


async def add(n):
    return n + await pause(n)


async def total(count):
    result = 0
    for n in range(count):
        result += await add(n)
    return result


async def numbers(log):
    try:
        for n in range(3):
            await pause("waiting")
            log.append((yield n))
    except KeyError:
        yield "caught"
    finally:
        await pause("cleaning")


async def consume():
    log = []
    items = [n async for n in numbers(log)]
    generator = numbers(log)
    items += [await anext(generator), await generator.asend("sent"), await generator.athrow(KeyError())]
    await generator.aclose()
    return items, log, await anext(generator, "done")


async def awaits(value):
    return await value


print(drive(total(3)), drive(total(3000))[1])
print(drive(consume()))
finished = add(1)
drive(finished)
print(drive(finished), drive(awaits(5)), type(finished).__name__, finished.cr_frame, finished.__qualname__)
