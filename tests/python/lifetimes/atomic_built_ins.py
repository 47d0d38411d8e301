# No finaliser runs in the middle of a built-in that runs none of the program's code.
import heapq

table, heap, died = dict.fromkeys(range(3000)), [], 0


class Meddler:
    def __del__(self):
        global died
        died += 1
        table[-died] = None
        heapq.heappush(heap, -died)


for number in range(150):
    Meddler()
    list(table.items()), set(table.items()), max(table.items())
    heapq.heappush(heap, number)
print(died > 0, all(heap[(index - 1) // 2] <= heap[index] for index in range(1, len(heap))))
