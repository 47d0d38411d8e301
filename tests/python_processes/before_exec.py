"""subprocess's preexec_fn."""
import os, resource, subprocess


def shell(command, hook, **options):
    try:
        print(subprocess.run(["sh", "-c", command], preexec_fn=hook, capture_output=True, **options).stdout)
    except (subprocess.SubprocessError, OSError) as error:
        print(repr(error))


shell("echo $FRUIT", lambda: os.putenv("FRUIT", "plum"))
shell("ulimit -n", lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (77, 77)))
shell("ulimit -v", lambda: resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20)))
shell("echo after", lambda: os.write(1, os.getcwd().encode()), cwd="/")
shell("echo hot", lambda: os.write(1, b"%d " % sum(n % 3 for n in range(100000))))
shell("echo never", lambda: 1 / 0)
shell("echo never", lambda: None, cwd="/no/such/folder")
shell("echo never", lambda: None, executable="/no/such/program")
print("FRUIT" in os.environ)

events = []
os.register_at_fork(before=lambda: events.append("before"), after_in_parent=lambda: events.append("after"))
shell("true", None)
shell("true", lambda: os.write(1, repr(events).encode()))
print(events)
