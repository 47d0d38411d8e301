# An object gets its finaliser however it was made, and a generator is closed wherever it has a handler.
import copy
import gc

log = []


class Noisy:
    def __del__(self):
        log.append(type(self).__name__)


class Items(Noisy, list):
    pass


class Failure(Noisy, Exception):
    pass


class Quiet:
    pass


class Pause:
    def __await__(self):
        yield


def catching():
    yield
    try:
        yield
    except GeneratorExit:
        log.append("catching")


def handling():
    try:
        try:
            raise KeyError
        except KeyError:
            yield from [1]
    except BaseException as error:
        log.append(type(error).__name__)


async def inner():
    try:
        await Pause()
    finally:
        log.append("inner")


async def outer():
    await inner()


def make():
    copy.copy(Items()), list.__new__(Items), Exception.__new__(Failure)
    Quiet().__class__ = Noisy
    generator = catching()
    next(generator), next(generator), next(catching()), next(handling())
    outer().send(None)


for _ in range(1500):
    make()
gc.collect()
print({name: log.count(name) for name in sorted(set(log))})
