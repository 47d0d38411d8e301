//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family::blocks;

use crate::{connection, cursor, dropped, module, row};

catalogue! {
    families: blocks::SQLITE;
    types_on_demand {
        CONNECTION => connection::CONNECTION,
        CURSOR => cursor::CURSOR,
        READING => dropped::READING,
        ROW => row::ROW,
    }
    modules {
        module::SQLITE,
    }
}
