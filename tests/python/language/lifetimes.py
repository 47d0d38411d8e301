"""What keeps an object alive, and the references to it."""

import gc
import weakref


class Resource:
    pass


def generator():
    resource = Resource()
    reference = weakref.ref(resource)
    yield
    gc.collect()
    yield reference() is not None


def loop():
    resource = Resource()
    reference = weakref.ref(resource)
    for n in range(3000):
        if n == 2900:
            gc.collect()
    return reference() is not None


print(list(generator())[1], loop())
target = Resource()
plain, called, proxy = weakref.ref(target), weakref.ref(target, id), weakref.proxy(target)
print(plain is weakref.ref(target) is target.__weakref__, proxy is weakref.proxy(target))
print([id(each) for each in weakref.getweakrefs(target)] == [id(plain), id(proxy), id(called)])
