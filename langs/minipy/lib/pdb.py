"""Lets programs that import `pdb`, such as `doctest`, load. Debugging needs tracing hooks, which minipy lacks."""


def set_trace(*args: object, **kwargs: object) -> None:
    raise NotImplementedError("minipy does not support the debugger")


post_mortem = pm = run = runcall = set_trace


class Pdb:
    __init__ = set_trace
