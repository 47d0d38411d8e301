"""The Mersenne Twister gives CPython's sequence for a seed."""

from _random import Random

for seed in (0, 42, -42, 1 << 100, 2.5):
    source = Random(seed)
    print(source.random(), [source.getrandbits(bits) for bits in (0, 1, 32, 33, 63, 64, 100)])
state = source.getstate()
total = sum(source.random() for _ in range(5000))
source.setstate(state)
print(total, total == sum(source.random() for _ in range(5000)), Random().random() != Random().random())
