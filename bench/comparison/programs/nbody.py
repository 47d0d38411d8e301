"""Moves the Sun and the four giant planets for SIZE steps. Prints their energy before and after."""

import sys

SOLAR_MASS = 4 * 3.141592653589793 * 3.141592653589793
DAYS = 365.24


class Body:
    def __init__(self, x: float, y: float, z: float, vx: float, vy: float, vz: float, mass: float) -> None:
        self.x = x
        self.y = y
        self.z = z
        self.vx = vx * DAYS
        self.vy = vy * DAYS
        self.vz = vz * DAYS
        self.mass = mass * SOLAR_MASS


def sqrt(square: float) -> float:
    """Converge has no square root, so both versions use Newton's method."""
    root = 16.0
    for _ in range(7):
        root = 0.5 * (root + square / root)
    return root


def energy(bodies: list[Body]) -> float:
    total = 0.0
    for i in range(len(bodies)):
        a = bodies[i]
        total += 0.5 * a.mass * (a.vx * a.vx + a.vy * a.vy + a.vz * a.vz)
        for j in range(i + 1, len(bodies)):
            b = bodies[j]
            dx, dy, dz = a.x - b.x, a.y - b.y, a.z - b.z
            total -= a.mass * b.mass / sqrt(dx * dx + dy * dy + dz * dz)
    return total


def advance(bodies: list[Body], dt: float) -> None:
    for i in range(len(bodies)):
        a = bodies[i]
        for j in range(i + 1, len(bodies)):
            b = bodies[j]
            dx = a.x - b.x
            dy = a.y - b.y
            dz = a.z - b.z
            square = dx * dx + dy * dy + dz * dz
            scale = dt / (square * sqrt(square))
            a.vx -= dx * b.mass * scale
            a.vy -= dy * b.mass * scale
            a.vz -= dz * b.mass * scale
            b.vx += dx * a.mass * scale
            b.vy += dy * a.mass * scale
            b.vz += dz * a.mass * scale
    for a in bodies:
        a.x += dt * a.vx
        a.y += dt * a.vy
        a.z += dt * a.vz


def main() -> None:
    sun = Body(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
    bodies = [
        sun,
        Body(
            4.841431442,
            -1.160320044,
            -0.103622044,
            1.660076643e-3,
            7.699011184e-3,
            -6.9046002e-5,
            9.54791938e-4,
        ),
        Body(
            8.343366718,
            4.124798564,
            -0.403523417,
            -2.767425107e-3,
            4.998528012e-3,
            2.3041730e-5,
            2.85885981e-4,
        ),
        Body(
            12.894369562,
            -15.111151402,
            -0.223307579,
            2.964601376e-3,
            2.378471740e-3,
            -2.9658957e-5,
            4.3662440e-5,
        ),
        Body(
            15.379697115,
            -25.919314610,
            0.179258773,
            2.680677725e-3,
            1.628241700e-3,
            -9.5159225e-5,
            5.1513890e-5,
        ),
    ]
    for planet in bodies[1:]:
        sun.vx -= planet.vx * planet.mass / SOLAR_MASS
        sun.vy -= planet.vy * planet.mass / SOLAR_MASS
        sun.vz -= planet.vz * planet.mass / SOLAR_MASS
    before = energy(bodies)
    for _ in range(int(sys.argv[1])):
        advance(bodies, 0.01)
    print(f"{before:f} {energy(bodies):f}")


main()
