"""A tracer sets `f_lineno`."""
import sys
import warnings


def leap(function, source, target, round=0):
    first, output, rounds = function.__code__.co_firstlineno, [], iter(range(10**6))

    def tracer(frame, event, argument):
        if event == "line" and frame.f_code is function.__code__ and frame.f_lineno == first + source and next(rounds) == round:
            frame.f_lineno = first + target
        return tracer

    sys.settrace(tracer)
    try:
        with warnings.catch_warnings(action="ignore"):
            function(output)
    except ValueError as error:
        output.append(str(error).lstrip('line 0123456789'))
    sys.settrace(None)
    print(source, target, len(output), output[-4:], sys.exception())


def program(output):
    output.append(1)
    x = 2
    for n in range(900):
        output.append(x)
        output.append(n)
    try:
        raise KeyError
    except KeyError:
        output.append(9)
    output.append(sys.exception())


for source, target, round in [(1, 3, 0), (5, 10, 700), (5, 4, 700), (9, 10, 0), (10, 1, 0), (1, 4, 0), (1, 9, 0), (1, 99, 0), (1, -5, 0)]:
    leap(program, source, target, round)
try:
    sys._getframe().f_lineno = 1
except ValueError as error:
    print(error)
