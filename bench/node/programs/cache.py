"""A cache that drops what was used least recently: a hash table over a linked list."""
class Link:
    def __init__(self, key, value): self.key, self.value, self.before, self.after = key, value, self, self
    def unlink(self):
        self.before.after = self.after
        self.after.before = self.before
    def follow(self, other):
        self.before, self.after = other, other.after
        other.after.before = self
        other.after = self
class Cache:
    def __init__(self, size): self.size, self.links, self.head, self.misses = size, {}, Link(-1, 0), 0
    def get(self, key, compute):
        link = self.links.get(key)
        if link is None:
            self.misses += 1
            if len(self.links) == self.size:
                oldest = self.head.before
                oldest.unlink()
                del self.links[oldest.key]
            link = self.links[key] = Link(key, compute(key))
        else:
            link.unlink()
        link.follow(self.head)
        return link.value
def main():
    cache, seed, total = Cache(20000), 1, 0
    for _ in range(8000000):
        seed = seed * 48271 % 2147483647
        total += cache.get(seed % (100000 if seed % 7 == 0 else 15000), lambda key: key % 97)
    print(total, cache.misses)
main()
