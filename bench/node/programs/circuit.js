// Gates observe wires, and tell their own observers of each change, in an adder of 16 bits.
class Wire {
  constructor() { this.level = false; this.observers = []; }
  set(level) {
    if (level !== this.level) {
      this.level = level;
      for (const observer of this.observers) observer.notify();
    }
  }
}
class Gate {
  constructor(a, b) {
    this.a = a; this.b = b; this.output = new Wire();
    a.observers.push(this);
    b.observers.push(this);
  }
  notify() { this.output.set(this.result()); }
}
class And extends Gate { result() { return this.a.level && this.b.level; } }
class Or extends Gate { result() { return this.a.level || this.b.level; } }
class Xor extends Gate { result() { return this.a.level !== this.b.level; } }
class Bus {
  constructor(wires) { this.wires = wires; }
  write(number) { for (let i = 0; i < 16; i++) this.wires[i].set((number >> i & 1) === 1); }
  read() {
    let number = 0;
    for (let i = 0; i < 16; i++) if (this.wires[i].level) number |= 1 << i;
    return number;
  }
}
function adder(left, right) {
  let carry = new Wire();
  const sums = [];
  for (let i = 0; i < 16; i++) {
    const half = new Xor(left.wires[i], right.wires[i]).output;
    sums.push(new Xor(half, carry).output);
    carry = new Or(new And(left.wires[i], right.wires[i]).output, new And(half, carry).output).output;
  }
  return new Bus(sums);
}
function main() {
  const wires = () => Array.from({ length: 16 }, () => new Wire());
  const left = new Bus(wires()), right = new Bus(wires()), result = adder(left, right);
  let seed = 1, total = 0;
  for (let i = 0; i < 400000; i++) {
    seed = (seed * 48271 % 2147483647) | 0;
    left.write(seed);
    right.write(seed >> 15);
    total += result.read();
  }
  console.log(total);
}
main();
