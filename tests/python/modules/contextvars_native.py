"""Contexts are persistent maps: copies are independent, whatever is set and reset."""
import contextvars
import copy
import random
from contextvars import Context, ContextVar, Token, copy_context


def attempt(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return type(error).__name__


def against_a_dict():
    generator, model, tokens, snapshots = random.Random(1), {}, {}, []
    variables = [ContextVar(str(n)) for n in range(300)]
    for step in range(3000):
        variable = generator.choice(variables)
        if variable in tokens and generator.random() < 0.5:
            variable.reset(tokens.pop(variable))
            del model[variable]
        else:
            tokens.setdefault(variable, variable.set(step))
            model[variable] = step
        assert variable.get(None) == model.get(variable)
        if step % 300 == 0:
            snapshots.append((copy_context(), dict(model)))
    for variable, token in tokens.items():
        variable.reset(token)
    return len(copy_context()), all(dict(it.items()) == known and len(it) == len(known) for it, known in snapshots)


print(Context().run(against_a_dict))
plain, padded = ContextVar("plain"), ContextVar("padded", default=1)
print(attempt(plain.get), plain.get(2), padded.get(), padded.get(None), plain.name)
with plain.set(3) as token:
    print(plain.get(), token.old_value, token.old_value is Token.MISSING, token.var is plain)
    inner = copy_context()
    print(attempt(padded.reset, token), attempt(inner.run, plain.reset, token), attempt(plain.reset, 1))
print(attempt(plain.get), attempt(plain.reset, token), inner[plain], plain in inner, inner.get(padded, 4))
print(attempt(inner.run, inner.run, print), attempt(inner.run), inner.run(dict, callable=1), inner == inner.copy())
print(attempt(inner.__getitem__, 1), attempt(inner.__getitem__, padded), list(inner.values()), len(inner.keys()))
print(attempt(Context, 1), attempt(Token), attempt(ContextVar, 1), attempt(hash, inner), attempt(copy.copy, inner))
print(attempt(type, "Sub", (ContextVar,), {}), contextvars.ContextVar[int], Context.__module__)
