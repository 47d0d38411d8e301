"""A chain of masses on springs, whose objects hold floats."""
from math import sqrt
class Vector:
    def __init__(self, x, y): self.x, self.y = x, y
    def plus(self, other): return Vector(self.x + other.x, self.y + other.y)
    def times(self, factor): return Vector(self.x * factor, self.y * factor)
    def length(self): return sqrt(self.x * self.x + self.y * self.y)
class Mass:
    def __init__(self, x, y): self.position, self.speed = Vector(x, y), Vector(0.1, 0.1)
    def push(self, force): self.speed = self.speed.plus(force)
    def move(self):
        self.speed = self.speed.times(0.999)
        self.position = self.position.plus(self.speed.times(0.01))
class Spring:
    def __init__(self, a, b): self.a, self.b = a, b
    def pull(self):
        gap = self.b.position.plus(self.a.position.times(-1.0))
        length = gap.length()
        force = gap.times((length - 1.0) / length * 0.5)
        self.a.push(force)
        self.b.push(force.times(-1.0))
def main():
    masses = [Mass(i * 1.1 + 0.5, i % 3 * 0.2 + 0.5) for i in range(500)]
    springs = [Spring(masses[i], masses[i + 1]) for i in range(499)]
    for _ in range(30000):
        for spring in springs: spring.pull()
        for mass in masses: mass.move()
    print(int(masses[250].position.length() * 1000))
main()
