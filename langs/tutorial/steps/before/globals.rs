//! Globals in a hash table.

pub type Globals = crate::dictionary::Dictionary;
