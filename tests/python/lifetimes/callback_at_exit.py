# The callback for an object that was dropped just before the end is still called.
import weakref


class Thing:
    pass


thing = Thing()
reference = weakref.ref(thing, lambda _: print("called"))
del thing
