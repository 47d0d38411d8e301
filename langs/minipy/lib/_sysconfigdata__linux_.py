"""What `sysconfig` reports. No C compiler built this interpreter, so most of its variables are absent."""

import sys

import _runtime

_compiler = "'" + sys.executable.replace("'", "'\"'\"'") + "' -I -S -c 'import _no_compiler; _no_compiler.refuse()'"

build_time_vars = {
    "ABIFLAGS": "",
    "AR": "ar",
    "ARFLAGS": "rcs",
    "BINDIR": vars(sys)["_base_executable"].rpartition("/")[0],
    "CC": _compiler,
    # The variable CC may name a real compiler, which then stops at this option and shows it.
    "CCSHARED": "--minipy-cannot-build-or-load-C-extensions",
    "CFLAGS": "",
    "CXX": _compiler,
    "EXE": "",
    "EXT_SUFFIX": ".minipy-314.so",
    "INCLUDEPY": f"{sys.base_prefix}/include/minipy3.14",
    "LDCXXSHARED": _compiler,
    "LDSHARED": _compiler,
    "LDVERSION": "3.14",
    "LIBDEST": _runtime.library,
    "LIBDIR": f"{sys.base_prefix}/lib",
    "Py_DEBUG": 0,
    "Py_ENABLE_SHARED": 0,
    "Py_GIL_DISABLED": 0,
    "SHLIB_SUFFIX": ".so",
    "SIZEOF_VOID_P": 8,
    "SOABI": "minipy-314",
    "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
    "VERSION": "3.14",
    "exec_prefix": sys.base_exec_prefix,
    "prefix": sys.base_prefix,
}
