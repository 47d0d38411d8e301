"""Sorting is stable, and survives comparisons that fail or change the list."""


def show(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


state, noise = 1, []
for _ in range(3000):
    state = (state * 1103515245 + 12345) % 2147483648
    noise.append(state % 500 - 250)

for items in (noise, [n / 4 for n in noise], [str(n) for n in noise], [(n % 7, n) for n in noise]):
    up, down = sorted(items), sorted(items, reverse=True)
    print(up[:3], down[:3], all(a <= b for a, b in zip(up, up[1:])), up == down[::-1])
print(sorted(noise, key=abs)[:12], sorted(noise, key=lambda n: n % 3, reverse=True)[:8])
print(sorted([1, 0.5, True, -(1 << 70)]), sorted([0.0, -0.0, 0.0]), sorted([0.0, -0.0], reverse=True))
print(sorted("hello"), sorted({2: 0, 1: 0}), sorted([], key=None), sorted(["é", "z", "😀", "a"]))


class Meddler:
    def __lt__(self, other):
        victims.append(len(victims))
        return False


victims = [Meddler(), Meddler()]
show(victims.sort, lambda: len(victims))
mixed = [3, "a", 1]
show(mixed.sort, lambda: len(mixed), lambda: sorted([1, 0], key=lambda n: 1 // n))
show(lambda: sorted(), lambda: sorted([1], abs), lambda: [].sort(abs), lambda: sorted([], cmp=1), lambda: sorted(1))
