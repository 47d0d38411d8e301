# A number that has to be boxed is itself wherever it has been, and has an `id` of its own.
import collections, operator


class Holder:
    pass


def journeys(number):
    holder, row, items = Holder(), [number] * 2, collections.deque([number])
    holder.number = number
    row.append(number)
    copies = (row[0], row.pop(), sorted(row)[0], max(row), tuple(row)[1], holder.number, items[0], *{number}, *{number: 1})
    same = all(copy is number and id(copy) == id(number) and not operator.is_not(copy, number) for copy in copies)
    return same and row[0].__neg__ == number.__neg__ and hash(row[0].__neg__) == hash(number.__neg__)


def carried(number, rounds):
    best, ids = number, set()
    for i in range(rounds):
        if best * 1 < number:
            best = i
        ids.add((id(best), best is number))
    return len(ids)


NUMBERS = [0, 1, -1, 2**62 - 1, 2**62, -(2**62), -(2**62) - 1, 2**63 - 1, -(2**63), 2**63, 2**64, -(2**64), 10**50]
NUMBERS += [1.0, 0.0, -0.0, 1e300, -1e300, 1e-300, 1e100, 1e-100, 5e-324, float("inf"), float(2**62)]
print({journeys(number) for number in NUMBERS for _ in range(100)})
print({journeys(2**62 + i) and journeys(1e100 * i) and journeys(2**100 + i) for i in range(700)})
print({carried(number, 400) for number in NUMBERS})
print(len({id(number) for number in NUMBERS}), min(map(id, NUMBERS)) > 0)
print(sum(a is b for a in NUMBERS for b in NUMBERS))
