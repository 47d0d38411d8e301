"""What `sysconfig` names as the C compiler, so that the build of an extension stops with the reason."""


def refuse() -> None:
    raise SystemExit("error: this package needs a C extension, and minipy cannot build or load C extensions")
