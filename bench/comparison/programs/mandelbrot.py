"""Samples the Mandelbrot set on a SIZE by SIZE grid. Prints the points inside it and the steps taken."""

import sys

LIMIT = 100


def steps_to_escape(cx: float, cy: float) -> int:
    x = y = 0.0
    for step in range(LIMIT):
        xx = x * x
        yy = y * y
        if xx + yy > 4.0:
            return step
        y = 2.0 * x * y + cy
        x = xx - yy + cx
    return LIMIT


def main() -> None:
    n = int(sys.argv[1])
    inside = total = 0
    for row in range(n):
        for column in range(n):
            steps = steps_to_escape(2.0 * column / n - 1.5, 2.0 * row / n - 1.0)
            total += steps
            if steps == LIMIT:
                inside += 1
    print(inside, total)


main()
