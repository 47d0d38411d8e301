"""Corrections to the embedded library: its tools, and the twins in Python of its native modules."""
import _compat_pickle, _py_abc, _py_warnings, _pydatetime, code, contextlib, doctest, importlib._bootstrap_external
import io, json, logging, logging.handlers, os, queue, subprocess, sys, tempfile, types, warnings
from unittest import mock


def check(function):
    try:
        result = ascii(function())
    except Exception as error:
        result = f"raises {type(error).__name__}"
    print(f"{function.__name__}: {result}")


def outcomes(function, *arguments):
    found = []
    for argument in arguments:
        try:
            found.append(bool(function(argument)))
        except ValueError:
            found.append("refused")
    return found


@check
def the_return_value_has_no_deleter():
    return mock.NonCallableMock.return_value.fdel


@check
def no_rustpython_in_json():
    return [name for name in vars(json.JSONDecodeError) if not name.startswith("__")]


@check
def no_rustpython_in_old_pickles():
    with open(_compat_pickle.__file__) as file:
        return "JitError" in file.read()


@check
def an_instance_needs_no_class_attribute():
    class Hidden:
        def __getattribute__(self, name):
            raise AttributeError(name)
    return isinstance(Hidden(), _py_abc.ABCMeta("Base", (), {}))


@check
def recording_in_a_context_passes_over_showwarning():
    with mock.patch.object(_py_warnings, "_use_context", True), mock.patch.object(warnings, "showwarning", print):
        with warnings.catch_warnings(record=True):
            within = warnings.showwarning is print
        return within, warnings.showwarning is print


@check
def a_date_has_only_ascii_digits():
    dates = outcomes(_pydatetime.date.fromisoformat, "2020-01-02", "2_20-01-02", "2020-+1-02", "2020011", "2020-W 1-1")
    return dates, outcomes(_pydatetime.time.fromisoformat, "01:02", " 1:02", "\u0660\u0661:02")


@check
def a_malformed_zone_rule_is_refused():
    from zoneinfo._zoneinfo import _parse_tz_str
    rules = "AAA3", "AAA", "A A3", "AAA3B B,1,2", "AAA3BBB,M3.2x0,M11.1.0", "AAA3BBB,J1_0,J20", "AAA3BBB,J10,20"
    return outcomes(_parse_tz_str, *rules)


@check
def the_console_survives_any_failure_to_compile():
    console = code.InteractiveInterpreter()
    console.compile, console.showsyntaxerror = mock.Mock(side_effect=MemoryError), mock.Mock()
    return console.runsource("1"), console.showsyntaxerror.called


@check
def the_debugger_survives_any_failure_to_compile():
    import pdb
    with mock.patch.object(pdb, "compile", create=True, side_effect=RecursionError("deep")):
        return pdb.Pdb._compile_error_message(types.SimpleNamespace(_format_exc=str), "1")


@check
def captured_output_is_cut_where_it_stands():
    out = doctest._SpoofOut()
    out.write("abc")
    out.seek(1)
    out.truncate()
    return out.getvalue()


@check
def examples_need_no_source_file():
    with mock.patch("inspect.getsourcefile", side_effect=OSError):
        return len(doctest.DocTestFinder().find(types.ModuleType("m", ">>> 1\n1")))


@check
def a_script_needs_no_spec():
    with warnings.catch_warnings(action="error"):
        return importlib._bootstrap_external._bless_my_loader({"__name__": "__main__", "__spec__": None, "__loader__": 1})


def errors_of(handler):
    handler.handleError = mock.Mock()
    handler.handle(logging.makeLogRecord({}))
    handler.close()
    return handler.handleError.call_count


@check
def a_log_file_that_cannot_be_opened_is_reported():
    with tempfile.TemporaryDirectory() as folder:
        return errors_of(logging.FileHandler(f"{folder}/missing/log", delay=True))


@check
def a_log_file_that_cannot_be_reopened_is_reported():
    with tempfile.TemporaryDirectory() as folder:
        handler = logging.handlers.WatchedFileHandler(f"{folder}/log")
    return errors_of(handler)


@check
def a_handler_may_remove_itself():
    logger, first, out = logging.Logger("alone"), logging.Handler(), io.StringIO()
    first.emit = lambda record: logger.removeHandler(first)
    logger.addHandler(first)
    logger.addHandler(logging.StreamHandler(out))
    logger.error("heard")
    return out.getvalue()


@check
def trackers_share_no_list():
    # The class is defined only where there is shared memory, and `multiprocessing` needs native modules.
    with open(os.path.join(os.path.dirname(code.__file__), "multiprocessing", "managers.py")) as file:
        body = file.read().partition("class _SharedMemoryTracker:")[2].partition("def register_segment")[0]
    names = {}
    exec("class Tracker:" + body.rstrip(), names)
    return names["Tracker"]("a").segment_names is names["Tracker"]("b").segment_names


@check
def a_path_need_not_be_utf_8():
    with warnings.catch_warnings(action="ignore"):
        import nturl2path
    return nturl2path.pathname2url("C:\\a\udcff"), nturl2path.url2pathname("///C:/a%FF")


@check
def a_page_may_hold_surrogates():
    import pydoc
    module = types.ModuleType("odd")
    module.__file__ = "/a\udcff.py"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        pydoc.writedoc(module)
        with open("odd.html") as file:
            return file.read().partition('<a href="file:')[2].partition("</a>")[0]


@check
def a_time_limit_is_ignored_without_blocking():
    queue._PySimpleQueue().get(False, -1)


@check
def any_return_code_can_be_shown():
    return [str(subprocess.CalledProcessError(status, "c")) for status in (None, "lost", 2)]


@check
def a_change_of_filters_resets_once():
    counts = []
    for _ in range(2):
        with warnings.catch_warnings(record=True, action="once") as shown:
            warnings.warn("again")
            warnings.warn("again")
        counts.append(len(shown))
    return counts
