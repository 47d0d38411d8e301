"""Starting a program, for `subprocess`."""

import os
import posix

import _system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def fork_exec(*arguments: Any) -> Any:
    args, programs, _, kept, folder, variables, stdin, _, _, stdout, _, stderr, _, error_pipe, _, *rest = arguments
    new_session, group, gid, gids, uid, umask, preexec_fn = rest
    if (gid, gids, uid, preexec_fn) != (None,) * 4 or new_session:
        raise NotImplementedError("minipy does not support preexec_fn, or a child's own session, user or groups")
    environment = vars(posix)["_exported"].items() if variables is None else [it.split(b"=", 1) for it in variables]
    if folder is not None:
        os.stat(folder)
        folder = os.fsencode(folder)
    usable = (each for each in programs if os.access(os.path.join(folder or b"", each), os.X_OK))
    program, names = next(usable, programs[0]), [os.fsencode(each) for each in args]
    lent = [fd for fd in kept if fd != error_pipe and not os.get_inheritable(fd)]
    own_mask = os.umask(umask) if umask >= 0 else -1
    try:
        for fd in lent:
            os.set_inheritable(fd, True)
        return _system.spawn(program, names, environment, folder, (stdin, stdout, stderr), group)
    except OSError as error:
        error.filename = os.fspath(args[0])
        raise
    finally:
        for fd in lent:
            os.set_inheritable(fd, False)
        if own_mask >= 0:
            os.umask(own_mask)
