"""What `sysconfig` reports. No C compiler built this interpreter, so most of its variables are absent."""

build_time_vars = {
    "ABIFLAGS": "",
    "EXT_SUFFIX": ".minipy-314.so",
    "Py_DEBUG": 0,
    "Py_GIL_DISABLED": 0,
    "SOABI": "minipy-314",
    "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
    "VERSION": "3.14",
}
