"""The end of a program waits for threads, but not for daemons, and Ctrl-C reaches the main thread wherever it waits."""
import subprocess
import sys

PROGRAMS = {
    "joined": """
import atexit
atexit.register(print, 'at exit')
threading.Thread(target=lambda: (threading.main_thread().join(), print('thread'))).start()""",
    "spinning daemon": """
def spin():
    while True: pass
threading.Thread(target=spin, daemon=True).start()
time.sleep(0.02)
print('main')""",
    "reading daemon": """
threading.Thread(target=open(os.pipe()[0]).read, daemon=True).start()
time.sleep(0.02)
print('main')""",
    "failing": "threading.Thread(target=lambda: 1 / 0, name='worker').start()",
    "interrupted": """
threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    threading.Event().wait()
except KeyboardInterrupt:
    print('interrupted')
threading.Timer(0.05, _thread.interrupt_main).start()
try:
    while True: pass
except KeyboardInterrupt:
    print('again')""",
    "handlers": """
def install():
    try:
        signal.signal(signal.SIGUSR1, print)
    except ValueError as error:
        print(error)
threading.Thread(target=install).start()""",
}
START = "import _thread, os, signal, threading, time\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
for name, program in PROGRAMS.items():
    run = subprocess.run([sys.executable, "-c", START + program], capture_output=True, text=True)
    print(name, run.returncode, run.stdout.splitlines(), run.stderr.splitlines()[:1], run.stderr.splitlines()[-1:])
