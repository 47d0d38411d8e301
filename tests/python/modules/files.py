"""Files, folders, streams in memory, locks and other processes."""

import io
import os
import pathlib
import shutil
import subprocess
import tempfile
import threading

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "caf\u00e9.txt")
    with open(path, "w", encoding="utf-8") as file:
        print("one \u03b1", "two\r\nthree", sep="\n", file=file)
    with open(path, encoding="utf-8") as file:
        print(file.readline(), list(file), file.read())
    with open(path, "r+b") as file:
        file.seek(4)
        print(file.read(2), file.tell(), file.write(b"!"), file.truncate())
    print(pathlib.Path(path).read_bytes(), os.path.getsize(path), os.listdir(folder))
    os.makedirs(os.path.join(folder, "a", "b"))
    shutil.copy(path, os.path.join(folder, "a", "b"))
    print([(os.path.relpath(top, folder), folders, files) for top, folders, files in os.walk(folder)])
    for attempt in (lambda: open(path + "?"), lambda: os.mkdir(folder), lambda: open(folder), lambda: open(path, "x")):
        try:
            attempt()
        except OSError as error:
            print(type(error).__name__, error.errno, error.filename.startswith(folder))
print(os.path.exists(folder))

text = io.StringIO("a\r\nb\rc\n", newline="")
print(text.readlines(), text.write("de"), text.seek(1), text.write("XY"), repr(text.getvalue()), text.read(2))
data = io.BytesIO(b"abc")
print(data.read(1), data.write(b"XYZ"), data.getvalue())

with threading.Lock() as held, threading.RLock():
    print(held, threading.current_thread().name)
done = subprocess.run(["sh", "-c", "cat; echo $X >&2; exit 3"], input="in", env={"X": "x", "PATH": os.defpath}, capture_output=True, text=True)
print(done.returncode, done.stdout, done.stderr)
