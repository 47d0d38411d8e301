//! What the system says of itself, and its random bytes.

use std::io;

use minipy_core::objects::exception_types::describe_os_error;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::try_index;
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error, value_error};
use minipy_core::runtime::values::{NONE, new_tuple};
use minipy_core::{constant, error, function};
use minipy_sys::{control, numeric, process};
use rustix::buffer::spare_capacity;
use rustix::io::Errno;
use rustix::rand::{GetRandomFlags, getrandom};
use tracewright::{Str, Value};

use crate::arguments::{Descriptor, Int, c_int};
use crate::path::{Path, decoded};
use crate::payload::{room_for, to_bytes};
use crate::record::record;
use crate::system::{checked, persisting, retrying};
use crate::tables::{Numbers, numbers};

const SYSTEM_NAMES: Numbers = numbers! {
    _SC_2_CHAR_TERM _SC_2_C_BIND _SC_2_C_DEV _SC_2_C_VERSION _SC_2_FORT_DEV _SC_2_FORT_RUN _SC_2_LOCALEDEF _SC_2_SW_DEV
    _SC_2_UPE _SC_2_VERSION _SC_AIO_LISTIO_MAX _SC_AIO_MAX _SC_AIO_PRIO_DELTA_MAX _SC_ARG_MAX _SC_ASYNCHRONOUS_IO
    _SC_ATEXIT_MAX _SC_AVPHYS_PAGES _SC_BC_BASE_MAX _SC_BC_DIM_MAX _SC_BC_SCALE_MAX _SC_BC_STRING_MAX
    _SC_CHARCLASS_NAME_MAX _SC_CHAR_BIT _SC_CHAR_MAX _SC_CHAR_MIN _SC_CHILD_MAX _SC_CLK_TCK _SC_COLL_WEIGHTS_MAX
    _SC_DELAYTIMER_MAX _SC_EQUIV_CLASS_MAX _SC_EXPR_NEST_MAX _SC_FSYNC _SC_GETGR_R_SIZE_MAX _SC_GETPW_R_SIZE_MAX
    _SC_HOST_NAME_MAX _SC_INT_MAX _SC_INT_MIN _SC_IOV_MAX _SC_JOB_CONTROL _SC_LINE_MAX _SC_LOGIN_NAME_MAX _SC_LONG_BIT
    _SC_MAPPED_FILES _SC_MB_LEN_MAX _SC_MEMLOCK _SC_MEMLOCK_RANGE _SC_MEMORY_PROTECTION _SC_MESSAGE_PASSING
    _SC_MQ_OPEN_MAX _SC_MQ_PRIO_MAX _SC_NGROUPS_MAX _SC_NL_ARGMAX _SC_NL_LANGMAX _SC_NL_MSGMAX _SC_NL_NMAX _SC_NL_SETMAX
    _SC_NL_TEXTMAX _SC_NPROCESSORS_CONF _SC_NPROCESSORS_ONLN _SC_NZERO _SC_OPEN_MAX _SC_PAGESIZE _SC_PAGE_SIZE
    _SC_PASS_MAX _SC_PHYS_PAGES _SC_POLL _SC_PRIORITIZED_IO _SC_PRIORITY_SCHEDULING _SC_REALTIME_SIGNALS _SC_RE_DUP_MAX
    _SC_RTSIG_MAX _SC_SAVED_IDS _SC_SCHAR_MAX _SC_SCHAR_MIN _SC_SELECT _SC_SEMAPHORES _SC_SEM_NSEMS_MAX
    _SC_SEM_VALUE_MAX _SC_SHARED_MEMORY_OBJECTS _SC_SHRT_MAX _SC_SHRT_MIN _SC_SIGQUEUE_MAX _SC_SSIZE_MAX _SC_STREAM_MAX
    _SC_SYNCHRONIZED_IO _SC_THREADS _SC_THREAD_ATTR_STACKADDR _SC_THREAD_ATTR_STACKSIZE
    _SC_THREAD_DESTRUCTOR_ITERATIONS _SC_THREAD_KEYS_MAX _SC_THREAD_PRIORITY_SCHEDULING _SC_THREAD_PRIO_INHERIT
    _SC_THREAD_PRIO_PROTECT _SC_THREAD_PROCESS_SHARED _SC_THREAD_SAFE_FUNCTIONS _SC_THREAD_STACK_MIN
    _SC_THREAD_THREADS_MAX _SC_TIMERS _SC_TIMER_MAX _SC_TTY_NAME_MAX _SC_TZNAME_MAX _SC_UCHAR_MAX _SC_UINT_MAX
    _SC_UIO_MAXIOV _SC_ULONG_MAX _SC_USHRT_MAX _SC_VERSION _SC_WORD_BIT _SC_XOPEN_CRYPT _SC_XOPEN_ENH_I18N
    _SC_XOPEN_LEGACY _SC_XOPEN_REALTIME _SC_XOPEN_REALTIME_THREADS _SC_XOPEN_SHM _SC_XOPEN_UNIX _SC_XOPEN_VERSION
    _SC_XOPEN_XCU_VERSION
};
const PATH_NAMES: Numbers = numbers! {
    _PC_ALLOC_SIZE_MIN _PC_ASYNC_IO _PC_CHOWN_RESTRICTED _PC_FILESIZEBITS _PC_LINK_MAX _PC_MAX_CANON _PC_MAX_INPUT
    _PC_NAME_MAX _PC_NO_TRUNC _PC_PATH_MAX _PC_PIPE_BUF _PC_PRIO_IO _PC_REC_INCR_XFER_SIZE _PC_REC_MAX_XFER_SIZE
    _PC_REC_MIN_XFER_SIZE _PC_REC_XFER_ALIGN _PC_SOCK_MAXBUF _PC_SYMLINK_MAX _PC_SYNC_IO _PC_VDISABLE
};
const TEXT_NAMES: Numbers = numbers!(_CS_PATH _CS_GNU_LIBC_VERSION _CS_GNU_LIBPTHREAD_VERSION);

record!(SYSTEM, "posix", "uname_result", [sysname nodename release version machine]);

pub(super) const MEMBERS: &[Member] = &[
    constant!("uname_result", || SYSTEM.class()),
    constant!("sysconf_names", || SYSTEM_NAMES.to_dict()),
    constant!("pathconf_names", || PATH_NAMES.to_dict()),
    constant!("confstr_names", || TEXT_NAMES.to_dict()),
    function!("uname()", || {
        let it = rustix::system::uname();
        SYSTEM.make(
            &[it.sysname(), it.nodename(), it.release(), it.version(), it.machine()]
                .map(|it| decoded(it.to_bytes())),
        )
    }),
    function!("sysconf(name, /)", |name| checked(numeric::sysconf(setting(name, SYSTEM_NAMES)?))),
    function!("confstr(name, /)", |name| {
        Ok(checked(control::text_setting(setting(name, TEXT_NAMES)?))?.as_deref().map_or(NONE, decoded))
    }),
    function!("pathconf(path, name)", path_setting),
    function!("fpathconf(fd, name, /)", |Descriptor(fd), name| {
        let name = setting(name, PATH_NAMES)?;
        persisting(|| numeric::fpathconf(fd, name))
    }),
    function!("getloadavg()", || {
        let averages =
            process::load_averages().ok_or_else(|| error!(OSError, "Load averages are unobtainable"))?;
        Ok(new_tuple(&averages.map(Value::float)))
    }),
    function!("strerror(code, /)", |Int(code): Int| describe_os_error(&io::Error::from_raw_os_error(code))),
    function!("urandom(size, /)", random_bytes),
    function!("getrandom(size, flags=)", some_random_bytes),
];

fn setting(name: Value, known: Numbers) -> PyResult<i32> {
    if let Some(name) = plain(name).downcast::<Str>() {
        let found = known.iter().find(|(known, _)| known.as_bytes() == name.as_bytes());
        return found
            .map(|(_, number)| number as i32)
            .ok_or_else(|| value_error("unrecognized configuration name"));
    }
    c_int(try_index(name)?.ok_or_else(|| type_error("configuration names must be strings or integers"))?)
}

fn path_setting(path: Value, name: Value) -> PyResult<i64> {
    let (path, name) = (Path::or_descriptor(path, "pathconf")?, setting(name, PATH_NAMES)?);
    path.call(|path| match path.descriptor {
        Some(number) => numeric::fpathconf(number, name),
        None => control::path_setting(&path.name, name),
    })
}

fn random_bytes(size: i64) -> PyResult {
    let size = usize::try_from(size).map_err(|_| value_error("negative argument not allowed"))?;
    let mut data = Vec::new();
    data.try_reserve_exact(size).map_err(|_| memory_error())?;
    while data.len() < size {
        retrying(|| getrandom(spare_capacity(&mut data), GetRandomFlags::empty()))?;
    }
    to_bytes(&data[..size])
}

fn some_random_bytes(size: i64, Int(flags): Int) -> PyResult {
    let mut data = room_for(checked(usize::try_from(size).map_err(|_| Errno::INVAL))?)?;
    let flags = GetRandomFlags::from_bits_retain(flags as u32);
    retrying(|| getrandom(data.spare_capacity_mut(), flags).map(|(filled, _)| filled.to_vec()))
        .and_then(|it| to_bytes(&it))
}
