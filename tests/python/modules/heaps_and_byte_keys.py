import heapq


class Job:
    comparisons = 0

    def __init__(self, rank, name=None):
        self.rank, self.name = rank, name

    def __lt__(self, other):
        Job.comparisons += 1
        if self.name == "meddles":
            heap.append(self)
        return self.rank < other.rank


heap = []
for n in range(600):
    heapq.heappush(heap, Job(n * 37 % 50, n))
order = [heapq.heappop(heap).name for _ in range(590)]
print(order[:12], order[-12:], Job.comparisons, [job.name for job in heap])

for job in Job(None), Job(0, "meddles"):
    try:
        heapq.heappush(heap, job)
    except (TypeError, RuntimeError) as error:
        print(type(error).__name__, error, len(heap))
        del heap[10:]


class Tagged(bytes):
    def __hash__(self):
        return hash(bytes(self))

    def __eq__(self, other):
        return True


counts = {}
for n in range(900):
    word = b"%d\xff" % (n % 7)
    for key in word, (word, n % 2), word.decode("latin-1"):
        counts[key] = counts.get(key, 0) + 1
print(len(counts), counts[b"3\xff"], counts[b"3\xff", 1], counts[Tagged(b"3\xff")], counts[memoryview(b"3\xff")])
print(sorted([b"b", b"\xff", b"", b"ab", b"a"]), b"a" in ["a", 97, None, bytearray(b"a")], b"a" in ["a", (b"a",)])
