"""Unpickling waits for a module that another thread is still importing."""
import pickle
import sys
import tempfile
import threading

SOURCE = "import __main__, time\n__main__.begun.set()\ntime.sleep(0.1)\nclass Late: pass\n"
begun = threading.Event()
sys.dont_write_bytecode = True

with tempfile.TemporaryDirectory() as folder:
    with open(f"{folder}/slow.py", "w") as file:
        file.write(SOURCE)
    sys.path.insert(0, folder)
    importer = threading.Thread(target=__import__, args=["slow"])
    importer.start()
    begun.wait()
    print(pickle.loads(b"cslow\nLate\n."))
    importer.join()
