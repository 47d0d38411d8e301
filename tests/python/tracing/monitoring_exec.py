"""Local events belong to a code object, whatever globals it runs in."""

import sys
import types

monitoring, LINE = sys.monitoring, sys.monitoring.events.LINE
module = compile("x = 1\ndef f():\n    return x\nf()\n", "<text>", "exec")
function = next(constant for constant in module.co_consts if isinstance(constant, types.CodeType))


def on_line(code, line):
    print(code.co_name, line, code is module or code is function)
    return monitoring.DISABLE if line == 1 else None


monitoring.use_tool_id(3, "test")
monitoring.register_callback(3, LINE, on_line)
monitoring.set_local_events(3, module, LINE)
exec(module, {})
monitoring.set_local_events(3, function, LINE)
exec(module, {})
types.FunctionType(function, {"x": 2})()
monitoring.set_local_events(3, module, 0)
monitoring.set_local_events(3, function, 0)
exec(module, {})
monitoring.free_tool_id(3)
