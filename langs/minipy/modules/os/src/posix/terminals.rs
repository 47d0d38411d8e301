//! Terminals and pseudo-terminals.

use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::{NONE, new_str, pair};
use minipy_core::{constant, function};
use minipy_sys::numeric;
use nix::unistd::{Pid, tcgetpgrp, tcsetpgrp};
use rustix::pty::{self, OpenptFlags};
use rustix::termios;

use crate::arguments::{Descriptor, Int};
use crate::path::decoded;
use crate::record::record;
use crate::system::descriptors::{adopt, file, is_terminal, set_inheritable};
use crate::system::{checked, persisting};
use crate::tables::{int, looking};

record!(SIZE, "os", "terminal_size", [columns lines]);

pub(super) const MEMBERS: &[Member] = &[
    constant!("terminal_size", || SIZE.class()),
    function!("get_terminal_size(fd=, /)", |Int(fd): Int<1>| {
        let size = checked(termios::tcgetwinsize(file(fd)))?;
        SIZE.make(&[int(size.ws_col), int(size.ws_row)])
    }),
    function!("isatty(fd, /)", |Int(fd): Int| is_terminal(fd.into())),
    function!("device_encoding(fd)", |Int(fd): Int| if is_terminal(fd.into()) {
        new_str("utf-8")
    } else {
        NONE
    }),
    function!("ttyname(fd, /)", |Int(fd): Int| {
        checked(termios::ttyname(file(fd), Vec::new())).map(|name| decoded(name.as_bytes()))
    }),
    function!("ctermid()", || "/dev/tty"),
    function!("tcgetpgrp(fd, /)", |Int(fd): Int| checked(tcgetpgrp(file(fd)))
        .map(|group| int(group.as_raw()))),
    function!("tcsetpgrp(fd, pgid, /)", |Int(fd): Int, Int(group): Int| {
        persisting(|| tcsetpgrp(file(fd), Pid::from_raw(group)))
    }),
    function!("login_tty(fd, /)", |Descriptor(fd)| checked(numeric::login_tty(fd))),
    looking!("openpty()", open_pair),
    looking!("posix_openpt(oflag, /)", |Int(flags): Int| {
        persisting(|| pty::openpt(OpenptFlags::from_bits_retain(flags as u32) | OpenptFlags::CLOEXEC))
            .map(adopt)
    }),
    function!("grantpt(fd, /)", |Descriptor(fd)| checked(pty::grantpt(file(fd)))),
    function!("unlockpt(fd, /)", |Descriptor(fd)| checked(pty::unlockpt(file(fd)))),
    function!("ptsname(fd, /)", |Descriptor(fd)| {
        checked(pty::ptsname(file(fd), Vec::new())).map(|name| decoded(name.as_bytes()))
    }),
];

fn open_pair() -> PyResult {
    let ends = persisting(|| nix::pty::openpty(None, None))?;
    let (controller, terminal) = (adopt(ends.master), adopt(ends.slave));
    set_inheritable(controller, false)?;
    set_inheritable(terminal, false)?;
    Ok(pair(int(controller), int(terminal)))
}
