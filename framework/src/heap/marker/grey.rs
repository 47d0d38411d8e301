//! The marking of a major collection that goes in steps. `major.rs` says why it is sound.

use super::Marker;
use super::visit::{Pass, Slice};
use crate::heap::age::{self, ALL_TIME, Epoch};
use crate::heap::block::Block;
use crate::heap::caches::{Retained, Treatment};
use crate::heap::header::{self, TypeInfo, flag};
use crate::heap::native_stack::prefetch;

/// How many grey objects are scanned together, so that their cache misses overlap.
const BATCH: usize = 16;

/// What has been made black, but has still to be scanned for white objects.
pub(super) struct Grey {
    /// All were old before the epoch `start` ended.
    objects: Vec<usize>,
    start: Epoch,
    slices: Vec<Slice>,
    /// As [`Marker::deferred`], which a minor collection would take for its own.
    deferred: Vec<*const Retained>,
}

impl Grey {
    /// Drops what a minor collection with this horizon is about to free.
    pub fn forget_dead(&mut self, horizon: Epoch, is_marked: impl Fn(usize) -> bool) {
        if horizon == age::now() {
            return;
        }
        if horizon <= self.start {
            self.objects.retain(|&object| is_marked(object));
        }
        self.slices.retain(|slice| is_marked(slice.object));
        // SAFETY: they are fields of objects that are still intact.
        self.deferred.retain(|&retained| is_marked(unsafe { &*retained }.owner()));
    }
}

impl Marker {
    /// Makes every old object white. The next minor collection must report every root.
    pub(in crate::heap) fn begin_steps(&mut self) {
        self.begin_major();
        self.grey =
            Some(Grey { objects: Vec::new(), start: age::now(), slices: Vec::new(), deferred: Vec::new() });
    }

    /// Makes a white object grey.
    ///
    /// # Safety
    /// `object` is an old object.
    #[inline(never)]
    pub(super) unsafe fn shade(&mut self, object: usize) {
        // SAFETY: the caller passes an object, which is in a block unless it is large.
        unsafe {
            let flags = header::flags(object);
            header::set_flags(object, flags & !flag::COLOUR | self.colours.black);
            if flags & flag::LARGE == 0 {
                Block::containing(object).mark(object, self.reach);
            }
        }
        self.grey.as_mut().expect("objects are white only during steps").objects.push(object);
    }

    /// For a slice in which a minor collection has looked for young objects only.
    pub(super) fn scan_again_later(&mut self, slice: Slice) {
        if self.is_black(slice.object)
            && let Some(grey) = &mut self.grey
        {
            grey.slices.push(slice);
        }
    }

    /// Scans a little of what is grey, if anything is, and gives the work that it took.
    pub(super) fn scan_grey(&mut self) -> Option<isize> {
        let grey = self.grey.as_mut()?;
        if grey.objects.is_empty() {
            self.slices.push(grey.slices.pop()?);
            return Some(0);
        }
        let (mut batch, count) = ([0; BATCH], grey.objects.len().min(BATCH));
        batch
            .iter_mut()
            .zip(grey.objects.drain(grey.objects.len() - count..))
            .for_each(|(place, it)| *place = it);
        batch[..count].iter().for_each(|&object| prefetch(object));
        // SAFETY: objects leave the list before they are freed.
        Some(
            batch[..count].iter().map(|&object| 1 + unsafe { self.scan(object, TypeInfo::of(object)) }).sum(),
        )
    }

    /// Marks old objects until none is grey or `work` has run out, and gives what is left of that. Its unit is the
    /// visit of one pointer.
    pub(in crate::heap) fn mark_some(&mut self, work: usize) -> usize {
        self.treatment = Treatment::Release;
        let left = self.drain_with(Pass::Step, isize::try_from(work).unwrap_or(isize::MAX));
        self.treatment = Treatment::Follow;
        // The stack may hold young objects, which could be freed before the next step.
        for index in 0..self.stack.len() {
            let object = self.stack[index];
            // SAFETY: only objects are stacked.
            unsafe {
                if header::colour(object) == self.colours.white {
                    self.shade(object);
                }
            }
        }
        self.stack.clear();
        if let Some(grey) = &mut self.grey {
            grey.slices.append(&mut self.slices);
            grey.deferred.append(&mut self.deferred);
        }
        left.max(0) as usize
    }

    /// Once nothing is grey and nothing is young: goes on as a major collection that was made at once would.
    pub(in crate::heap) fn end_steps(&mut self) {
        self.deferred = self.grey.take().map(|grey| grey.deferred).unwrap_or_default();
        (self.horizon, self.treatment) = (ALL_TIME, Treatment::Release);
    }
}
