//! The lock that a VM's threads take turns at.
//!
//! A thread that gives it up for a system call leaves it free, and may take it again ahead of those that wait, as most
//! calls end before another thread could wake. The first waiter keeps the time. After one interval it *wants* the lock,
//! and raises the holder's alarm. The holder then grants it the lock at its next poll or system call.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

const DEFAULT_INTERVAL: Duration = Duration::from_millis(5);
/// How often a thread looks at a held lock before it sleeps. That takes about as long as a short system call.
const SPINS: usize = 64;

struct Waiter {
    thread: Thread,
    is_granted: AtomicBool,
}

type Queue = VecDeque<Arc<Waiter>>;

/// It starts out held.
pub(crate) struct Lock {
    is_held: AtomicBool,
    /// The queue's length.
    waiting: AtomicUsize,
    /// The first waiter has waited for an interval.
    is_wanted: AtomicBool,
    /// And the holder has not yet noticed.
    is_urged: AtomicBool,
    /// Its holder will never give it up.
    is_closed: AtomicBool,
    nanoseconds: AtomicU64,
    queue: Mutex<Queue>,
}

impl Default for Lock {
    fn default() -> Lock {
        Lock {
            is_held: true.into(),
            waiting: 0.into(),
            is_wanted: false.into(),
            is_urged: false.into(),
            is_closed: false.into(),
            nanoseconds: (DEFAULT_INTERVAL.as_nanos() as u64).into(),
            queue: Mutex::default(),
        }
    }
}

impl Lock {
    pub fn interval(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Relaxed))
    }

    pub fn set_interval(&self, interval: Duration) {
        self.nanoseconds.store(interval.as_nanos().try_into().unwrap_or(u64::MAX), Relaxed);
        // It is asleep for the old interval.
        self.wake_first();
    }

    #[inline(always)]
    pub fn is_wanted(&self) -> bool {
        self.is_wanted.load(Relaxed)
    }

    #[inline(always)]
    pub fn is_urged(&self) -> bool {
        self.is_urged.load(SeqCst)
    }

    /// Whether the lock has been asked for since this was last called.
    pub fn take_urge(&self) -> bool {
        self.is_urged.swap(false, SeqCst)
    }

    /// Asks for the lock, by the holder's alarm.
    pub fn urge(&self, alarm: &AtomicUsize) {
        self.is_wanted.store(true, Relaxed);
        self.is_urged.store(true, SeqCst);
        alarm.store(usize::MAX, SeqCst);
    }

    /// Forgets that the lock was asked for.
    pub fn calm(&self) {
        self.is_wanted.store(false, Relaxed);
        self.is_urged.store(false, Relaxed);
    }

    /// Lets the waiters sleep for good.
    pub fn close(&self) {
        self.is_closed.store(true, SeqCst);
        self.calm();
    }

    /// Has its holder call `fork`, which gives `None` in the child. Nobody is waiting there.
    pub fn across_fork<T, E>(&self, fork: impl FnOnce() -> Result<Option<T>, E>) -> Result<Option<T>, E> {
        let mut queue = self.queue();
        let child = fork()?;
        if child.is_none() {
            queue.clear();
            self.waiting.store(0, SeqCst);
            self.calm();
        }
        Ok(child)
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.load(SeqCst)
    }

    pub fn waiting(&self) -> usize {
        self.waiting.load(SeqCst)
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().expect("no holder panics")
    }

    #[inline(always)]
    fn try_acquire(&self) -> bool {
        self.is_held.compare_exchange(false, true, SeqCst, SeqCst).is_ok()
    }

    #[inline(always)]
    pub fn acquire(&self, alarm: &AtomicUsize) {
        if !self.try_acquire() {
            self.contend(alarm);
        }
    }

    #[cold]
    fn contend(&self, alarm: &AtomicUsize) {
        for _ in 0..SPINS {
            std::hint::spin_loop();
            if !self.is_held.load(Relaxed) && self.try_acquire() {
                return;
            }
        }
        let waiter = self.enqueue(&mut self.queue());
        self.wait(&waiter, alarm);
    }

    /// Unless it `has_rivals`, it may miss a thread that has only just come to wait. That one then wakes by itself, after
    /// an interval.
    #[inline(always)]
    pub fn release(&self, has_rivals: bool) {
        if self.is_wanted() && self.grant(0) {
            return;
        }
        self.is_held.store(false, Release);
        if has_rivals {
            fence(SeqCst);
        }
        if self.waiting.load(Relaxed) > 0 {
            self.wake_first();
        }
    }

    /// Grants the lock to the waiter at this place in the queue, and waits behind the others. Tells whether any waited.
    pub fn take_turns(&self, place: usize, alarm: &AtomicUsize) -> bool {
        if self.waiting() == 0 {
            self.calm();
            return false;
        }
        // Nobody leaves the queue while the lock is held.
        let waiter = self.enqueue(&mut self.queue());
        self.grant(place);
        self.wait(&waiter, alarm);
        true
    }

    #[cold]
    fn grant(&self, place: usize) -> bool {
        self.calm();
        let Some(waiter) = self.dequeue(|_| Some(place)) else { return false };
        waiter.is_granted.store(true, Release);
        waiter.thread.unpark();
        true
    }

    fn enqueue(&self, queue: &mut Queue) -> Arc<Waiter> {
        let waiter = Arc::new(Waiter { thread: thread::current(), is_granted: false.into() });
        queue.push_back(waiter.clone());
        self.waiting.store(queue.len(), SeqCst);
        waiter
    }

    /// The next waiter is woken, to keep the time.
    fn dequeue(&self, find: impl FnOnce(&Queue) -> Option<usize>) -> Option<Arc<Waiter>> {
        let mut queue = self.queue();
        let place = find(&queue)?;
        let waiter = queue.remove(place);
        self.waiting.store(queue.len(), SeqCst);
        drop(queue);
        if place == 0 {
            self.wake_first();
        }
        waiter
    }

    #[cold]
    fn wake_first(&self) {
        let first = self.queue().front().cloned();
        if let Some(first) = first {
            first.thread.unpark();
        }
    }

    fn wait(&self, waiter: &Arc<Waiter>, alarm: &AtomicUsize) {
        let mut first_since = None;
        while !waiter.is_granted.load(Acquire) {
            if self.try_acquire() {
                self.dequeue(|queue| queue.iter().position(|each| Arc::ptr_eq(each, waiter)));
                return self.calm();
            }
            let is_first = self.queue().front().is_some_and(|first| Arc::ptr_eq(first, waiter));
            if !is_first || self.is_closed() {
                thread::park();
                continue;
            }
            match self.interval().checked_sub(first_since.get_or_insert_with(Instant::now).elapsed()) {
                Some(left) => thread::park_timeout(left),
                None => {
                    self.urge(alarm);
                    first_since = None;
                    thread::park_timeout(self.interval());
                }
            }
        }
    }
}
