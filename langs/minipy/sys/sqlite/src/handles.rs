//! The statements and blobs that a database owns.

use libsqlite3_sys as ffi;

/// Names a statement or a blob. It goes stale when that is released or its database is closed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Handle(pub u64);

#[derive(Clone, Copy)]
pub(crate) enum Held {
    Nothing,
    /// It is null for SQL that has only comments.
    Statement(*mut ffi::sqlite3_stmt),
    Blob(*mut ffi::sqlite3_blob),
}

pub(crate) struct Slot {
    generation: u32,
    pub held: Held,
    /// A call is working on it, which a callback must not do too.
    pub is_lent: bool,
}

#[derive(Default)]
pub(crate) struct Handles {
    slots: Vec<Slot>,
    free: Vec<u32>,
}

impl Handles {
    pub fn add(&mut self, held: Held) -> Handle {
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot { generation: 1, held, is_lent: false });
            self.slots.len() as u32 - 1
        });
        let slot = &mut self.slots[index as usize];
        slot.held = held;
        Handle(u64::from(slot.generation) << 32 | u64::from(index))
    }

    #[inline]
    pub fn get(&mut self, Handle(bits): Handle) -> Option<&mut Slot> {
        self.slots.get_mut(bits as u32 as usize).filter(|slot| u64::from(slot.generation) == bits >> 32)
    }

    pub fn remove(&mut self, Handle(bits): Handle) -> Held {
        let slot = &mut self.slots[bits as u32 as usize];
        // It stays below 2^31, so that a handle is also a positive `i64`.
        slot.generation = slot.generation % i32::MAX as u32 + 1;
        let held = std::mem::replace(&mut slot.held, Held::Nothing);
        if !matches!(held, Held::Nothing) {
            self.free.push(bits as u32);
        }
        held
    }

    pub fn remove_all(&mut self) -> Vec<Held> {
        (0..self.slots.len() as u64).map(|index| self.remove(Handle(index))).collect()
    }
}

impl Held {
    /// # Safety
    /// It has been removed, and no other thread is within its database.
    pub unsafe fn release(self) -> i32 {
        // SAFETY: the caller promises it.
        unsafe {
            match self {
                Held::Nothing => ffi::SQLITE_OK,
                Held::Statement(statement) => {
                    // Its result only repeats that of the last step.
                    ffi::sqlite3_finalize(statement);
                    ffi::SQLITE_OK
                }
                // Its result is that of the commit, unless it repeats that of a read or a write.
                Held::Blob(blob) => match ffi::sqlite3_blob_close(blob) {
                    ffi::SQLITE_READONLY | ffi::SQLITE_ERROR | ffi::SQLITE_ABORT => ffi::SQLITE_OK,
                    code => code,
                },
            }
        }
    }
}
