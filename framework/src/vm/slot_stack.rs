//! The memory behind `Slots` and `Args`.
//!
//! One range of addresses holds two stacks. The *lent* stack is small, and has copies of arguments that native or compiled
//! code passes to a function. The *slot* stack above it has the registers of guest calls.
//!
//! `Slots` and `Args` are `Copy`, so safe code can keep one after its words have been given back, and a release build
//! checks no index. Neither may reach freed memory, so this holds: **every word of the range is zero, or a value
//! whose object has not been freed.** A collection marks the words below the two tops, and zeroes all the others.
//!
//! A debug build also names such a mistake. It gives each word a [`Stamp`], which changes whenever the word is handed
//! out, and which each access compares with.

use std::cell::Cell;
use std::ops::Range;

use tracewright_os::memory;

/// Room above the highest slot for a window with any 16-bit start and count.
const INDEX_WORDS: usize = 2 << 16;
/// Zeroing more than this by hand would cost more than new pages do.
const MOST_ZEROED_BYTES: usize = 4 << 20;

#[derive(Clone)]
#[repr(C)]
pub(crate) struct SlotStack {
    pub top: Cell<*mut u64>,
    /// No slot above this has been taken since the last collection. It is the bottom, or the start of a page.
    watermark: Cell<*mut u64>,
    pub lent_top: Cell<*mut u64>,
    /// The first slot, which is also the end of the lent stack.
    bottom: Cell<*mut u64>,
    lent_bottom: Cell<*mut u64>,
    /// In a debug build, a stamp for each word follows.
    end: Cell<usize>,
    page_size: Cell<u32>,
    latest_stamp: Cell<Stamp>,
}

/// Tells one handing out of a word from another. In a release build it takes no room, and all are equal.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stamp([u32; cfg!(debug_assertions) as usize]);

impl Stamp {
    pub const NONE: Stamp = Stamp([0; _]);
}

impl SlotStack {
    /// The words are zero, and start at a page.
    pub(super) fn new(addresses: Range<usize>, lent_words: usize, page_size: usize) -> SlotStack {
        let lent_bottom = addresses.start as *mut u64;
        let bottom = lent_bottom.wrapping_add(lent_words);
        SlotStack {
            top: Cell::new(bottom),
            watermark: Cell::new(bottom),
            lent_top: Cell::new(lent_bottom),
            bottom: Cell::new(bottom),
            lent_bottom: Cell::new(lent_bottom),
            end: Cell::new(addresses.end),
            page_size: Cell::new(page_size as u32),
            latest_stamp: Cell::new(Stamp::NONE),
        }
    }

    fn addresses(&self) -> Range<usize> {
        self.lent_bottom.get().addr()..self.end.get()
    }

    /// Once the top is here, calls are refused. The rest is for what is reserved before the next call.
    fn limit(&self) -> *mut u64 {
        (self.end.get() - (self.addresses().len() / 16).max(3 << 20)) as *mut u64
    }

    pub(super) fn touched_bytes(&self) -> usize {
        self.watermark.get().addr() - self.bottom.get().addr()
    }

    /// Takes `count` slots, which hold whatever they held last. A few words above them may be written too.
    #[inline(always)]
    pub fn take(&self, count: usize) -> *mut u64 {
        let (first, end) = (self.top.get(), self.top.get().wrapping_add(count));
        if end >= self.watermark.get() {
            self.raise_watermark(end);
        }
        self.top.set(end);
        first
    }

    #[cold]
    #[inline(never)]
    fn raise_watermark(&self, top: *mut u64) {
        let highest = top.wrapping_add(INDEX_WORDS).addr();
        assert!(highest < self.end.get(), "slots are being reserved and never released");
        self.watermark.set(self.page_above(top).min(self.limit()));
        if top >= self.limit() {
            super::mutator().ask_for_event();
        }
    }

    fn page_above(&self, word: *mut u64) -> *mut u64 {
        word.map_addr(|address| (address | (self.page_size.get() as usize - 1)) + 1)
    }

    pub fn is_full(&self) -> bool {
        self.top.get() >= self.limit()
    }

    /// Takes `count` words of the lent stack, if it has that many. Restoring `lent_top` gives them back.
    #[inline(always)]
    pub fn lend(&self, count: usize) -> Option<*mut u64> {
        let first = self.lent_top.get();
        if count > (self.bottom.get().addr() - first.addr()) / size_of::<u64>() {
            return None;
        }
        self.lent_top.set(first.wrapping_add(count));
        Some(first)
    }

    /// The words in use, which are the roots of a collection.
    ///
    /// # Safety
    /// Nothing writes to the stacks while the slices are used.
    pub unsafe fn roots(&self) -> [&[u64]; 2] {
        // SAFETY: each top lies in the range, at or above its bottom.
        [(self.lent_bottom.get(), self.lent_top.get()), (self.bottom.get(), self.top.get())].map(
            |(bottom, top)| unsafe { std::slice::from_raw_parts(bottom, top.offset_from_unsigned(bottom)) },
        )
    }

    /// Zeroes every word that is not among the [roots](SlotStack::roots), before a collection frees anything. There may be
    /// very many stacks that are not running, so those are spared the system call that sees to a VM's mistakes.
    pub fn zero_unused(&self, is_running: bool) {
        let (top, end) = (self.top.get(), self.end.get());
        let next_page = self.page_above(top);
        let touched = self.watermark.replace(next_page.min(self.limit())).max(next_page);
        // SAFETY: all these words lie in the range, above their tops.
        let is_zeroed = unsafe {
            let zero = |start: *mut u64, end: *mut u64| start.write_bytes(0, end.offset_from_unsigned(start));
            zero(self.lent_top.get(), self.bottom.get());
            if touched.addr() - top.addr() > MOST_ZEROED_BYTES {
                zero(top, next_page);
                memory::renew(next_page.addr()..end)
            } else {
                zero(top, touched);
                // Only a mistake writes above the watermark, but this also frees the pages of a past recursion.
                !is_running || memory::discard(touched.addr()..end)
            }
        };
        if !is_zeroed {
            // SAFETY: as above. The system refuses when the process has locked its memory.
            unsafe { next_page.cast::<u8>().write_bytes(0, end - next_page.addr()) };
        }
    }

    /// Gives back every word, and zeroes it.
    pub(super) fn zero_all(&self) {
        self.top.set(self.bottom.get());
        self.lent_top.set(self.lent_bottom.get());
        self.zero_unused(false);
    }

    /// Where a debug build keeps the stamp of a word, if that is in the range.
    fn place_of_stamp(&self, word: *const u64) -> Option<*mut Stamp> {
        let (words, stamps) = (self.addresses(), self.end.get() as *mut Stamp);
        words
            .contains(&word.addr())
            .then(|| stamps.wrapping_add((word.addr() - words.start) / size_of::<u64>()))
    }

    /// Gives a new stamp to words that are being handed out.
    #[inline(always)]
    pub fn restamp(&self, first: *const u64, count: usize) -> Stamp {
        if cfg!(debug_assertions) { self.give_stamp(first, count) } else { Stamp::NONE }
    }

    #[inline(never)]
    fn give_stamp(&self, first: *const u64, count: usize) -> Stamp {
        self.latest_stamp.update(|latest| Stamp(latest.0.map(|number| number.wrapping_add(1))));
        let place = self.place_of_stamp(first).expect("the words have been taken");
        // SAFETY: each word that can be taken has a stamp.
        unsafe { std::slice::from_raw_parts_mut(place, count) }.fill(self.latest_stamp.get());
        self.latest_stamp.get()
    }

    /// The present stamp of a word.
    #[inline(always)]
    pub fn stamp(&self, word: *const u64) -> Stamp {
        if cfg!(debug_assertions) { self.find_stamp(word) } else { Stamp::NONE }
    }

    #[inline(never)]
    fn find_stamp(&self, word: *const u64) -> Stamp {
        // SAFETY: the place is among the stamps, where zero is a stamp too.
        self.place_of_stamp(word).map_or(Stamp::NONE, |place| unsafe { place.read() })
    }

    /// Whether the words that were handed out with this stamp have not been given back.
    pub fn is_current(&self, first: *const u64, count: usize, stamp: Stamp) -> bool {
        let top = if first < self.bottom.get() { self.lent_top.get() } else { self.top.get() };
        count == 0
            || self.place_of_stamp(first).is_none()
            || first.wrapping_add(count) <= top && self.stamp(first) == stamp
    }
}
