"""Lets programs that import `py_compile` load. minipy has no bytecode files to write."""


class PyCompileError(Exception):
    pass


def compile(file: object, *args: object, **kwargs: object) -> str:
    raise NotImplementedError("minipy does not write bytecode files")
