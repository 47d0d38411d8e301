"""Corrections to the embedded library: `asyncio`, over socket pairs and mocks."""
import asyncio, asyncio.base_subprocess, os, socket, tempfile
from unittest import mock


def check(function):
    try:
        result = ascii(asyncio.run(asyncio.wait_for(function(), 20)))
    except Exception as error:
        result = f"raises {type(error).__name__}"
    print(f"{function.__name__}: {result}")


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


async def connected(protocol):
    near, far = socket.socketpair()
    far.setblocking(False)
    transport, _ = await asyncio.get_running_loop().create_connection(lambda: protocol, sock=near)
    return transport, far


class Child(asyncio.base_subprocess.BaseSubprocessTransport):
    """It has an open pipe for its output, and no process."""

    def __init__(self, waiter=None):
        super().__init__(asyncio.get_running_loop(), mock.Mock(), ["child"], False, None, -1, None, 0, waiter)

    def _start(self, **options):
        output, self.far = socket.socketpair()
        self._proc = mock.Mock(stdin=None, stdout=output, stderr=None, returncode=None, pid=None)

    def end(self):
        self._proc.poll.return_value = 0
        self.close()
        self.far.close()


@check
async def a_cancelled_server_closes_its_clients():
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as client:
        accepted = asyncio.Queue()
        server = await asyncio.start_unix_server(lambda reader, writer: accepted.put_nowait(writer), f"{folder}/s")
        serving = asyncio.create_task(server.serve_forever())
        client.connect(f"{folder}/s")
        writer = await accepted.get()
        serving.cancel()
        await settle()
        outcome = serving.done()
        writer.close()
        return outcome


@check
async def a_socket_with_no_transport_is_closed():
    near, far = socket.socketpair()
    with near, far:
        try:
            await asyncio.get_running_loop().create_connection(lambda: 1 / 0, sock=near)
        except ZeroDivisionError:
            return near.fileno() < 0


@check
async def no_signal_follows_a_childs_exit():
    child = Child()
    await settle()
    child._process_exited(0)
    with mock.patch.object(os, "kill") as kill:
        child.terminate()
    child.end()
    return kill.called


@check
async def waiting_ends_when_the_child_does():
    child = Child()
    cancelled, waiting = asyncio.create_task(child._wait()), asyncio.create_task(child._wait())
    await settle()
    cancelled.cancel()
    await settle()
    count = len(child._exit_waiters)
    child._process_exited(3)
    await settle()
    outcome = waiting.done() and waiting.result()
    child.end()
    return count, outcome


@check
async def pipes_are_closed_if_one_cannot_be_connected():
    loop = asyncio.get_running_loop()
    with mock.patch.object(loop, "connect_read_pipe", side_effect=OSError):
        child = Child(waiter := loop.create_future())
        await asyncio.wait([waiter])
    outcome = type(waiter.exception()), child._proc.stdout.fileno() < 0
    child.end()
    return outcome


@check
async def a_childs_exit_is_noted_as_it_is_reaped():
    asyncio.get_running_loop()._child_watcher_callback(None, 0, transport := mock.Mock())
    return transport._process_exited.called


@check
async def a_second_cancellation_still_waits_for_the_child():
    loop = asyncio.get_running_loop()
    exit = loop.create_future()
    transport = mock.Mock(_wait=lambda: exit)
    with mock.patch("asyncio.unix_events._UnixSubprocessTransport", return_value=transport), mock.patch.object(loop, "_watcher"):
        starting = asyncio.create_task(loop._make_subprocess_transport(None, [], False, None, None, None, 0))
        for _ in range(2):
            await settle()
            starting.cancel()
        await settle()
    return exit.cancelled()


@check
async def a_cancelled_accept_takes_no_connection():
    loop, listener = asyncio.get_running_loop(), mock.Mock()
    future = loop.create_future()
    future.cancel()
    loop._sock_accept(future, listener)
    return listener.accept.called


@check
async def a_connection_is_lost_once():
    counts = []
    for method in "_write_send", "_write_sendmsg":
        transport, far = await connected(protocol := mock.Mock())
        protocol.resume_writing.side_effect = transport.close
        transport._buffer.append(memoryview(b"x"))
        transport._protocol_paused = True
        with far, mock.patch.object(transport, "_call_connection_lost") as lost:
            getattr(transport, method)()
            await settle()
        counts.append(lost.call_count)
        transport._call_connection_lost(None)
    return counts


@check
async def empty_lines_are_not_buffered():
    transport, far = await connected(asyncio.Protocol())
    with far:
        transport.writelines([b"a", b""])
        transport.writelines([b""])
        left = len(transport._buffer)
        transport.abort()
        return left, far.recv(9)


@check
async def a_reader_follows_a_new_transport():
    reader, old, new = asyncio.StreamReader(limit=1), mock.Mock(), mock.Mock()
    protocol = asyncio.StreamReaderProtocol(reader)
    protocol.connection_made(old)
    protocol._replace_transport(new)
    reader.feed_data(b"too much")
    return old.pause_reading.called, new.pause_reading.called


@check
async def a_failing_callback_closes_its_connection():
    reports, transport = [], mock.Mock()
    asyncio.get_running_loop().set_exception_handler(lambda loop, report: reports.append(report["message"]))
    asyncio.StreamReaderProtocol(asyncio.StreamReader(), lambda *streams: 1 / 0).connection_made(transport)
    return reports, transport.close.called


@check
async def a_finished_task_has_no_frames():
    await (task := asyncio.create_task(settle()))
    return asyncio.capture_call_graph(task).call_stack


@check
async def a_plain_generator_does_not_cut_the_stack():
    def generator():
        yield asyncio.capture_call_graph()

    def function():
        return next(generator())

    return [entry.frame.f_code.co_name for entry in function().call_stack][:3]


@check
async def the_call_graph_shows_who_is_waiting():
    loop = asyncio.get_running_loop()

    def failed():
        future = loop.create_future()
        loop.call_soon(future.set_exception, OSError)
        return future

    async def stubborn():
        try:
            await loop.create_future()
        finally:
            counts.append(waiters(asyncio.current_task()))

    def waiters(future):
        return len(asyncio.capture_call_graph(future).awaited_by)

    counts, slow = [], loop.create_future()
    await asyncio.wait([slow], timeout=0)
    counts.append(waiters(slow))
    await asyncio.wait([gathered := asyncio.gather(slow, failed())])
    gathered.exception()
    await settle()
    counts.append(waiters(slow))
    asyncio.shield(slow).cancel()
    await settle()
    counts.append(waiters(slow))
    completed = asyncio.as_completed([slow])
    counts.append(waiters(slow))
    slow.set_result(None)
    await next(completed)
    counts.append(waiters(slow))
    task = asyncio.create_task(stubborn())
    await settle()
    await asyncio.tasks._cancel_and_wait(task)
    return counts
