"""What the process has used, and its limits."""

import _system
from _records import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

error = OSError
RUSAGE_SELF, RUSAGE_CHILDREN, RLIM_INFINITY = 0, -1, -1
RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_DATA, RLIMIT_STACK, RLIMIT_CORE = range(5)
RLIMIT_RSS, RLIMIT_NPROC, RLIMIT_NOFILE, RLIMIT_MEMLOCK, RLIMIT_AS = range(5, 10)
_FIELDS = "utime stime maxrss ixrss idrss isrss minflt majflt nswap inblock oublock msgsnd msgrcv nsignals nvcsw nivcsw"
struct_rusage = record("resource.struct_rusage", " ".join(f"ru_{name}" for name in _FIELDS.split()))


def getrusage(who: int, /) -> Any:
    if who not in (RUSAGE_SELF, RUSAGE_CHILDREN):
        raise ValueError("invalid who parameter")
    user, system, *counts = _system.getrusage(who == RUSAGE_CHILDREN)
    return struct_rusage([user / 1e6, system / 1e6, *counts])


def getrlimit(resource: int, /) -> Any:
    return tuple(_system.limit(resource))


def setrlimit(resource: int, limits: Any, /) -> None:
    soft, hard = limits
    try:
        _system.limit(resource, soft, hard)
    except OSError as failure:
        is_refused = isinstance(failure, PermissionError)
        raise ValueError(
            "not allowed to raise maximum limit" if is_refused else "current limit exceeds maximum limit"
        ) from None
