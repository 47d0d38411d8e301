"""Martin Richards's simulation of an operating system's scheduler, run SIZE times."""

from __future__ import annotations

import sys

IDLE, WORKER, HANDLER_A, HANDLER_B, DEVICE_A, DEVICE_B = 0, 1, 2, 3, 4, 5
DEVICE_PACKET, WORK_PACKET = 0, 1
HAS_PACKET, WAITING, HELD = 1, 2, 4
DATA_SIZE = 4


class Packet:
    def __init__(self, link: Packet | None, task: int, kind: int) -> None:
        self.link = link
        self.task = task
        self.kind = kind
        self.position = 0
        self.data = [0] * DATA_SIZE

    def append_to(self, queue: Packet | None) -> Packet:
        self.link = None
        if queue is None:
            return self
        last = queue
        while last.link is not None:
            last = last.link
        last.link = self
        return queue


class Scheduler:
    def __init__(self) -> None:
        self.tasks: list[Task] = []
        self.first: Task | None = None
        self.holds = 0
        self.queued = 0

    def run(self) -> None:
        task = self.first
        while task is not None:
            task = task.link if task.state >= HELD or task.state == WAITING else task.step()


class Task:
    def __init__(self, scheduler: Scheduler, priority: int, queue: Packet | None) -> None:
        self.scheduler = scheduler
        self.link: Task | None = scheduler.first
        self.number = len(scheduler.tasks)
        self.priority = priority
        self.queue = queue
        self.state = WAITING
        if queue is not None:
            self.state = WAITING + HAS_PACKET
        scheduler.first = self
        scheduler.tasks.append(self)

    def work(self, packet: Packet | None) -> Task | None:
        raise NotImplementedError

    def step(self) -> Task | None:
        packet = None
        if self.state == WAITING + HAS_PACKET:
            packet = self.queue
            assert packet is not None
            self.queue = packet.link
            self.state = HAS_PACKET
            if self.queue is None:
                self.state = 0
        return self.work(packet)

    def wait(self) -> Task:
        self.state |= WAITING
        return self

    def hold(self) -> Task | None:
        self.scheduler.holds += 1
        self.state |= HELD
        return self.link

    def release(self, number: int) -> Task:
        other = self.scheduler.tasks[number]
        other.state &= HAS_PACKET + WAITING
        if other.priority > self.priority:
            return other
        return self

    def send(self, packet: Packet) -> Task:
        other = self.scheduler.tasks[packet.task]
        self.scheduler.queued += 1
        packet.task = self.number
        if other.queue is not None:
            packet.append_to(other.queue)
            return self
        other.queue = packet.append_to(None)
        other.state |= HAS_PACKET
        if other.priority > self.priority:
            return other
        return self


class Idle(Task):
    def __init__(self, scheduler: Scheduler, count: int) -> None:
        Task.__init__(self, scheduler, 0, None)
        self.state = 0
        self.bits = 1
        self.count = count

    def work(self, packet: Packet | None) -> Task | None:
        self.count -= 1
        if self.count == 0:
            return self.hold()
        if self.bits & 1 == 0:
            self.bits >>= 1
            return self.release(DEVICE_A)
        self.bits = (self.bits >> 1) ^ 0xD008
        return self.release(DEVICE_B)


class Worker(Task):
    def __init__(self, scheduler: Scheduler, priority: int, queue: Packet | None) -> None:
        Task.__init__(self, scheduler, priority, queue)
        self.handler = HANDLER_A
        self.letter = 0

    def work(self, packet: Packet | None) -> Task | None:
        if packet is None:
            return self.wait()
        self.handler = HANDLER_A + HANDLER_B - self.handler
        packet.task = self.handler
        packet.position = 0
        for i in range(DATA_SIZE):
            self.letter = self.letter % 26 + 1
            packet.data[i] = self.letter
        return self.send(packet)


class Handler(Task):
    def __init__(self, scheduler: Scheduler, priority: int, queue: Packet | None) -> None:
        Task.__init__(self, scheduler, priority, queue)
        self.jobs: Packet | None = None
        self.devices: Packet | None = None

    def work(self, packet: Packet | None) -> Task | None:
        if packet is not None:
            if packet.kind == WORK_PACKET:
                self.jobs = packet.append_to(self.jobs)
            else:
                self.devices = packet.append_to(self.devices)
        job = self.jobs
        if job is None:
            return self.wait()
        if job.position == DATA_SIZE:
            self.jobs = job.link
            return self.send(job)
        device = self.devices
        if device is None:
            return self.wait()
        self.devices = device.link
        device.position = job.data[job.position]
        job.position += 1
        return self.send(device)


class Device(Task):
    def __init__(self, scheduler: Scheduler, priority: int) -> None:
        Task.__init__(self, scheduler, priority, None)
        self.pending: Packet | None = None

    def work(self, packet: Packet | None) -> Task | None:
        if packet is not None:
            self.pending = packet
            return self.hold()
        pending = self.pending
        if pending is None:
            return self.wait()
        self.pending = None
        return self.send(pending)


def packets(count: int, task: int, kind: int) -> Packet | None:
    queue = None
    for _ in range(count):
        queue = Packet(queue, task, kind)
    return queue


def main() -> None:
    holds = queued = 0
    for _ in range(int(sys.argv[1])):
        scheduler = Scheduler()
        Idle(scheduler, 10000)
        Worker(scheduler, 1000, packets(2, WORKER, WORK_PACKET))
        Handler(scheduler, 2000, packets(3, DEVICE_A, DEVICE_PACKET))
        Handler(scheduler, 3000, packets(3, DEVICE_B, DEVICE_PACKET))
        Device(scheduler, 4000)
        Device(scheduler, 5000)
        scheduler.run()
        holds += scheduler.holds
        queued += scheduler.queued
    print(holds, queued)


main()
