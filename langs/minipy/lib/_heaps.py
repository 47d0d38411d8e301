"""`heappush` and `heappop` for instances. They compare and swap exactly as the native ones do."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _is_less(heap: list[Any], size: int, first: int, second: int) -> bool:
    answer = bool(heap[first] < heap[second])
    if len(heap) != size:
        raise RuntimeError("list changed size during iteration")
    return answer


def _rise(heap: list[Any], position: int) -> None:
    size = len(heap)
    while position and _is_less(heap, size, position, parent := (position - 1) >> 1):
        heap[position], heap[parent] = heap[parent], heap[position]
        position = parent


def push(heap: list[Any], item: Any) -> None:
    heap.append(item)
    _rise(heap, len(heap) - 1)


def pop(heap: list[Any]) -> Any:
    last = heap.pop()
    if not heap:
        return last
    root, heap[0] = heap[0], last
    size, position = len(heap), 0
    while (child := 2 * position + 1) < size:
        if child + 1 < size:
            child += not _is_less(heap, size, child, child + 1)
        heap[position], heap[child] = heap[child], heap[position]
        position = child
    _rise(heap, position)
    return root
