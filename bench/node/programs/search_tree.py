"""A balanced tree that grows large, so that most of what is allocated survives."""
def height(node): return 0 if node is None else node.height
class Node:
    def __init__(self, key): self.key, self.left, self.right, self.height = key, None, None, 1
    def update(self):
        self.height = 1 + max(height(self.left), height(self.right))
        return self
    def turn_left(self):
        top = self.right
        self.right = top.left
        top.left = self.update()
        return top.update()
    def turn_right(self):
        top = self.left
        self.left = top.right
        top.right = self.update()
        return top.update()
    def balanced(self):
        lean = height(self.left) - height(self.right)
        if lean > 1:
            if height(self.left.left) < height(self.left.right): self.left = self.left.turn_left()
            return self.turn_right()
        if lean < -1:
            if height(self.right.right) < height(self.right.left): self.right = self.right.turn_right()
            return self.turn_left()
        return self.update()
def insert(node, key):
    if node is None: return Node(key)
    if key < node.key: node.left = insert(node.left, key)
    else: node.right = insert(node.right, key)
    return node.balanced()
def main():
    root, seed = None, 1
    for _ in range(800000):
        seed = seed * 48271 % 2147483647
        root = insert(root, seed)
    print(root.height, root.key)
main()
