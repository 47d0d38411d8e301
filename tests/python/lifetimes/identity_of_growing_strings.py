# A long string that `+=` has made is one object, before and after its text is first used.
import copy, pickle, sys


def uses(i):
    text = "x" * 2000
    text += str(i)
    longer = text + "y"
    before = id(text)
    same = next(iter({text: 1})), str(text), text[:], [text][0], *{text}, copy.deepcopy(text), f"{text}"
    first, second = pickle.loads(pickle.dumps([text, str(text)]))
    return (
        all(it is text and text is it and id(it) == before for it in same), first is second, longer is text,
        longer[:-1] is text, id(longer) == before, sys.intern(text) is text,
    )


print({uses(i) for i in range(600)})
