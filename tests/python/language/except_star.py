def attempt(error, action):
    try:
        try:
            raise error
        except* KeyError as caught:
            print("key", repr(caught))
            if action == "again":
                raise
            if action == "new":
                raise OSError("new")
        except* (ValueError, IndexError) as caught:
            print("value", repr(caught))
        finally:
            print("finally")
    except Exception as left:
        print("left", repr(left))


for action in ("pass", "again", "new"):
    attempt(KeyError(1), action)
    attempt(TypeError(1), action)
    attempt(ExceptionGroup("all", [KeyError(1), ValueError(2)]), action)
    attempt(ExceptionGroup("some", [KeyError(1), ExceptionGroup("inner", [TypeError(2), IndexError(3)])]), action)
