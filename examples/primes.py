"""Counts primes by trial division. Run it with and without `--jit off`."""

from time import perf_counter


def is_prime(n: int) -> bool:
    divisor = 2
    while divisor * divisor <= n:
        if n % divisor == 0:
            return False
        divisor += 1
    return n > 1


start = perf_counter()
count = sum(is_prime(n) for n in range(1_000_000))
print(f"{count} primes below a million, in {perf_counter() - start:.2f} s")
