//! Makes sure that each call in traced code means the same function natively as it does in the twin.
//!
//! A twin calls `x.f__needs_traced_elidable_or_opaque(..)` where its function calls `x.f(..)`, and rustc looks the
//! two names up separately. An `f` without a hint has no twin, so if Rust prefers it, the twin's lookup goes on to
//! the twin of some other `f`. We say that the first `f` *hides* the second. If the native lookup ends at a function
//! with a hint, the two agree, since a twin has its function's receiver, visibility and scope.
//!
//! A macro sees no types, and no type says which method a call resolves to. A lint does, though:
//!
//! 1. Each function with a hint gets a *mark*, `#[deprecated(since = "TBD")]`. All that this does is to raise the
//!    lint `deprecated_in_future` at its calls, and that lint is off by default.
//! 2. Beside each call, the twin repeats the native call in unreachable code, under `#[expect]` of that lint.
//! 3. If the native call resolves to a function without the mark, the expectation fails, and our reason is the error.
//!
//! Where the native function cannot be marked, as those of the standard library cannot, its twin is marked in its
//! place. The expectation covers both calls, so such a call passes unchecked.

use crate::location::{self, quote};
use crate::names::hidden;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::Parser;
use syn::visit::Visit;
use syn::{Attribute, Block, Expr, ExprCall, ExprMethodCall, Item, Macro};

/// The mark. Documentation and editors do not get it, since they would show the function as deprecated.
pub fn mark() -> TokenStream {
    let is_editor = |program: std::path::PathBuf| program.to_string_lossy().contains("rust-analyzer");
    if std::env::current_exe().is_ok_and(is_editor) {
        return TokenStream::new();
    }
    quote!(#[cfg_attr(not(doc), deprecated(since = "TBD", note = "this only marks a function that has a hint"))])
}

/// Marks a function that has a hint. If its calls may not raise the lint, gives the mark for its twin to wear.
pub fn mark_function(attributes: &mut Vec<Attribute>, name: &Ident, body: Option<&Block>) -> TokenStream {
    // An item can be deprecated only once.
    if attributes.iter().any(is_deprecation) {
        return mark();
    }
    attributes.extend(Attribute::parse_outer.parse2(mark()).expect("the mark is an attribute"));
    let mut search = InnerUse { name, found: false };
    if let Some(body) = body {
        search.visit_block(body);
    }
    if search.found { mark() } else { TokenStream::new() }
}

fn is_deprecation(attribute: &Attribute) -> bool {
    attribute.path().is_ident("deprecated")
        || attribute.path().is_ident("cfg_attr") && mentions(attribute.to_token_stream(), "deprecated")
}

pub fn mentions(tokens: TokenStream, name: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), name),
        TokenTree::Ident(word) => word == name,
        _ => false,
    })
}

/// Looks for a function's name in those parts of its own body that may hold a twin: nested items, and macros that
/// may lead to `traced_fn!`. rustc raises no lint for a use of a deprecated function from within that function.
struct InnerUse<'a> {
    name: &'a Ident,
    found: bool,
}

impl Visit<'_> for InnerUse<'_> {
    fn visit_item(&mut self, item: &Item) {
        self.found |= mentions(item.to_token_stream(), &self.name.to_string());
    }

    fn visit_macro(&mut self, invocation: &Macro) {
        const WITHOUT_TWINS: [&str; 8] =
            ["assert", "assert_eq", "debug_assert", "debug_assert_eq", "format", "matches", "new", "panic"];
        let tokens = || invocation.tokens.clone();
        if !WITHOUT_TWINS.iter().any(|it| invocation.path.is_ident(it)) || mentions(tokens(), "traced_fn") {
            self.found |= mentions(tokens(), &self.name.to_string());
        }
    }
}

/// Keeps the calls in what follows from meeting an expectation around them.
pub fn apart() -> TokenStream {
    quote!(#[allow(deprecated_in_future)])
}

/// An operand of a repeated call. Its own calls are checked where the twin makes them.
fn operand(expression: &Expr) -> TokenStream {
    let apart = apart();
    match expression {
        Expr::Lit(_) | Expr::Path(_) => expression.to_token_stream(),
        _ => quote!(#apart (#expression)),
    }
}

/// `twin`, which stands for `call`, with a check that `call` is of a function with a hint.
pub fn checked_function(call: &ExprCall, name: &Ident, twin: &TokenStream) -> TokenStream {
    let (function, arguments) = (&call.func, call.args.iter().map(operand));
    checked(&quote!(#function(#(#arguments),*)), twin, name, &function_advice(name))
}

/// The same for the function `name` that is the argument of a method of the standard library.
pub fn checked_callback(call: &ExprMethodCall, name: &Ident, twin: &TokenStream) -> TokenStream {
    let (receiver, method, function) = (operand(&call.receiver), &call.method, &call.args);
    checked(&quote!((#receiver,).0.#method(#function)), twin, name, &function_advice(name))
}

fn function_advice(name: &Ident) -> String {
    format!(
        "Rust calls a function `{name}` without a hint here, which hides the `{name}` that a trace would call; \
         give it a hint, rename one of the two, or write a full path such as `module::{name}` or `<Type as Trait>::{name}`"
    )
}

/// The same as [`checked_function`], for a method.
pub fn checked_method(call: &ExprMethodCall, twin: &TokenStream) -> TokenStream {
    let ExprMethodCall { receiver, method: name, turbofish, .. } = call;
    let (receiver, arguments) = (operand(receiver), call.args.iter().map(operand));
    let advice = format!(
        "Rust calls a method `{name}` without a hint here, which hides the `{name}` that a trace would call; \
         give it a hint, rename one of the two, or write `Type::{name}(..)` or `Trait::{name}(..)`"
    );
    // An attribute may stand on an element of a tuple, but not on a receiver.
    checked(&quote!((#receiver,).0.#name #turbofish(#(#arguments),*)), twin, name, &advice)
}

/// A statement that refuses a loop over `items.iter()` unless that is the framework's `iter`.
pub fn checked_iteration(call: &ExprMethodCall) -> TokenStream {
    let (items, name) = (operand(&call.receiver), &call.method);
    let advice = "Rust calls your own `iter` here, but a trace would go through the items by index; rename that method";
    // The standard library's `iter` has no mark, so for Rust's arrays another method wears it.
    let support = crate::names::support();
    let calls = quote!({ use #support::iter_marks::*; ((#items,).0.#name(), (&(#items,).0).__iter_mark()) });
    require_mark(&calls, name, advice)
}

/// A statement that does nothing, and is an error unless `call` is of a marked function.
pub fn require_mark(call: &TokenStream, name: &Ident, advice: &str) -> TokenStream {
    let expectation = expectation(name, advice);
    quote!(#[deny(unfulfilled_lint_expectations)] let () = if false { loop {} #expectation let _ = #call; };)
}

fn expectation(name: &Ident, advice: &str) -> TokenStream {
    // rustc drops this lint inside a macro's expansion, so it has to seem the author's own.
    let lint = Ident::new("deprecated_in_future", name.span());
    quote!(#[expect(#lint, reason = #advice)])
}

fn checked(native: &TokenStream, twin: &TokenStream, name: &Ident, advice: &str) -> TokenStream {
    location::at(name.span(), || {
        let (value, expectation) = (hidden("__checked"), expectation(name, advice));
        // The `match` gives both calls one type, for inference. What follows `loop {}` is checked for types but not
        // for borrows, and no code is generated for it.
        quote!((
            #expectation
            match #twin { #value => #value, _ => { loop {} #native } },
        ).0)
    })
}
