//! The attributes and derives of Tracewright. Use them through the `tracewright` crate.

mod brackets;
mod derive;
mod hiding;
mod hints;
mod location;
mod names;
mod object;
mod overload;
mod primitives;
mod sugar;
mod twin;

use brackets::Brackets;
use hints::Hint;
use proc_macro::TokenStream;
use syn::parse::Parse;
use syn::visit_mut::VisitMut;
use syn::{Error, parse_macro_input};

fn hint(name: &str, arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(item, Brackets::visit_item_mut, |item| {
        Ok(hints::expand(&Hint::parse(name, arguments.into())?, item))
    })
}

fn expand<T: Parse>(
    input: TokenStream,
    visit: fn(&mut Brackets, &mut T),
    generate: impl FnOnce(T) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let expansion = brackets::parse(T::parse, input.into()).and_then(|mut parsed| {
        visit(&mut Brackets, &mut parsed);
        generate(parsed)
    });
    expansion.unwrap_or_else(Error::into_compile_error).into()
}

/// Marks a function, an impl block or a trait as code that traces inline.
///
/// The body must keep to the traced subset of Rust, and call only functions that have a hint. In a block or
/// trait, a method may be marked `#[elidable]`, `#[opaque]`, or `#[native]` if traced code never calls it.
/// `#[traced(unroll)]` allows loops, which a trace unrolls. A method that takes `&mut self` becomes
/// `#[inline(always)]`, unless it has an `inline` or `cold` attribute.
///
/// ```
/// # use tracewright::*;
/// #[traced(unroll)]
/// fn sum(arguments: Args) -> Option<i64> {
///     let mut total = 0i64;
///     for index in 0..arguments.len() {
///         total = total.checked_add(arguments.get(index).as_int()?)?;
///     }
///     Some(total)
/// }
/// ```
#[proc_macro_attribute]
pub fn traced(arguments: TokenStream, item: TokenStream) -> TokenStream {
    hint("traced", arguments, item)
}

/// Promises that a function's result depends on its arguments alone. It may hold any Rust.
///
/// A trace folds a call whose arguments are constants, and shares or drops any other.
///
/// ```
/// # use tracewright::*;
/// #[elidable]
/// fn position(names: Gc<Frozen<Gc<Str>>>, name: Gc<Str>) -> Option<usize> {
///     names.iter().position(|each| each == name)
/// }
/// ```
#[proc_macro_attribute]
pub fn elidable(arguments: TokenStream, item: TokenStream) -> TokenStream {
    hint("elidable", arguments, item)
}

/// Marks a function that traces call without looking inside. It may hold any Rust.
///
/// `#[opaque(writes(Point::x, Array<Value>))]` promises that it runs no guest code, sets no `Quasi`, and
/// writes only those fields and items, besides objects of its own making. Traces keep all else in registers.
///
/// ```
/// # use tracewright::*;
/// #[opaque(writes())]
/// fn to_text(number: i64) -> Gc<Str> {
///     Str::new(number.to_string().as_bytes())
/// }
/// ```
#[proc_macro_attribute]
pub fn opaque(arguments: TokenStream, item: TokenStream) -> TokenStream {
    hint("opaque", arguments, item)
}

/// Makes a `TracedFn` of a closure that captures nothing: `traced_fn!(|a, b| add(a, b))`.
#[proc_macro]
pub fn traced_fn(closure: TokenStream) -> TokenStream {
    expand(closure, Brackets::visit_expr_closure_mut, hints::traced_fn)
}

/// Lets traced code and the heap hold a `Copy` struct or enum. `#[green]` marks a frame's position.
#[proc_macro_derive(Traced, attributes(green))]
pub fn derive_traced(item: TokenStream) -> TokenStream {
    derive::expand(&parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

/// Lets a struct with named fields live in the heap. `#[object(family = N)]` sets what `Value::family` gives.
#[proc_macro_derive(Object, attributes(object))]
pub fn derive_object(item: TokenStream) -> TokenStream {
    object::derive(&parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

/// Allocates an object: `new!(Point { x: 1, y })`. A `Mut`, `Quasi` or `Native` field is given its plain value.
#[proc_macro]
pub fn new(literal: TokenStream) -> TokenStream {
    expand(literal, Brackets::visit_expr_struct_mut, |literal| object::new(&literal))
}

/// The path of a free function's twin, as it is.
#[doc(hidden)]
#[proc_macro]
pub fn the_callee_needs_traced_elidable_or_opaque(path: TokenStream) -> TokenStream {
    claimed(path)
}

/// A variant or a struct, as it is.
#[doc(hidden)]
#[proc_macro]
pub fn name_functions_in_lower_case_and_constants_in_upper_case(variant: TokenStream) -> TokenStream {
    claimed(variant)
}

/// Rust gives no way to word the error for a path that leads to the wrong thing, but it names the macro that the path came
/// from.
fn claimed(path: TokenStream) -> TokenStream {
    let claim = |mut token: proc_macro::TokenTree| {
        if matches!(&token, proc_macro::TokenTree::Ident(name) if name.to_string() != "$crate") {
            token.set_span(proc_macro::Span::call_site().located_at(token.span()));
        }
        token
    };
    path.into_iter().map(claim).collect()
}

/// Marks a function of the framework to which `#[twins]` gives a twin, so that its calls are checked for hiding.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn has_twin(_: TokenStream, function: TokenStream) -> TokenStream {
    TokenStream::from(hiding::mark()).into_iter().chain(function).collect()
}

#[doc(hidden)]
#[proc_macro_attribute]
pub fn twins(extension: TokenStream, item: TokenStream) -> TokenStream {
    let (extension, item) = (parse_macro_input!(extension), parse_macro_input!(item));
    primitives::expand(extension, &item).unwrap_or_else(Error::into_compile_error).into()
}
