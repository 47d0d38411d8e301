//! Giving up the VM's lock, and coming back to it.

use tracewright_os::clock::ThreadClock;
use tracewright_os::thread::refetch_instructions;

use super::state::with_heap;
use super::{Gc, Stack, Storable};
use crate::vm::{Away, Mutator, mutator, set_standing, standing};

/// Takes the lock, and mounts a stack of the calling thread's.
#[inline(always)]
pub(crate) fn arrive(mutator: &'static Mutator, stack: &Stack) {
    mutator.vm.lock.acquire(&mutator.context.stack_limit);
    settle(mutator, stack);
    keep_stressing(mutator);
}

#[inline(always)]
fn settle(mutator: &'static Mutator, stack: &Stack) {
    // SAFETY: the thread holds the lock.
    unsafe { set_standing((mutator, None)) };
    if !stack.is_mounted() {
        take_over(mutator, stack);
    }
}

/// Comes before a thread runs after another.
#[inline(never)]
pub(crate) fn take_over(mutator: &Mutator, stack: &Stack) {
    refetch_instructions();
    if let Some(clock) = mutator.vm.holder_clock.get() {
        *clock.lock().expect("no holder panics") = ThreadClock::of_this_thread();
    }
    stack.mount(mutator);
}

#[inline(always)]
fn depart(away: Away) {
    // SAFETY: the thread gives up its mutator, which it has had until now.
    let vm = unsafe {
        set_standing((std::ptr::null(), Some(away)));
        &(*away.mutator).vm
    };
    if away.stack != 0 {
        vm.lock.release(vm.threads.get() > 0);
    }
}

/// Undoes [`depart`].
///
/// # Safety
/// The calling thread has departed with this.
#[inline(always)]
unsafe fn come_back(away: Away) {
    // SAFETY: a VM outlasts its threads, and a thread keeps its stacks alive.
    unsafe {
        match Option::<Gc<Stack>>::from_word(away.stack) {
            Some(stack) => arrive(&*away.mutator, &stack),
            None => set_standing((away.mutator, None)),
        }
    }
}

/// It comes back when it is dropped, even by a panic.
struct Absence(Away);

impl Drop for Absence {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: each is made on departing.
        unsafe { come_back(self.0) }
    }
}

/// Runs `call` without the lock. It must touch no guest value.
#[inline(always)]
pub(crate) fn away<R>(call: impl FnOnce() -> R) -> R {
    let mutator = mutator();
    mutator.runs.update(|count| count + 1);
    let absent = |stack| {
        let away = Away { mutator, stack };
        depart(away);
        let _absence = Absence(away);
        call()
    };
    if !mutator.vm.is_shared.get() {
        return absent(0);
    }
    let stack = Stack::current();
    stack.leave_for(|| absent(stack.to_word()))
}

/// Runs `call` with the lock that [`away`] has given up, and then gives it up again.
///
/// # Safety
/// The calling thread is within a call of `away`, which left it this.
pub(crate) unsafe fn back_for<R>(away: Away, call: impl FnOnce() -> R) -> R {
    struct Visit(Away, (*const Mutator, Option<Away>));

    impl Drop for Visit {
        fn drop(&mut self) {
            depart(self.0);
            // SAFETY: the thread stands as it did.
            unsafe { set_standing(self.1) };
        }
    }

    let _visit = Visit(away, standing());
    // SAFETY: the caller promises it.
    unsafe { come_back(away) };
    call()
}

/// At a poll, lets the thread that has waited longest run, and waits for a turn behind the rest.
pub(crate) fn hand_over() {
    let mutator = mutator();
    let (lock, stress) = (&mutator.vm.lock, &mutator.thread_stress);
    if !mutator.vm.is_shared.get() {
        return lock.calm();
    }
    if stress.get() != 0 {
        stress.update(|random| random.wrapping_mul(0x9E37_79B1) | 1);
    }
    let (stack, place) = (Stack::current(), (stress.get() >> 16) as usize % lock.waiting().max(1));
    if stack.leave_for(|| lock.take_turns(place, &mutator.context.stack_limit)) {
        settle(mutator, &stack);
        mutator.vm.thread_switches.update(|count| count + 1);
    }
}

/// At a poll of an atomic frame, leaves the thread that wants the lock to be seen to as finalisers are.
pub(crate) fn put_off() {
    let mutator = mutator();
    if mutator.thread_stress.get() != 0 {
        mutator.vm.lock.calm();
    } else if mutator.vm.lock.take_urge() {
        with_heap(|heap| heap.finalisers.postponements = 0);
        mutator.ask_for_event();
    }
}

/// Under `stress-threads`, waits for a new thread to join the queue, in which `before` were waiting. The order of turns
/// then follows from the seed, and not from how soon the system starts it.
pub(crate) fn await_newcomer(mutator: &Mutator, before: usize) {
    while mutator.thread_stress.get() != 0 && mutator.vm.lock.waiting() == before {
        std::thread::yield_now();
    }
    keep_stressing(mutator);
}

/// Under `stress-threads`, has the next poll hand the lock over.
#[inline(always)]
pub(crate) fn keep_stressing(mutator: &Mutator) {
    if mutator.thread_stress.get() != 0 && mutator.vm.threads.get() > 0 {
        mutator.vm.lock.urge(&mutator.context.stack_limit);
    }
}
