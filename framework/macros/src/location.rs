//! Places generated tokens at the author's code, so that rustc's errors about them point there.
//!
//! Only a token's position changes. Its hygiene stays that of the macro, which `quote_spanned!` would lose.

use proc_macro2::Span;
use std::cell::Cell;
use std::path::{Component, Path, PathBuf};
use syn::Expr;
use syn::spanned::Spanned;

thread_local! {
    static CURRENT: Cell<Option<Span>> = const { Cell::new(None) };
}

/// `quote::quote!` at the current location.
macro_rules! quote {
    ($($tokens:tt)*) => { ::quote::quote_spanned!($crate::location::current()=> $($tokens)*) };
}

pub(crate) use quote;

pub fn current() -> Span {
    CURRENT.get().unwrap_or_else(Span::call_site)
}

/// Runs `generate` with `span` as the current location.
pub fn at<T>(span: Span, generate: impl FnOnce() -> T) -> T {
    let outer = CURRENT.replace(Some(Span::call_site().located_at(span)));
    let result = generate();
    CURRENT.set(outer);
    result
}

/// The current location as `file:line`, unless it is in the framework: a report names the VM's own lines.
pub fn file_and_line() -> Option<String> {
    let is_framework = std::env::var_os("CARGO_CRATE_NAME").is_some_and(|name| name == "tracewright");
    if is_framework {
        return None;
    }
    let span = CURRENT.get()?.unwrap();
    // `#[path]` leaves `..` in the name.
    let mut file = PathBuf::new();
    for part in Path::new(&span.file()).components() {
        if part != Component::ParentDir || file.file_name().is_none() || !file.pop() {
            file.push(part);
        }
    }
    Some(format!("{}:{}", file.display(), span.line()))
}

/// The token that stands for an expression. Stable Rust cannot join spans, so it has to be one.
pub fn of(expression: &Expr) -> Span {
    let last = |path: &syn::Path| path.segments.last().map_or_else(current, |last| last.ident.span());
    match expression {
        Expr::Array(array) => array.bracket_token.span.join(),
        Expr::Assign(assign) => assign.eq_token.span,
        Expr::Binary(binary) => binary.op.span(),
        Expr::Call(call) => of(&call.func),
        Expr::Cast(cast) => cast.as_token.span,
        Expr::Field(field) => field.member.span(),
        Expr::ForLoop(repeat) => repeat.for_token.span,
        Expr::Group(inner) => of(&inner.expr),
        Expr::If(branch) => branch.if_token.span,
        Expr::Index(access) => access.bracket_token.span.join(),
        Expr::Lit(literal) => literal.lit.span(),
        Expr::Macro(invocation) => last(&invocation.mac.path),
        Expr::Match(choice) => choice.match_token.span,
        Expr::MethodCall(call) => call.method.span(),
        Expr::Paren(inner) => of(&inner.expr),
        Expr::Path(path) => last(&path.path),
        Expr::Reference(reference) => reference.and_token.span,
        Expr::Return(jump) => jump.return_token.span,
        Expr::Struct(literal) => last(&literal.path),
        Expr::Try(attempt) => attempt.question_token.span,
        Expr::Tuple(tuple) => tuple.paren_token.span.join(),
        Expr::Unary(unary) => unary.op.span(),
        _ => current(),
    }
}
