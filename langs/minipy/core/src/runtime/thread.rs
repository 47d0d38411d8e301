//! What belongs to one thread of execution, and not to the whole VM.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use tracewright::{Gc, Mut, Native, Object, new};

use crate::containers::trie::Trie;
use crate::objects::context::Context;

#[derive(Object)]
pub(crate) struct Thread {
    /// Where context variables have their values.
    pub context: Mut<Gc<Context>>,
    /// The identities of the containers whose `repr` is in progress. Their callers keep them alive.
    pub printing: Native<RefCell<BTreeSet<u64>>>,
    /// The names of the modules whose code is running, outermost first.
    pub loading: Native<RefCell<Vec<String>>>,
    /// Where a big integer is computed before it is copied to the heap, as its length is known only afterwards.
    pub limbs: Native<Cell<Vec<u64>>>,
}

impl Thread {
    pub fn new() -> Gc<Thread> {
        new!(Thread {
            context: Context::new(Trie::new()),
            printing: RefCell::default(),
            loading: RefCell::default(),
            limbs: Cell::default()
        })
    }
}
