//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family;

use crate::{
    base, binary_base, buffered, bytes_io, decoder, editor, file, module, pair, print, string_io, text,
};

catalogue! {
    families: family::blocks::IO;
    types_on_demand {
        IO_BASE => base::IO_BASE,
        RAW_IO_BASE => binary_base::RAW_IO_BASE,
        BUFFERED_IO_BASE => binary_base::BUFFERED_IO_BASE,
        TEXT_IO_BASE => base::TEXT_IO_BASE,
        FILE_IO => file::FILE_IO,
        BUFFERED_READER => buffered::BUFFERED_READER,
        BUFFERED_WRITER => buffered::BUFFERED_WRITER,
        BUFFERED_RANDOM => buffered::BUFFERED_RANDOM,
        BUFFERED_PAIR => pair::BUFFERED_PAIR,
        NEWLINE_DECODER => decoder::NEWLINE_DECODER,
        TEXT_WRAPPER => text::TEXT_WRAPPER,
        BYTES_IO => bytes_io::BYTES_IO,
        STRING_IO => string_io::STRING_IO,
    }
    builtins {
        print::FUNCTIONS,
    }
    modules {
        editor::EDITOR,
        module::IO,
    }
}
