"""Formulas are trees of objects, which are differentiated and evaluated."""
class Number:
    def __init__(self, value): self.value = value
    def at(self, x): return self.value
    def slope(self): return Number(0)
class Unknown:
    def at(self, x): return x
    def slope(self): return Number(1)
class Sum:
    def __init__(self, left, right): self.left, self.right = left, right
    def at(self, x): return (self.left.at(x) + self.right.at(x)) % 10007
    def slope(self): return Sum(self.left.slope(), self.right.slope())
class Product:
    def __init__(self, left, right): self.left, self.right = left, right
    def at(self, x): return self.left.at(x) * self.right.at(x) % 10007
    def slope(self): return Sum(Product(self.left.slope(), self.right), Product(self.left, self.right.slope()))
class Maker:
    def __init__(self): self.seed = 1
    def below(self, limit):
        self.seed = self.seed * 48271 % 2147483647
        return self.seed % limit
    def formula(self, depth):
        if depth == 0: return Unknown() if self.below(2) == 0 else Number(self.below(100))
        if self.below(3) == 0: return Product(self.formula(depth - 1), self.formula(depth - 1))
        return Sum(self.formula(depth - 1), self.formula(depth - 1))
def main():
    maker, total = Maker(), 0
    for _ in range(10000):
        slope = maker.formula(7).slope()
        for x in range(10): total += slope.at(x)
    print(total)
main()
