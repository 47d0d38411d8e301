"""Gates observe wires, and tell their own observers of each change, in an adder of 16 bits."""
class Wire:
    def __init__(self): self.level, self.observers = False, []
    def set(self, level):
        if level != self.level:
            self.level = level
            for observer in self.observers: observer.notify()
class Gate:
    def __init__(self, a, b):
        self.a, self.b, self.output = a, b, Wire()
        a.observers.append(self)
        b.observers.append(self)
    def notify(self): self.output.set(self.result())
class And(Gate):
    def result(self): return self.a.level and self.b.level
class Or(Gate):
    def result(self): return self.a.level or self.b.level
class Xor(Gate):
    def result(self): return self.a.level != self.b.level
class Bus:
    def __init__(self, wires): self.wires = wires
    def write(self, number):
        for i in range(16): self.wires[i].set(number >> i & 1 == 1)
    def read(self):
        number = 0
        for i in range(16):
            if self.wires[i].level: number |= 1 << i
        return number
def adder(left, right):
    carry, sums = Wire(), []
    for i in range(16):
        half = Xor(left.wires[i], right.wires[i]).output
        sums.append(Xor(half, carry).output)
        carry = Or(And(left.wires[i], right.wires[i]).output, And(half, carry).output).output
    return Bus(sums)
def main():
    left, right = Bus([Wire() for _ in range(16)]), Bus([Wire() for _ in range(16)])
    result, seed, total = adder(left, right), 1, 0
    for _ in range(400000):
        seed = seed * 48271 % 2147483647
        left.write(seed)
        right.write(seed >> 15)
        total += result.read()
    print(total)
main()
