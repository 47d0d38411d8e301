"""Five small applications of different kinds, which the VM was not tuned on."""

import csv
import heapq
import io
import random
import re
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from itertools import groupby

import pyperf

DICE = random.Random(11)
SYLLABLES = [c + v for c in "bdfgklmnprst" for v in "aeiou"]
WORDS = ["".join(DICE.choices(SYLLABLES, k=DICE.randint(1, 4))) for _ in range(3000)]
TEXT = " ".join(DICE.choices(WORDS, [1 / (n + 1) for n in range(len(WORDS))], k=40000))


def compress(data):
    table = {bytes([n]): n for n in range(256)}
    packed, pending, filled, run = bytearray(), 0, 0, b""
    for n in range(len(data) + 1):
        longer = run + data[n : n + 1]
        if n < len(data) and longer in table:
            run = longer
            continue
        pending |= table[run] << filled
        filled += 15
        while filled >= 8:
            packed.append(pending & 255)
            pending >>= 8
            filled -= 8
        if len(table) < 1 << 15:
            table.setdefault(longer, len(table))
        run = data[n : n + 1]
    packed.append(pending)
    return bytes(packed)


def expand(packed):
    table = [bytes([n]) for n in range(256)]
    parts, pending, filled, previous = [], 0, 0, None
    for byte in packed:
        pending |= byte << filled
        filled += 8
        if filled >= 15:
            code, pending, filled = pending & 32767, pending >> 15, filled - 15
            run = table[code] if code < len(table) else previous + previous[:1]
            if previous is not None:
                table.append(previous + run[:1])
            parts.append(run)
            previous = run
    return b"".join(parts)


def lzw():
    data = TEXT.encode()
    packed = compress(data)
    return len(packed), expand(packed) == data


@dataclass(order=True)
class Event:
    time: float
    serial: int
    process: object = field(compare=False)


class Desk:
    def __init__(self, clerks):
        self.free, self.queue, self.waited = clerks, deque(), 0.0


class Simulation:
    def __init__(self):
        self.now, self.serial, self.events = 0.0, 0, []

    def schedule(self, delay, process):
        self.serial += 1
        heapq.heappush(self.events, Event(self.now + delay, self.serial, process))

    def run(self):
        while self.events:
            event = heapq.heappop(self.events)
            self.now = event.time
            request = next(event.process, None)
            if isinstance(request, Desk):
                request.queue.append(event.process)
            elif request is not None:
                self.schedule(request, event.process)


def customer(simulation, desks, dice):
    for desk in desks:
        arrived = simulation.now
        if desk.free:
            desk.free -= 1
        else:
            yield desk
        desk.waited += simulation.now - arrived
        yield dice.expovariate(0.4)
        if desk.queue:
            simulation.schedule(0.0, desk.queue.popleft())
        else:
            desk.free += 1


def queueing():
    simulation, dice, desks = Simulation(), random.Random(5), [Desk(3), Desk(4), Desk(3)]

    def arrivals():
        for _ in range(8000):
            simulation.schedule(0.0, customer(simulation, desks, dice))
            yield dice.expovariate(1.0)

    simulation.schedule(0.0, arrivals())
    simulation.run()
    return [f"{desk.waited:.3f}" for desk in desks]


FORMULAS = [
    [[DICE.choice((-1, 1)) * variable for variable in DICE.sample(range(1, 51), 3)] for _ in range(213)]
    for _ in range(8)
]


def assume(clauses, literal):
    return [[each for each in clause if each != -literal] for clause in clauses if literal not in clause]


def satisfiable(clauses):
    while clauses:
        shortest = min(clauses, key=len)
        if not shortest:
            return False
        if len(shortest) > 1:
            counts = Counter(each for clause in clauses if len(clause) == len(shortest) for each in clause)
            literal = max(counts, key=lambda each: counts[each] + counts[-each])
            return satisfiable(assume(clauses, literal)) or satisfiable(assume(clauses, -literal))
        clauses = assume(clauses, shortest[0])
    return True


def sat():
    return [satisfiable(formula) for formula in FORMULAS]


SALES = "region,product,month,units,price\n" + "".join(
    f'{DICE.choice(WORDS[:12])},"{DICE.choice(WORDS[:300])}, boxed",2024-{DICE.randint(1, 12):02},'
    f"{DICE.randint(1, 40)},{DICE.randint(100, 9999) / 100}\n"
    for _ in range(30000)
)


def sales_report():
    rows = [
        {**row, "units": int(row["units"]), "price": float(row["price"])} for row in csv.DictReader(io.StringIO(SALES))
    ]
    lines = []
    rows.sort(key=lambda row: (row["region"], row["month"]))
    for (region, month), group in groupby(rows, key=lambda row: (row["region"], row["month"])):
        takings = defaultdict(float)
        for row in group:
            takings[row["product"].split(",")[0].title()] += row["units"] * row["price"]
        for product, amount in sorted(takings.items(), key=lambda item: -item[1])[:20]:
            lines.append(f"{region.upper():<10}{month} {product:.<12}{amount:>12,.2f}")
    return len(lines), lines[0], lines[-1]


TYPOS = [word[:1] + "x" + word[2:] + "y" * (n % 8 == 0) for n, word in enumerate(WORDS[:64])]


def edits(word):
    splits = [(word[:n], word[n:]) for n in range(len(word) + 1)]
    found = {left + right[1:] for left, right in splits if right}
    found.update(left + right[1] + right[0] + right[2:] for left, right in splits if len(right) > 1)
    for letter in "abcdefghijklmnopqrstuvwxyz":
        found |= {left + letter + right[skip:] for left, right in splits for skip in (0, 1)}
    return found


def spelling():
    counts = Counter(re.findall(r"\w+", TEXT.lower()))

    def correct(word):
        near = edits(word)
        known = [each for each in near if each in counts]
        known = known or [far for each in near for far in edits(each) if far in counts]
        return max(known or [word], key=lambda each: (counts[each], each))

    return " ".join(map(correct, TYPOS))


runner = pyperf.Runner()
for function in (lzw, queueing, sat, sales_report, spelling):
    runner.bench_func(function.__name__, function)
