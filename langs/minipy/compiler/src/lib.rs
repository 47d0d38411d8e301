//! Compiles Python source to minipy's register bytecode.
//!
//! The stages are: `source` (decode, check nesting, parse), `scopes` (what each name means), `generate`
//! (instructions with labels), `assemble` (positions and tables) and `prune` (drop needless instructions).
//! `tree` stands in for the first when a program asks for a syntax tree, or hands one in.

mod annotations;
mod assemble;
mod bytecode;
pub mod characters;
mod code;
mod diagnose;
mod dialect;
mod display;
mod flow;
mod fold;
mod function_type;
mod generate;
mod image;
#[cfg(feature = "traced")]
mod leaps;
mod lint;
#[cfg(feature = "traced")]
mod liveness;
mod nesting;
mod prune;
mod readers;
mod scopes;
mod source;
mod surrogates;
mod tree;
mod type_comments;
mod units;
mod unparse;

use std::rc::Rc;

pub use bytecode::{
    AsyncStep, BinaryOp, CompareOp, Conversion, FOR_STATE, Instr, Reg, Shape, Special, UnaryOp,
};
pub use code::{
    Code, Constant, Handler, Local, Mode, Options, Parameters, Position, Resume, Site, SyntaxError,
    SyntaxErrorKind, is_own_name, shown_name,
};
pub use display::Subject;
pub use image::{Child, VERSION_HASH};
#[cfg(feature = "traced")]
pub use leaps::Leap;
#[cfg(feature = "traced")]
pub use liveness::Liveness;
pub use readers::Reader;
use source::Source;
pub use source::declared_encoding;
pub use tree::{Node, Tree, TreeError};
pub use units::{Unit, opcode_names};

/// Enough stack for every recursive walk of a tree that `nesting` lets through.
const STACK_BYTES: usize = 32 << 20;

/// The deepest [`Tree`] that [`compile_tree`] may be given.
pub const MAX_TREE_DEPTH: usize = 5000;

/// The memory that compiling from here would take for a stack of its own. Ask first, as a refusal is a panic.
pub fn stack_needed(is_tree: bool) -> usize {
    let bytes = if is_tree { 2 * STACK_BYTES } else { STACK_BYTES };
    if stacker::remaining_stack().is_some_and(|left| left > bytes + (1 << 20)) { 0 } else { bytes }
}

/// Compiles UTF-8 source text, with any line endings and with or without a byte order mark.
pub fn compile(source: &[u8], mode: Mode) -> Result<Rc<Code>, SyntaxError> {
    compile_with(source, Options::new(mode), &mut Vec::new())
}

/// As [`compile`]. What is worth a `SyntaxWarning` is added to `warnings`.
pub fn compile_with(
    source: &[u8],
    options: Options,
    warnings: &mut Vec<SyntaxError>,
) -> Result<Rc<Code>, SyntaxError> {
    staged(Source::decode(source)?, warnings, |source| {
        let mut tree = source.parse(options)?.into_syntax();
        if options.drops_annotations {
            annotations::drop_all(&mut tree);
        }
        translate(source, &tree, options)
    })
}

/// The syntax tree of the source text.
pub fn parse(source: &[u8], options: Options, warnings: &mut Vec<SyntaxError>) -> Result<Tree, SyntaxError> {
    staged(Source::decode(source)?, warnings, |source| {
        let parsed = source.parse(options)?;
        if options.keeps_type_comments {
            source.type_comments = type_comments::TypeComments::gather(&source.text, parsed.tokens());
        }
        Ok(tree::export(source, parsed.syntax(), options.mode))
    })
}

/// The syntax tree of the signature in a `# type:` comment.
pub fn parse_function_type(source: &[u8], warnings: &mut Vec<SyntaxError>) -> Result<Tree, SyntaxError> {
    staged(Source::decode(source)?, warnings, |source| {
        Ok(tree::export_function_type(source, &function_type::parse(source)?))
    })
}

/// The scopes of the source text, and what each does with its names.
pub fn list_scopes(
    source: &[u8],
    options: Options,
    warnings: &mut Vec<SyntaxError>,
) -> Result<Tree, SyntaxError> {
    staged(Source::decode(source)?, warnings, |source| {
        let tree = source.parse(options)?.into_syntax();
        let options = Options { string_annotations: annotations::are_strings(&tree), ..options };
        Ok(scopes::export(source, &scopes::Scopes::analyse(source, &tree, options)?))
    })
}

/// Compiles a tree that a program has made or changed.
pub fn compile_tree(
    tree: &Tree,
    options: Options,
    warnings: &mut Vec<SyntaxError>,
) -> Result<Result<Rc<Code>, SyntaxError>, TreeError> {
    stacker::maybe_grow(2 * STACK_BYTES, 2 * STACK_BYTES, || {
        let (source, tree) = tree::import(tree, options.mode)?;
        Ok(staged(source, warnings, |source| translate(source, &tree, options)))
    })
}

fn staged<T>(
    mut source: Source,
    warnings: &mut Vec<SyntaxError>,
    stages: impl FnOnce(&mut Source) -> T,
) -> T {
    let result = stacker::maybe_grow(STACK_BYTES, STACK_BYTES, || stages(&mut source));
    warnings.extend(source.into_warnings());
    result
}

fn translate(
    source: &Source,
    tree: &ruff_python_ast::Mod,
    options: Options,
) -> Result<Rc<Code>, SyntaxError> {
    let options = Options {
        string_annotations: options.string_annotations || annotations::are_strings(tree),
        ..options
    };
    generate::generate(source, &scopes::Scopes::analyse(source, tree, options)?, tree)
}
