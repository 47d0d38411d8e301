// A chain of masses on springs, whose objects hold floats.
class Vector {
  constructor(x, y) { this.x = x; this.y = y; }
  plus(other) { return new Vector(this.x + other.x, this.y + other.y); }
  times(factor) { return new Vector(this.x * factor, this.y * factor); }
  length() { return Math.sqrt(this.x * this.x + this.y * this.y); }
}
class Mass {
  constructor(x, y) { this.position = new Vector(x, y); this.speed = new Vector(0.1, 0.1); }
  push(force) { this.speed = this.speed.plus(force); }
  move() {
    this.speed = this.speed.times(0.999);
    this.position = this.position.plus(this.speed.times(0.01));
  }
}
class Spring {
  constructor(a, b) { this.a = a; this.b = b; }
  pull() {
    const gap = this.b.position.plus(this.a.position.times(-1.0));
    const length = gap.length();
    const force = gap.times((length - 1.0) / length * 0.5);
    this.a.push(force);
    this.b.push(force.times(-1.0));
  }
}
function main() {
  const masses = Array.from({ length: 500 }, (_, i) => new Mass(i * 1.1 + 0.5, i % 3 * 0.2 + 0.5));
  const springs = Array.from({ length: 499 }, (_, i) => new Spring(masses[i], masses[i + 1]));
  for (let i = 0; i < 30000; i++) {
    for (const spring of springs) spring.pull();
    for (const mass of masses) mass.move();
  }
  console.log(Math.trunc(masses[250].position.length() * 1000));
}
main();
