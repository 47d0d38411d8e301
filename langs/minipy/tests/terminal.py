"""Types at the prompt through a pseudo-terminal. It fails if an expected text does not appear."""

import os
import select
import signal
import subprocess
import sys
import tempfile

controller, terminal = os.openpty()
# The file is in the form that the prompt has always written.
history = tempfile.NamedTemporaryFile()
history.write(STORED := b"#V2\nprint(len('\\\\n'),\\n  6 * 111)\n")
history.flush()
environment = {**os.environ, "TERM": "xterm", "PYTHON_HISTORY": history.name, "INPUTRC": os.devnull}
child = subprocess.Popen([sys.executable], stdin=terminal, stdout=terminal, stderr=terminal, env=environment)
seen = b""


def expect(*texts):
    global seen
    for text in texts:
        while text not in seen:
            assert select.select([controller], [], [], 30)[0], (text, seen)
            seen += os.read(controller, 4096)
        seen = seen.partition(text)[2]


def press(keys, *texts):
    os.write(controller, keys)
    expect(*texts)


try:
    expect(b">>> ")
    press(b"\x1b[A\r", b"1 666", b">>> ")
    press(b"divm\t778, 1000)[1] - 1\r", b"777", b">>> ")
    press(b"import readline; readline.get_history_item(2)[:7]\r", b"'divmod('", b">>> ")
    press(b"111 * 2\r", b"222", b">>> ")
    press(b"\x1b[A\x7f3\r", b"333", b">>> ")
    press(b"print(4 * 111, end='')\r", b"444\r\n", b">>> ")
    press(b"for n in range(10**12):\r", b"... ")
    press(b"if n == 111000: print(5 * n)\r", b"... ")
    press(b"\r", b"555000")
    child.send_signal(signal.SIGINT)
    expect(b"KeyboardInterrupt", b">>> ")
    press(b"\x04")
    assert child.wait(30) == 0
    history.seek(0)
    assert history.read().startswith(STORED + b"divmod(778, 1000)[1] - 1\n")
finally:
    child.kill()
