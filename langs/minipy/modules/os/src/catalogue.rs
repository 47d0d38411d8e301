//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family;

use crate::{
    accounts, errno, fcntl, locale, mmap, multiprocessing, posix, resource, select, signal, socket,
    subprocess, syslog, termios, threads,
};

catalogue! {
    families: family::blocks::OS;
    core_types_on_demand {
        MAPPED_FILE => mmap::MAPPED_FILE,
    }
    types_on_demand {
        DIR_ENTRY => posix::folders::DIR_ENTRY,
        SCANDIR_ITERATOR => posix::folders::SCANDIR_ITERATOR,
        SOCKET => socket::object::SOCKET,
        POLL => select::POLL,
        EPOLL => select::EPOLL,
        LOCK => threads::locks::LOCK,
        RECURSIVE_LOCK => threads::locks::RECURSIVE_LOCK,
        FIBER => threads::fibers::FIBER,
        SEM_LOCK => multiprocessing::SEM_LOCK,
    }
    modules {
        accounts::GRP,
        accounts::PWD,
        errno::ERRNO,
        fcntl::FCNTL,
        locale::LOCALE,
        mmap::MMAP,
        multiprocessing::MULTIPROCESSING,
        multiprocessing::SHARED_MEMORY,
        posix::POSIX,
        resource::RESOURCE,
        select::SELECT,
        signal::SIGNAL,
        socket::MODULE,
        subprocess::SUBPROCESS,
        syslog::SYSLOG,
        termios::TERMIOS,
        threads::THREADS,
    }
}
