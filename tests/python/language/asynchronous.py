class Pause:
    def __await__(self):
        return (yield "pause")


class Manager:
    async def __aenter__(self):
        return await Pause()

    async def __aexit__(self, kind, error, traceback):
        await Pause()
        print("exit", kind)
        return kind is KeyError


async def count(limit):
    for number in range(limit):
        await Pause()
        yield number


async def early():
    async with Manager() as value:
        return value


async def main():
    async for number in count(2):
        print(number)
    else:
        print("done")
    async with Manager(), Manager():
        raise KeyError
    print(await early())
    print([a * b async for a in count(3) if a for b in (1, 2)])
    print({a: await Pause() async for a in (b + 1 async for b in count(2))})
    try:
        async for number in 1:
            pass
    except TypeError as error:
        print(error)
    total = 0
    async for number in count(3000):
        total += number
    return total


coroutine, pauses = main(), 0
coroutine.send(None)
try:
    while True:
        pauses += 1
        coroutine.send(pauses)
except StopIteration as stop:
    print(stop.value, pauses)
