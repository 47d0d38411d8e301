# Each operation that gives a NaN gives a new one, and containers keep the one that they were given.
import array, collections, copy, json, math, pickle, struct

INF = float("inf")


class Holder:
    pass


def fresh(nan):
    made = [
        nan, nan + 1, nan + 1, nan * 1.0, nan - 0.0, nan / 1, -nan, abs(nan), nan**2, nan % 2, INF - INF, INF - INF,
        INF * 0, math.sqrt(nan), math.sin(nan), math.fabs(nan), math.copysign(nan, 1), sum([nan]), sum([INF, -INF]),
        float("nan"), float("nan"), complex(nan, 0).real, *struct.unpack("dd", struct.pack("dd", nan, nan)),
        *array.array("d", [nan, nan]), array.array("f", [nan])[0], *pickle.loads(pickle.dumps([nan, nan])),
    ]
    return len(made), len(set(made)), len({id(it) for it in made}), len({hash(it) for it in made}), made.count(nan)


def kept(nan):
    holder, appended, stored, extended, inserted = Holder(), [1.0], [1.0, 2.0], [1.0], [1.0]
    holder.value = stored[1] = nan
    appended.append(nan)
    extended += (nan,)
    inserted.insert(0, nan)
    copies = (
        holder.value, appended[1], stored[1], extended[1], inserted[0], [nan][0], [1.0, nan][1], ([nan] * 2)[1],
        list((1.0, nan))[1], list({nan: 1})[0], list({nan})[0], [it for it in (1.0, nan)][1], sorted([nan])[0],
        max([nan, 1.0]), collections.deque([nan])[0], float(nan), +nan, nan.real, copy.deepcopy([nan])[0],
    )
    found = stored.index(nan), {nan: 7}[nan], nan + 0 in {nan: 7}, (nan,) == (nan,), (nan, 1) < (nan, 2), nan == nan
    return all(it is nan for it in copies), found, json.dumps(stored), struct.pack(">d", float("nan")).hex()


def turns_nan(rounds):
    """The arithmetic is compiled before it first gives a NaN, in the middle of a run."""
    results, x = [], 1.0
    for i in range(rounds):
        x = INF if i % 500 == 499 else 1.5
        first = x - x
        second = first * 2 + x
        third = first * 2 + x
        results += [first, first, second, third]
    nans = [it for it in results if it != it]
    return len(nans), len({id(it) for it in nans})


print({fresh(float("nan")) for _ in range(400)})
print({kept(INF - INF) for _ in range(400)})
print(turns_nan(3000), math.nan is math.nan, type(math.nan), isinstance(INF - INF, float))
print(hash(math.nan) == object.__hash__(math.nan))
