# An iterator keeps what it walks until it is spent, and then lets go of it.
import collections, gc, itertools, pickle, re, struct

WALKS = {
    "list": (list, [1, 2], iter), "tuple": (tuple, [1, 2], iter),
    "reversed tuple": (tuple, [1, 2], reversed), "set": (set, [1, 2], iter), "frozenset": (frozenset, [1, 2], iter),
    "str": (str, "ab", iter), "bytes": (bytes, b"ab", iter), "bytearray": (bytearray, b"ab", iter),
    "dict": (dict, {1: 2, 3: 4}, iter), "reversed dict": (dict, {1: 2, 3: 4}, reversed),
    "values": (dict, {1: 2, 3: 4}, lambda it: iter(it.values())),
    "items": (dict, {1: 2, 3: 4}, lambda it: iter(it.items())),
    "OrderedDict": (collections.OrderedDict, {1: 2, 3: 4}, iter),
    "enumerate": (list, [1, 2], enumerate), "map": (list, [1, 2], lambda it: map(str, it)),
    "chain": (collections.deque, [1, 2], itertools.chain),
    "islice": (list, [1, 2, 3], lambda it: itertools.islice(it, 2)),
    "pairwise": (collections.deque, [1, 2, 3], itertools.pairwise),
    "batched": (collections.deque, [1, 2], lambda it: itertools.batched(it, 1)),
    "callable": (list, [1, 2], lambda it: iter(it.pop, 1)),
    "sentinel": (list, [1], lambda it: iter([[1], [2], [3]].pop, it)),
    "iter_unpack": (bytes, b"ab", lambda it: struct.iter_unpack("b", it)),
    "finditer": (str, "aa", lambda it: re.finditer("a", it)),
}


def start(base, contents, walk, deaths):
    class Watched(base):
        def __del__(self):
            deaths.append(1)

    iterator = walk(Watched(contents))
    next(iterator)
    return iterator


for name, (base, contents, walk) in WALKS.items():
    deaths = []
    iterator = start(base, contents, walk, deaths)
    gc.collect()
    early = len(deaths)
    collections.deque(iterator, maxlen=0)
    gc.collect()
    print(name, early, len(deaths), next(iterator, "spent"))

for make in (iter, reversed):
    for items in ([1], (1,), "a", b"a", bytearray(b"a"), {1: 2}):
        iterator = make(items)
        list(iterator)
        if isinstance(items, list):
            items.append(2)
        print(list(iterator), iterator.__length_hint__(), list(pickle.loads(pickle.dumps(iterator))), end="; ")
    print()
