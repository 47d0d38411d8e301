"""Loops that lean on the object model. Runs the one that is named, or lists them."""

import sys

MODULUS = 1000003
steps = 0


class Vector:
    def __init__(self, x: int, y: int) -> None:
        self.x = x
        self.y = y

    def plus(self, other: Vector) -> Vector:
        return Vector((self.x + other.x) % MODULUS, (self.y + other.y) % MODULUS)


def attributes() -> int:
    """Reads and writes the attributes of objects that outlive the loop."""
    vectors = [Vector(index, 1 + index % 5) for index in range(1000)]
    for _ in range(10_000):
        for vector in vectors:
            vector.x = (vector.x + vector.y) % 1000
    return sum(vector.x for vector in vectors)


def temporaries() -> int:
    """Makes objects that die at once."""
    total = 0
    for index in range(3_000_000):
        total += Vector(index, 1).plus(Vector(2, index)).x
    return total


class Shape:
    sides = 4

    def perimeter(self, side: int) -> int:
        return self.sides * side % MODULUS


class Quadrilateral(Shape):
    pass


class Parallelogram(Quadrilateral):
    pass


class Rectangle(Parallelogram):
    pass


class Square(Rectangle):
    pass


def inherited_methods() -> int:
    """Calls a method that is found five classes up."""
    square, total = Square(), 0
    for index in range(10_000_000):
        total += square.perimeter(index)
    return total


class Ticket:
    issued = 0

    def __init__(self) -> None:
        Ticket.issued += 1

    def number(self) -> int:
        return self.issued


def class_counter() -> int:
    """Rewrites a class's field between calls of its methods."""
    total = 0
    for _ in range(2_000_000):
        total += Ticket().number()
    return total


def global_counter() -> int:
    """Rebinds one global, and reads another and a built-in."""
    global steps
    for index in range(5_000_000):
        steps += abs(index) % MODULUS
    return steps


WORKLOADS = {
    workload.__name__: workload
    for workload in (attributes, temporaries, inherited_methods, class_counter, global_counter)
}

print(WORKLOADS[sys.argv[1]]() if len(sys.argv) > 1 else " ".join(WORKLOADS))
