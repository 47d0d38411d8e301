"""Fannkuch-redux: flips the prefixes of every permutation of SIZE items.

Prints the checksum and the most flips.
"""

import sys


def flips(permutation: list[int], items: list[int]) -> int:
    for i in range(len(items)):
        items[i] = permutation[i]
    count = 0
    while items[0] != 0:
        low = 0
        high = items[0]
        while low < high:
            items[low], items[high] = items[high], items[low]
            low += 1
            high -= 1
        count += 1
    return count


def advance(permutation: list[int], rotations: list[int]) -> bool:
    """Moves on to the next permutation, unless this is the last."""
    for length in range(1, len(permutation)):
        first = permutation[0]
        for i in range(length):
            permutation[i] = permutation[i + 1]
        permutation[length] = first
        rotations[length] += 1
        if rotations[length] <= length:
            return True
        rotations[length] = 0
    return False


def main() -> None:
    n = int(sys.argv[1])
    permutation = list(range(n))
    rotations = [0] * n
    items = [0] * n
    checksum = most = 0
    sign = 1
    while advance(permutation, rotations):
        count = flips(permutation, items)
        sign = -sign
        checksum += sign * count
        if count > most:  # noqa: PLR1730 (the Converge version makes no call either)
            most = count
    print(checksum, most)


main()
