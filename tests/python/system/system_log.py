"""The mask keeps every message from being sent."""

import syslog

print(syslog.LOG_MASK(syslog.LOG_ERR), syslog.LOG_UPTO(syslog.LOG_WARNING), syslog.LOG_LOCAL0, syslog.LOG_PID)
print(syslog.setlogmask(syslog.LOG_MASK(syslog.LOG_EMERG)), syslog.setlogmask(0))
syslog.openlog("test", facility=syslog.LOG_LOCAL0)
print(syslog.syslog(syslog.LOG_DEBUG, "%s%n"), syslog.syslog("at the usual priority"), syslog.closelog())
for function, *args in [(syslog.syslog,), (syslog.syslog, 1.5, "x"), (syslog.syslog, "a\0"), (syslog.openlog, b"x")]:
    try:
        function(*args)
    except (TypeError, ValueError) as error:
        print(type(error).__name__)
