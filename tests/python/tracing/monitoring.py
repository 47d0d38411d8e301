"""`sys.monitoring`: global and local events, turning them off at a place, and several tools at once."""
import sys

monitoring = sys.monitoring
E = monitoring.events
told = []


def generate():
    yield 1


def program(n):
    for _ in generate():
        len("")
    try:
        int("x")
    except ValueError:
        pass
    return n


def listen(tool, names, answer=None):
    for name in names.split():
        def callback(code, place, *rest, name=name):
            if code.co_filename == __file__:
                rest = [getattr(it, "__name__", type(it).__name__) for it in rest[:1]]
                told.append((tool, name, code.co_name, *([place - code.co_firstlineno] if name == "LINE" else rest)))
            return answer
        monitoring.register_callback(tool, getattr(E, name), callback)
    return sum(getattr(E, name) for name in names.split())


def report():
    print(len(told), *told[:30], sep="\n  ")
    told.clear()


monitoring.use_tool_id(2, "first")
monitoring.use_tool_id(3, "second")
monitoring.set_events(2, listen(2, "PY_START PY_RESUME PY_RETURN PY_YIELD RAISE EXCEPTION_HANDLED"))
program(1)
monitoring.set_events(2, 0)
report()

monitoring.set_local_events(2, program.__code__, listen(2, "CALL C_RETURN C_RAISE"))
program(1)
report()

monitoring.set_local_events(2, program.__code__, listen(2, "LINE", monitoring.DISABLE))
for n in range(600):
    program(n)
report()
monitoring.set_local_events(3, program.__code__, listen(3, "LINE"))
monitoring.restart_events()
program(1)
monitoring.free_tool_id(3)
report()
monitoring.restart_events()
for n in range(600):
    program(n)
report()


def branches(n):
    if n % 3:
        return 1
    return 2


def went(code, source, destination):
    line_at = {offset: line for start, end, line in code.co_lines() for offset in range(start, end)}
    told.append((line_at[source] - code.co_firstlineno, line_at[destination] - code.co_firstlineno))
    return monitoring.DISABLE


for event in E.BRANCH_LEFT, E.BRANCH_RIGHT:
    monitoring.register_callback(2, event, went)
monitoring.set_local_events(2, branches.__code__, E.BRANCH_LEFT | E.BRANCH_RIGHT)
print(sum(branches(3 if n < 700 else n) for n in range(900)), len(list(branches.__code__.co_branches())))
report()

monitoring.set_events(2, listen(2, "RAISE", monitoring.DISABLE))
for attempt in (
    lambda: program(1),
    lambda: monitoring.use_tool_id(2, "again"),
    lambda: monitoring.set_events(4, E.LINE),
    lambda: monitoring.get_tool(6),
    lambda: monitoring.set_events(2, E.C_RETURN),
    lambda: monitoring.set_local_events(2, program.__code__, E.RAISE),
    lambda: monitoring.register_callback(2, E.LINE | E.CALL, print),
):
    try:
        attempt()
    except ValueError as error:
        print(error)
monitoring.free_tool_id(2)
print(monitoring.get_tool(2), monitoring.get_events(2))
