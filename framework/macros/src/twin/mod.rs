//! Turns a function's body into its twin: the same expressions with the same types, which also record a trace.
//!
//! Each value in a twin has a *shadow*, which says what stands for it in the trace: a constant, an operation, or an
//! aggregate of shadows. A local's shadow is another local beside it. The shadows of intermediate values are in an
//! array, `temps`. An expression that is translated "at `n`" leaves its shadow in `temps[n]`, and may overwrite the
//! later entries.
//!
//! So for `f(a, b)` at 0, `a` is translated at 1 and `b` at 2. The twin of `f` is then given `temps[0..]` as its
//! *row*: it reads its arguments' shadows from entries 1 and 2, and leaves its result's in entry 0.

mod call;
mod callee;
mod closure;
mod combinator;
mod control;
mod expression;
mod iterator;
mod lists;
mod pattern;
mod text;

pub use expression::{assigns, without_brackets};

use crate::location::{self, quote};
use crate::names::{hidden, shadow_of, support};
use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;

use syn::visit::Visit;
use syn::{Attribute, Block, Error, Item, Pat};

#[derive(Clone, Copy, PartialEq)]
enum Binding {
    Fixed,
    Mutable,
    /// A `&mut` parameter, whose shadow is the caller's.
    Borrowed,
    /// A closure with this many parameters. It has a twin in place of a shadow.
    Closure(usize),
}

/// A parameter of the function being translated.
pub enum Parameter<'a> {
    Receiver { token: Ident, borrowed: bool, mutable: bool },
    Typed { pattern: &'a Pat, borrowed: bool },
}

/// A closure's parameter.
fn parameter(input: &Pat) -> Parameter<'_> {
    let borrowed = matches!(input, Pat::Type(typed) if crate::hints::is_borrowed(&typed.ty));
    Parameter::Typed { pattern: split_type(input).0, borrowed }
}

/// The pattern and the type of a closure's parameter.
pub fn split_type(input: &Pat) -> (&Pat, TokenStream) {
    match input {
        Pat::Type(typed) => (&typed.pat, typed.ty.to_token_stream()),
        untyped => (untyped, quote!(_)),
    }
}

/// Whether a twin makes sure that its function calls what it does itself. See [`crate::hiding`].
#[derive(Clone, Copy, PartialEq)]
pub enum Calls {
    Checked,
    /// For the framework's primitives, whose callees may have no native form.
    Unchecked,
}

pub struct Twin {
    locals: Vec<(Ident, Binding)>,
    /// Where `break` leaves its shadow, for each loop around the current expression.
    loops: Vec<usize>,
    temps: usize,
    unroll: bool,
    calls: Calls,
    /// Whether the body, or a function round it, may declare or import anything.
    has_items: bool,
    error: Option<Error>,
}

/// The names of a twin's two extra parameters: its result's and arguments' shadows, and the recorder.
pub fn extra_parameters() -> (Ident, Ident) {
    (hidden("__shadows"), hidden("__recorder"))
}

fn recorder() -> Ident {
    extra_parameters().1
}

/// The recorder as a call's last argument, having been told the current line of Rust. It is told last because calls
/// among the other arguments set their own lines.
fn recorder_here() -> TokenStream {
    let recorder = recorder();
    match location::file_and_line() {
        Some(line) => quote!({ #recorder.rust_line = #line; &mut *#recorder }),
        None => quote!(#recorder),
    }
}

/// The body of the twin of a function.
pub fn translate(
    parameters: &[Parameter],
    body: &Block,
    unroll: bool,
    calls: Calls,
) -> syn::Result<TokenStream> {
    let mut twin = Twin {
        locals: Vec::new(),
        loops: Vec::new(),
        temps: 0,
        unroll,
        calls,
        has_items: callee::may_be_nested(),
        error: None,
    };
    twin.visit_block(body);
    let body = twin.function(parameters, body);
    twin.error.map_or(Ok(body), Err)
}

/// Refuses `#[cfg]` within a body. An attribute macro sees code before `cfg` is applied, and the twin drops
/// attributes, so it would run what the function leaves out.
impl Visit<'_> for Twin {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        if attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr") {
            self.reject(attribute, "`#[cfg]` cannot be traced inside a function; write `if cfg!(...)`, or put it on the whole function");
        }
    }

    fn visit_item(&mut self, _: &Item) {
        self.has_items = true;
    }
}

impl Twin {
    fn function(&mut self, parameters: &[Parameter], body: &Block) -> TokenStream {
        let support = support();
        let incoming: Vec<Ident> =
            (0..parameters.len()).map(|index| hidden(&format!("__incoming{index}"))).collect();
        let prologue: TokenStream = parameters
            .iter()
            .zip(&incoming)
            .map(|(parameter, shadow)| self.parameter(parameter, shadow))
            .collect();
        let body = self.block(body, 0);
        let body = self.give_result(body, 0);
        let (shadows, result, temps) = (extra_parameters().0, hidden("__result"), hidden("__temps"));
        let (count, fallback) = (self.temps + 1, callee::fallback());
        quote!({
            use #support::methods::in_scope::*;
            #fallback
            let [#result, #(#incoming,)* ..] = #shadows else { #support::wrong_arity() };
            let mut #temps = [#support::CONST; #count];
            #prologue
            #body
        })
    }

    fn parameter(&mut self, parameter: &Parameter, incoming: &Ident) -> TokenStream {
        let (name, binding) = match *parameter {
            Parameter::Receiver { ref token, borrowed: true, .. } => (token, Binding::Borrowed),
            Parameter::Receiver { ref token, mutable: true, .. } => (token, Binding::Mutable),
            Parameter::Receiver { ref token, .. } => (token, Binding::Fixed),
            Parameter::Typed { pattern: Pat::Ident(pattern), borrowed: true } => {
                (&pattern.ident, Binding::Borrowed)
            }
            Parameter::Typed { pattern, .. } => return self.bind_parameter(pattern, incoming),
        };
        self.locals.push((name.clone(), binding));
        let shadow = shadow_of(name);
        match binding {
            Binding::Borrowed => quote!(let #shadow = #incoming;),
            _ => quote!(let mut #shadow = *#incoming;),
        }
    }

    fn temp(&mut self, at: usize) -> TokenStream {
        self.temps = self.temps.max(at);
        let temps = hidden("__temps");
        quote!(#temps[#at])
    }

    /// The last two arguments of a twin or recording helper whose shadows start at `at`.
    fn window(&mut self, at: usize) -> TokenStream {
        self.temps = self.temps.max(at);
        let (temps, recorder) = (hidden("__temps"), recorder());
        quote!(&mut #temps[#at..], #recorder)
    }

    /// The same for a call, whose operations a report attributes to this line.
    fn call_window(&mut self, at: usize) -> TokenStream {
        self.temps = self.temps.max(at);
        let (temps, recorder) = (hidden("__temps"), recorder_here());
        quote!(&mut #temps[#at..], #recorder)
    }

    /// `value`, which is the same whenever the trace runs.
    fn constant(&mut self, value: &dyn ToTokens, at: usize) -> TokenStream {
        let (support, temp) = (support(), self.temp(at));
        quote!(({ #temp = #support::CONST; #value }))
    }

    /// `value`, whose shadow at `at` becomes that of the function's result.
    fn give_result(&mut self, value: TokenStream, at: usize) -> TokenStream {
        let (support, temp, result) = (support(), self.temp(at), hidden("__result"));
        quote!(#support::give(#value, #temp, #result))
    }

    fn binding(&self, name: &Ident) -> Option<Binding> {
        self.locals.iter().rev().find(|local| local.0 == *name).map(|local| local.1)
    }

    /// The place that holds a local's shadow.
    fn shadow(&self, name: &Ident) -> TokenStream {
        let shadow = shadow_of(name);
        match self.binding(name) {
            Some(Binding::Borrowed) => quote!((*#shadow)),
            _ => quote!(#shadow),
        }
    }

    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Twin) -> T) -> T {
        let outer = self.locals.len();
        let result = inside(self);
        self.locals.truncate(outer);
        result
    }

    fn reject(&mut self, what: &dyn ToTokens, advice: &str) -> TokenStream {
        self.fail(Error::new_spanned(what, advice))
    }

    fn fail(&mut self, error: Error) -> TokenStream {
        match &mut self.error {
            Some(earlier) => earlier.combine(error),
            None => self.error = Some(error),
        }
        TokenStream::new()
    }

    /// The path of a support function.
    fn helper(name: &str) -> TokenStream {
        let name = Ident::new(name, location::current());
        quote!(::tracewright::__twin::#name)
    }
}
