"""`readline` on a pseudo-terminal. Each prompt differs, so that a redrawn one is never taken for the next."""

import os
import signal
import tempfile

from _session import Session, report, serve


def editing_and_history():
    import readline

    for n in range(6):
        report(input(f"<{n}>"))
    report([readline.get_history_item(n) for n in range(readline.get_current_history_length() + 2)])
    readline.replace_history_item(readline.get_current_history_length() - 1, "replaced")
    readline.set_startup_hook(lambda: readline.insert_text("draft"))
    report(input("<6>"))
    readline.set_startup_hook(None)
    readline.parse_and_bind('"\\C-t": "macro"')
    readline.parse_and_bind("Control-o: beginning-of-line")
    report(input("<7>"), input("<8>"), input("<9>"))
    try:
        input("<end>")
    except EOFError:
        report("the end")


def completion():
    import readline

    def complete(word, n):
        if n == 0:
            report(word, readline.get_line_buffer(), readline.get_begidx(), readline.get_endidx())
        return [name for name in ("apple", "apricot", "pêche") if name.startswith(word)][n]

    readline.set_completer(complete)
    report(input("<0>"))
    readline.parse_and_bind("tab: complete")
    report(input("<1>"), input("<2>"))
    readline.set_completion_display_matches_hook(report)
    report(input("<3>"))


def commands():
    import cmd

    class Shell(cmd.Cmd):
        prompt = "<0>"

        def do_greet(self, line):
            report("greet", line)
            self.prompt = "<1>"

        def complete_greet(self, word, *_):
            return [name for name in ("world", "moon") if name.startswith(word)]

        def do_leave(self, _):
            return True

    Shell().cmdloop()


def console():
    import code
    import readline
    import rlcompleter

    names = {"report": report, "long_name": "text"}
    readline.set_completer(rlcompleter.Completer(names).complete)
    readline.parse_and_bind("tab: complete")
    code.InteractiveConsole(names).interact("", "")


def signals():
    import readline  # noqa: F401

    def refuse(*_):
        raise TimeoutError

    signal.signal(signal.SIGUSR1, refuse)
    signal.signal(signal.SIGUSR2, lambda *_: print("<handled>", flush=True))
    for n in range(3):
        try:
            report(input(f"<{n}>"))
        except (KeyboardInterrupt, TimeoutError) as error:
            report(type(error).__name__)


def files():
    import readline

    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "history")
        for line in ("one", "two \\n", "trois é"):
            readline.add_history(line)
        readline.set_history_length(2)
        readline.write_history_file(path)
        readline.set_history_length(-1)
        readline.append_history_file(1, path)
        with open(path) as file:
            report(file.read())
        readline.clear_history()
        readline.read_history_file(path)
        readline.remove_history_item(1)
        report(readline.get_current_history_length(), readline.get_history_item(1))
        for fail in (lambda: readline.read_history_file(path + "?"), lambda: readline.remove_history_item(2)):
            try:
                fail()
            except (OSError, ValueError) as error:
                report(type(error).__name__)


serve(globals())
with Session(editing_and_history) as session:
    for n, keys in enumerate(["first\r", "ac\x1b[Db\x01é\r", "\x1b[A\x1b[A!\r", "one two\x17\x7f\r", "one\r", "\r"]):
        session.answer(f"<{n}>", keys)
    session.answer("<6>", "ed\r")
    session.answer("<7>", "\x14\x0f>\rtyped\rahead\r")
    session.answer("<end>", "\x04")
with Session(completion) as session:
    session.answer("<0>", "a\tb\r")
    session.answer("<1>", "eat p\t!\r")
    session.answer("<2>", "ap\t\t")
    session.answer("apricot", "r\t\r")
    session.answer("<3>", "ap\t\t\r")
with Session(commands) as session:
    session.answer("<0>", "gr\t w\t\r")
    session.answer("<1>", "lea\t\r")
with Session(console) as session:
    session.answer(">>> ", "report(long_\t.upp\t); print(6 * 7)\r")
    session.expect("42")
    session.answer(">>> ", "\x04")
with Session(files):
    pass
with Session(signals) as session:
    for n, act in enumerate([signal.SIGINT, signal.SIGUSR1, signal.SIGUSR2]):
        session.answer(f"<{n}>", "kept")
        session.expect("kept")
        session.wait_until_asleep()
        session.child.send_signal(act)
    session.answer("<handled>", " on\r")
