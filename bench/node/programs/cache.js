// A cache that drops what was used least recently: a hash table over a linked list.
class Link {
  constructor(key, value) { this.key = key; this.value = value; this.before = this; this.after = this; }
  unlink() { this.before.after = this.after; this.after.before = this.before; }
  follow(other) {
    this.before = other; this.after = other.after;
    other.after.before = this;
    other.after = this;
  }
}
class Cache {
  constructor(size) { this.size = size; this.links = new Map(); this.head = new Link(-1, 0); this.misses = 0; }
  get(key, compute) {
    let link = this.links.get(key);
    if (link === undefined) {
      this.misses += 1;
      if (this.links.size === this.size) {
        const oldest = this.head.before;
        oldest.unlink();
        this.links.delete(oldest.key);
      }
      link = new Link(key, compute(key));
      this.links.set(key, link);
    } else {
      link.unlink();
    }
    link.follow(this.head);
    return link.value;
  }
}
function main() {
  const cache = new Cache(20000);
  let seed = 1, total = 0;
  for (let i = 0; i < 8000000; i++) {
    seed = (seed * 48271 % 2147483647) | 0;
    total += cache.get(seed % (seed % 7 === 0 ? 100000 : 15000), key => key % 97);
  }
  console.log(total, cache.misses);
}
main();
