//! Copying the process, with its VM and that VM's compiled code.

use std::io;

use super::{sharing, thread};
use crate::driver;
use crate::heap::Value;
use crate::vm::{mutator, vm};

/// Copies the process. It gives the child's id in the parent, and `None` in the child.
///
/// In the child the calling thread is the only one, and takes all interrupts. The VM's others count as finished, and what
/// their calls held stays alive. A Rust lock that any other thread held stays held. The child writes no report, and it
/// cannot return from [`launch`](crate::launch): it ends with its last thread, or by
/// [`launch_and_exit`](crate::launch_and_exit).
///
/// To its caller it is as [`blocking`](thread::blocking).
pub fn fork() -> io::Result<Option<u32>> {
    mutator().runs.update(|count| count + 1);
    let own = thread::current();
    driver::rest_background();
    // The sampler must not be holding this.
    let clock = vm().holder_clock.get().map(|clock| clock.lock());
    let child = vm().lock.across_fork(tracewright_os::process::fork)?;
    drop(clock);
    if child.is_none() {
        vm().is_forked.set(true);
        let others = sharing().threads.iter().filter_map(Value::downcast::<thread::Thread>);
        others.filter(|&other| other != own && !other.is_finished()).for_each(|other| other.forsake());
        vm().threads.set((!own.is_first()).into());
    }
    Ok(child)
}
