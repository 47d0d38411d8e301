"""The spectral norm of a SIZE by SIZE corner of an infinite matrix, by the power method."""

import sys


def entry(i: int, j: int) -> float:
    return 1.0 / ((i + j) * (i + j + 1) // 2 + i + 1)


def times(vector: list[float]) -> list[float]:
    result = []
    for i in range(len(vector)):
        total = 0.0
        for j in range(len(vector)):
            total += entry(i, j) * vector[j]
        result.append(total)
    return result


def transpose_times(vector: list[float]) -> list[float]:
    result = []
    for i in range(len(vector)):
        total = 0.0
        for j in range(len(vector)):
            total += entry(j, i) * vector[j]
        result.append(total)
    return result


def main() -> None:
    n = int(sys.argv[1])
    u = v = [1.0] * n
    for _ in range(10):
        v = transpose_times(times(u))
        u = transpose_times(times(v))
    uv = vv = 0.0
    for i in range(n):
        uv += u[i] * v[i]
        vv += v[i] * v[i]
    root = 1.0
    for _ in range(10):
        root = 0.5 * (root + uv / vv / root)
    print(f"{root:f}")


main()
