//! Handles that keep guest values alive from Rust-owned memory.
//!
//! The roots form a linked list whose head needs no destructor, so one may be dropped at any time, even by
//! a collection or after the heap is gone. They are in the order in which they were last set, newest first, so a
//! minor collection reads only the start of the list.

use std::cell::Cell;
use std::fmt;
use std::ptr::{self, NonNull};

use super::age::{self, Epoch};
use super::{Marker, Trace};

struct Link {
    previous: Cell<*const Link>,
    next: Cell<*const Link>,
    trace: unsafe fn(*const Link, &mut Marker),
    /// When the value was last set.
    epoch: Cell<Epoch>,
}

impl Link {
    /// # Safety
    /// `link` starts a live node, which is in no list.
    unsafe fn put_first(link: *const Link) {
        let next = FIRST.replace(link);
        // SAFETY: the caller promises the node, and every link in the list belongs to a live root.
        unsafe {
            (*link).previous.set(ptr::null());
            (*link).next.set(next);
            (*link).epoch.set(age::now());
            if let Some(next) = next.as_ref() {
                next.previous.set(link);
            }
        }
    }

    fn take_out(&self) {
        let (previous, next) = (self.previous.get(), self.next.get());
        // SAFETY: the neighbours belong to live roots.
        unsafe {
            match previous.as_ref() {
                Some(previous) => previous.next.set(next),
                None => FIRST.set(next),
            }
            if let Some(next) = next.as_ref() {
                next.previous.set(previous);
            }
        }
    }
}

#[repr(C)]
struct Node<T> {
    link: Link,
    value: Cell<T>,
}

thread_local! {
    static FIRST: Cell<*const Link> = const { Cell::new(ptr::null()) };
}

/// Keeps a value alive from anywhere: a `Vec`, a `Box`, a `Native` field or a thread-local.
///
/// Each root is an allocation, so keep many values in one rooted `Vector` or `Table`. A thread-local's
/// destructor may drop a root but must not use its value, since the heap may already be gone.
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
        let link = Link {
            previous: Cell::default(),
            next: Cell::default(),
            trace: trace_node::<T>,
            epoch: Cell::new(0),
        };
        let node = NonNull::from(Box::leak(Box::new(Node { link, value: Cell::new(value) })));
        // SAFETY: the node is new.
        unsafe { Link::put_first(node.as_ptr().cast()) };
        Root(node)
    }

    /// The value.
    #[inline(always)]
    pub fn get(&self) -> T {
        self.node().value.get()
    }

    /// Replaces the value.
    #[inline(always)]
    pub fn set(&self, value: T) {
        self.node().value.set(value);
        if self.node().link.epoch.get() != age::now() {
            self.node().link.take_out();
            // SAFETY: the root owns its node.
            unsafe { Link::put_first(self.0.as_ptr().cast()) };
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

pub(super) fn trace_roots(horizon: Epoch, marker: &mut Marker) {
    let mut link = FIRST.get();
    // SAFETY: every link in the list belongs to a live root.
    unsafe {
        while !link.is_null() && (*link).epoch.get() >= horizon {
            marker.root_bytes += size_of::<Link>();
            ((*link).trace)(link, marker);
            link = (*link).next.get();
        }
    }
}

impl<T: Trace + Copy> Drop for Root<T> {
    fn drop(&mut self) {
        self.node().link.take_out();
        // SAFETY: the node came from a `Box`, and is no longer in the list.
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
