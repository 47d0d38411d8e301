import os
import signal
import socket

seen = []
signal.signal(signal.SIGUSR1, lambda number, frame: seen.append(signal.Signals(number).name))
os.kill(os.getpid(), signal.SIGUSR1)
print(seen, signal.getsignal(signal.SIGTERM))


def soon(action):
    """The timer repeats, since a signal that comes just before a blocking call does not interrupt it."""
    actions = [action]

    def handler(number, frame):
        signal.setitimer(signal.ITIMER_REAL, 0)
        if actions:
            actions.pop()()

    signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.5)


def time_is_up():
    raise TimeoutError("time is up")


left, right = socket.socketpair()
for wait in (lambda: left.recv(1), lambda: sum(zero for zero in iter(int, 1))):
    try:
        soon(time_is_up)
        wait()
    except TimeoutError as error:
        print(error)

# A call that a handler interrupts goes on afterwards.
soon(lambda: right.sendall(b"from the handler"))
print(left.recv(100))
left.settimeout(0.01)
try:
    left.recv(1)
except TimeoutError as error:
    print(error, left.family, left.type)
