import os
import signal
import socket

seen = []
signal.signal(signal.SIGUSR1, lambda number, frame: seen.append(signal.Signals(number).name))
os.kill(os.getpid(), signal.SIGUSR1)
print(seen, signal.getsignal(signal.SIGTERM))


def time_is_up(number, frame):
    raise TimeoutError("time is up")


signal.signal(signal.SIGALRM, time_is_up)
left, right = socket.socketpair()
for wait in (lambda: left.recv(1), lambda: sum(zero for zero in iter(int, 1))):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        wait()
    except TimeoutError as error:
        print(error)

# A call that a handler interrupts goes on afterwards.
signal.signal(signal.SIGALRM, lambda number, frame: right.sendall(b"from the handler"))
signal.setitimer(signal.ITIMER_REAL, 0.01)
print(left.recv(100))
left.settimeout(0.01)
try:
    left.recv(1)
except TimeoutError as error:
    print(error, left.family, left.type)
