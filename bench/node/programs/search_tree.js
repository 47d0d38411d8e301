// A balanced tree that grows large, so that most of what is allocated survives.
function height(node) { return node === null ? 0 : node.height; }
class Node {
  constructor(key) { this.key = key; this.left = null; this.right = null; this.height = 1; }
  update() { this.height = 1 + Math.max(height(this.left), height(this.right)); return this; }
  turnLeft() {
    const top = this.right;
    this.right = top.left;
    top.left = this.update();
    return top.update();
  }
  turnRight() {
    const top = this.left;
    this.left = top.right;
    top.right = this.update();
    return top.update();
  }
  balanced() {
    const lean = height(this.left) - height(this.right);
    if (lean > 1) {
      if (height(this.left.left) < height(this.left.right)) this.left = this.left.turnLeft();
      return this.turnRight();
    }
    if (lean < -1) {
      if (height(this.right.right) < height(this.right.left)) this.right = this.right.turnRight();
      return this.turnLeft();
    }
    return this.update();
  }
}
function insert(node, key) {
  if (node === null) return new Node(key);
  if (key < node.key) node.left = insert(node.left, key);
  else node.right = insert(node.right, key);
  return node.balanced();
}
function main() {
  let root = null, seed = 1;
  for (let i = 0; i < 800000; i++) {
    seed = (seed * 48271 % 2147483647) | 0;
    root = insert(root, seed);
  }
  console.log(root.height, root.key);
}
main();
