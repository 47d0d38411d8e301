// Formulas are trees of objects, which are differentiated and evaluated.
class Constant {
  constructor(value) { this.value = value; }
  at(x) { return this.value; }
  slope() { return new Constant(0); }
}
class Unknown {
  at(x) { return x; }
  slope() { return new Constant(1); }
}
class Sum {
  constructor(left, right) { this.left = left; this.right = right; }
  at(x) { return (this.left.at(x) + this.right.at(x)) % 10007; }
  slope() { return new Sum(this.left.slope(), this.right.slope()); }
}
class Product {
  constructor(left, right) { this.left = left; this.right = right; }
  at(x) { return this.left.at(x) * this.right.at(x) % 10007; }
  slope() { return new Sum(new Product(this.left.slope(), this.right), new Product(this.left, this.right.slope())); }
}
class Maker {
  constructor() { this.seed = 1; }
  below(limit) { this.seed = (this.seed * 48271 % 2147483647) | 0; return this.seed % limit; }
  formula(depth) {
    if (depth === 0) return this.below(2) === 0 ? new Unknown() : new Constant(this.below(100));
    if (this.below(3) === 0) return new Product(this.formula(depth - 1), this.formula(depth - 1));
    return new Sum(this.formula(depth - 1), this.formula(depth - 1));
  }
}
function main() {
  const maker = new Maker();
  let total = 0;
  for (let i = 0; i < 10000; i++) {
    const slope = maker.formula(7).slope();
    for (let x = 0; x < 10; x++) total += slope.at(x);
  }
  console.log(total);
}
main();
