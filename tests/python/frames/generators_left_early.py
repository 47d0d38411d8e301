# A generator with one owner is closed where that owner leaves it. One that a variable holds is not.
import itertools

log = []


def rows():
    try:
        yield from range(1, 5)
    finally:
        log.append("closed")


def relayed():
    for row in rows():
        yield row


def delegated():
    yield from rows()


def returned():
    return rows()


class Table:
    def __iter__(self):
        return rows()


class Sheet:
    def __iter__(self):
        try:
            yield 1
        finally:
            log.append("closed")

    def rows(self, *unused):
        yield from rows()


def by_break():
    for _ in rows():
        break


def by_return():
    for _ in enumerate(zip(rows(), "ab"), start=1):
        return


def by_exception():
    try:
        for _ in map(str, rows()):
            raise KeyError
    except KeyError:
        log.append("caught")


def by_shorter_partner():
    for _ in zip("a", rows(), rows()):
        pass
    return [pair for pair in zip(rows(), "a")]


def by_built_ins():
    next(rows()), any(rows()), next(iter(rows()), None), 2 in rows(), list(itertools.islice(rows(), 2))


def by_expression():
    any(row > 1 for row in rows()), next(row for _ in "ab" for row in rows())


def by_relay():
    next(relayed()), next(delegated()), next(Sheet().rows(*"ab"))
    for _ in Sheet():
        break


def by_hand_over():
    next(returned())
    for _ in returned():
        break
    for _ in Table():
        break


def in_order():
    try:
        for _ in rows():
            try:
                return
            finally:
                log.append("inner")
    finally:
        log.append("outer")


def held():
    source = rows()
    for _ in source:
        break
    for _ in (lambda: source)():
        break
    log.append(next(source))
    source.close()


def handed_on():
    kept = []
    for _ in (lambda source: kept.append(source) or source)(rows()):
        break
    log.append(next(next(iter(""), kept[0])))
    kept[0].close()


def goes_on():
    for row in rows():
        try:
            raise KeyError
        except KeyError:
            log.append(row)


def outcome(check):
    log.clear()
    check()
    return tuple(log)


for check in (by_break, by_return, by_exception, by_shorter_partner, by_built_ins, by_expression, by_relay,
              by_hand_over, in_order, held, handed_on, goes_on):
    print(check.__name__, *{outcome(check) for _ in range(300)})
