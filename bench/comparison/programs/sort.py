"""Quicksorts SIZE pseudo-random numbers. Prints a checksum that depends on their order."""

import sys


def quicksort(items: list[int], low: int, high: int) -> None:
    while low < high:
        pivot = items[(low + high) // 2]
        i = low
        j = high
        while i <= j:
            while items[i] < pivot:
                i += 1
            while items[j] > pivot:
                j -= 1
            if i <= j:
                items[i], items[j] = items[j], items[i]
                i += 1
                j -= 1
        quicksort(items, low, j)
        low = i


def main() -> None:
    items = []
    seed = 42
    for _ in range(int(sys.argv[1])):
        seed = seed * 48271 % 2147483647
        items.append(seed % 1000000)
    quicksort(items, 0, len(items) - 1)
    checksum = 0
    for item in items:
        checksum = (checksum * 31 + item) % 1000000007
    print(checksum)


main()
