//! From source text to a syntax tree. Nothing here touches the guest heap.

pub mod ast;
mod lexer;
mod parser;

pub use parser::parse;

/// A byte offset into a source text.
pub type Position = u32;

/// Why a source text was refused, and where.
#[derive(Debug)]
pub struct CompileError {
    pub position: Position,
    pub message: String,
}

pub type Compiled<T> = Result<T, CompileError>;

pub fn error<T>(position: Position, message: impl Into<String>) -> Compiled<T> {
    Err(CompileError { position, message: message.into() })
}

fn unsupported<T>(position: Position, feature: &str) -> Compiled<T> {
    error(position, format!("Compile-time meta-programming is not supported: {feature}."))
}

/// Drops a byte order mark and makes each CRLF or CR a LF, so that they change nothing, even in long strings.
pub fn normalise(bytes: &[u8]) -> Vec<u8> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let kept = (0..bytes.len()).filter(|&i| !bytes[i..].starts_with(b"\r\n"));
    kept.map(|i| if bytes[i] == b'\r' { b'\n' } else { bytes[i] }).collect()
}
