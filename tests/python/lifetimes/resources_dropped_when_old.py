"""A file that has lived through many collections is still released before its lateness can be seen."""
import fcntl, gc, io, os, select, socket, subprocess, sys, tempfile, threading

kept = []


def aged(*objects):
    """Keeps them through enough system calls and collections to make them old, and then drops them."""
    kept.extend(objects)
    del objects
    for _ in range(20):
        os.stat(os.sep)
    gc.collect()
    kept.clear()


def written(file, data="data"):
    file.write(data)
    return file


def locked(file):
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def holding(lock):
    def generator():
        with lock:
            yield

    started = generator()
    next(started)
    return started


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    aged(written(open("a", "w")))
    print("opened:", open("a").read())
    aged(written(open("b", "w")))
    print("size:", os.path.getsize("b"))
    with open("b") as reader:
        aged(written(open("b", "a"), "+more"))
        print("already open:", reader.read())
    aged(written(open("dropped_module.py", "w"), "answer = 42"))
    sys.path.insert(0, folder)
    print("imported:", __import__("dropped_module").answer)
    aged(written(open("c", "w")))
    print("child:", subprocess.check_output(["cat", "c"]))

    aged(locked(open("a")))
    with open("a") as file:
        print("lock:", fcntl.flock(file, fcntl.LOCK_EX))
    lock = threading.Lock()
    aged(holding(lock))
    print("thread lock:", lock.acquire())

    reader, writer = os.pipe()
    aged(written(open(writer, "w")))
    with open(reader) as file:
        print("pipe:", file.read())
    child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    aged(child.stdin)
    child.stdin = None
    print("child's input ends:", child.wait())
    near, far = socket.socketpair()
    aged(far)
    del far
    print("socket:", select.select([near], [], [], 60)[0] == [near], near.recv(1))
    near.close()

    temporary = tempfile.TemporaryDirectory(dir=folder)
    name = temporary.name
    aged(temporary)
    del temporary
    print("temporary folder:", os.path.exists(name))

    with open("d", "wb") as file:
        io.TextIOWrapper(open(file.fileno(), "wb", closefd=False)).write("layered")
        print("layer:", os.fstat(file.fileno()).st_size)
    os.chdir(os.sep)
