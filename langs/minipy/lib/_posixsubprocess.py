"""Starting a program, for `subprocess`."""

import os
import posix

import _system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def fork_exec(*arguments: Any) -> Any:
    args, programs, _, kept, folder, variables, stdin, _, _, stdout, _, stderr, _, _, _, *rest = arguments
    new_session, group, gid, gids, uid, umask, preexec_fn = rest
    if len(kept) > 1 or new_session or group >= 0 or umask >= 0 or (gid, gids, uid, preexec_fn) != (None,) * 4:
        raise NotImplementedError("minipy does not support pass_fds, preexec_fn, or a child's session, user or umask")
    environment = posix.environ.items() if variables is None else [each.split(b"=", 1) for each in variables]
    if folder is not None:
        os.stat(folder)
        folder = os.fsencode(folder)
    usable = (each for each in programs if os.access(os.path.join(folder or b"", each), os.X_OK))
    program = next(usable, programs[0])
    try:
        return _system.spawn(program, [os.fsencode(each) for each in args], environment, folder, (stdin, stdout, stderr))
    except OSError as error:
        error.filename = os.fspath(args[0])
        raise
