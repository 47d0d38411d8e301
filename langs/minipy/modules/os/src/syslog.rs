//! The module `_syslog`, the native half of `lib/syslog.py`.

use minipy_core::function;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::PyResult;
use minipy_sys::syslog;
use tracewright::{Gc, Str, Value};

use crate::arguments::{Int, given};
use crate::locale::c_text;
use crate::system::blocking;
use crate::tables::{constants, int};

fn open(name: Value, Int(options): Int, Int(facility): Int) -> PyResult<()> {
    let name = given(name).map(|name| c_text(from_argument(name)?)).transpose()?;
    blocking(|| syslog::open(name, options, facility));
    Ok(())
}

fn send(Int(priority): Int, message: Gc<Str>) -> PyResult<()> {
    let message = c_text(message)?;
    blocking(|| syslog::send(priority, &message));
    Ok(())
}

pub(crate) const SYSLOG: ModuleDef = ModuleDef {
    name: "_syslog",
    members: &[
        function!("open(ident, logoption, facility, /)", open),
        function!("close()", || blocking(syslog::close)),
        function!("send(priority, message, /)", send),
        function!("set_mask(mask, /)", |Int(mask): Int| int(syslog::set_mask(mask))),
        constants! {
            LOG_EMERG LOG_ALERT LOG_CRIT LOG_ERR LOG_WARNING LOG_NOTICE LOG_INFO LOG_DEBUG
            LOG_PID LOG_CONS LOG_NDELAY LOG_ODELAY LOG_NOWAIT LOG_PERROR
            LOG_KERN LOG_USER LOG_MAIL LOG_DAEMON LOG_AUTH LOG_LPR LOG_SYSLOG LOG_CRON LOG_UUCP LOG_NEWS LOG_AUTHPRIV
            LOG_FTP LOG_LOCAL0 LOG_LOCAL1 LOG_LOCAL2 LOG_LOCAL3 LOG_LOCAL4 LOG_LOCAL5 LOG_LOCAL6 LOG_LOCAL7
        },
    ],
};
