//! Handles that keep guest values alive from Rust-owned memory.
//!
//! The roots form a ring, which one leaves through its neighbours alone. So a root may be dropped at any time, even
//! after its VM has ended. They are in the order in which they were last set, newest first, so a minor collection reads
//! only the start of the ring.

use std::cell::Cell;
use std::fmt;
use std::ptr::{self, NonNull};

use super::age::{self, Epoch};
use super::state::with_heap;
use super::{Marker, Trace};
use crate::vm::{check_present, is_away};

/// The epoch of a root whose VM has ended.
const ENDED: Epoch = Epoch::MAX;

struct Link {
    previous: Cell<*const Link>,
    next: Cell<*const Link>,
    trace: unsafe fn(*const Link, &mut Marker),
    /// When the value was last set.
    epoch: Cell<Epoch>,
}

impl Link {
    fn new(trace: unsafe fn(*const Link, &mut Marker)) -> Link {
        Link { previous: Cell::default(), next: Cell::default(), trace, epoch: Cell::new(0) }
    }

    fn take_out(&self) {
        let (previous, next) = (self.previous.get(), self.next.get());
        // SAFETY: every link in a ring belongs to a live root, or is the ring's start.
        unsafe {
            (*previous).next.set(next);
            (*next).previous.set(previous);
        }
    }
}

/// All the roots of a heap.
pub(super) struct Ring {
    /// The link that comes before the newest root, and after the oldest.
    start: NonNull<Link>,
}

impl Ring {
    pub fn new() -> Ring {
        let start = NonNull::from(Box::leak(Box::new(Link::new(|_, _| ()))));
        let ring = Ring { start };
        ring.start().previous.set(start.as_ptr());
        ring.start().next.set(start.as_ptr());
        ring
    }

    fn start(&self) -> &Link {
        // SAFETY: the ring owns it.
        unsafe { self.start.as_ref() }
    }

    /// # Safety
    /// `link` starts a live node, which is in no ring.
    unsafe fn put_first(&self, link: *const Link) {
        let next = self.start().next.replace(link);
        // SAFETY: the caller promises the node, and the other link is in the ring.
        unsafe {
            (*link).previous.set(self.start.as_ptr());
            (*link).next.set(next);
            (*link).epoch.set(if self.start().epoch.get() == ENDED { ENDED } else { age::now() });
            (*next).previous.set(link);
        }
    }

    /// The links of the roots, newest first.
    fn links(&self) -> impl Iterator<Item = *const Link> {
        // SAFETY: every link in the ring is alive.
        let links =
            std::iter::successors(Some(self.start().next.get()), |&link| Some(unsafe { (*link).next.get() }));
        links.take_while(|&link| !ptr::eq(link, self.start()))
    }

    /// Reports the values that were set at or after the horizon.
    pub fn trace(&self, horizon: Epoch, marker: &mut Marker) {
        // SAFETY: every link in the ring starts a live node, of the type that its function takes.
        unsafe {
            for link in self.links().take_while(|&link| (*link).epoch.get() >= horizon) {
                marker.root_bytes += size_of::<Link>();
                ((*link).trace)(link, marker);
            }
        }
    }

    /// Makes every root panic when it is read, as the objects are about to be freed.
    pub fn end(&self) {
        // SAFETY: every link in the ring is alive.
        self.links().for_each(|link| unsafe { (*link).epoch.set(ENDED) });
        self.start().epoch.set(ENDED);
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        self.start().take_out();
        // SAFETY: the link came from a `Box`, and no other leads to it now.
        drop(unsafe { Box::from_raw(self.start.as_ptr()) });
    }
}

#[repr(C)]
struct Node<T> {
    link: Link,
    value: Cell<T>,
}

/// Keeps a value alive from anywhere: a `Vec`, a `Box`, a `Native` field or a thread-local.
///
/// Each root is an allocation, so keep many values in one rooted `Vector` or `Table`. A root may outlive its
/// VM, as in a thread-local, and can then only be dropped.
///
/// ```
/// use tracewright::{Root, heap, intern};
///
/// let names: Vec<_> = ["x", "y"].iter().map(|name| Root::new(intern(name))).collect();
/// heap::collect();
/// assert_eq!(names[1].get().as_bytes(), b"y");
/// ```
pub struct Root<T: Trace + Copy>(NonNull<Node<T>>);

impl<T: Trace + Copy> Root<T> {
    /// Keeps `value` alive until the root is set or dropped.
    pub fn new(value: T) -> Root<T> {
        let link = Link::new(trace_node::<T>);
        let node = NonNull::from(Box::leak(Box::new(Node { link, value: Cell::new(value) })));
        // SAFETY: the node is new.
        with_heap(|heap| unsafe { heap.roots.put_first(node.as_ptr().cast()) });
        Root(node)
    }

    /// The value.
    ///
    /// # Panics
    /// If the VM has ended, or is dropping its `Native` fields in order to end, or if the thread has given up the lock.
    #[inline(always)]
    pub fn get(&self) -> T {
        check_present();
        assert!(self.node().link.epoch.get() != ENDED, "a `Root` was read after its VM had ended");
        self.node().value.get()
    }

    /// Replaces the value.
    #[inline(always)]
    pub fn set(&self, value: T) {
        check_present();
        self.node().value.set(value);
        if self.node().link.epoch.get() != age::now() {
            self.node().link.take_out();
            // SAFETY: the root owns its node.
            with_heap(|heap| unsafe { heap.roots.put_first(self.0.as_ptr().cast()) });
        }
    }

    #[inline(always)]
    fn node(&self) -> &Node<T> {
        // SAFETY: the root owns its node.
        unsafe { self.0.as_ref() }
    }
}

unsafe fn trace_node<T: Trace + Copy>(link: *const Link, marker: &mut Marker) {
    // SAFETY: this function is stored only in the link that starts a `Node<T>`.
    unsafe { &*link.cast::<Node<T>>() }.value.get().trace(marker);
}

/// It is what a [`Native`](super::Native) field may hold a value in.
impl<T: Trace + Copy> Unpin for Root<T> {}

impl<T: Trace + Copy> Drop for Root<T> {
    fn drop(&mut self) {
        // Another thread may be using the ring. The value then stays alive.
        if is_away() {
            return;
        }
        self.node().link.take_out();
        // SAFETY: the node came from a `Box`, and is no longer in the ring.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl<T: Trace + Copy> Clone for Root<T> {
    fn clone(&self) -> Root<T> {
        Root::new(self.get())
    }
}

impl<T: Trace + Copy + fmt::Debug> fmt::Debug for Root<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Root").field(&self.get()).finish()
    }
}
