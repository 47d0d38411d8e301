//! The methods of `Option` and `Result` that take a closure. In a twin, each becomes the `match` that it stands for.
//!
//! No traced method can take a closure or a function, so these names with such an argument mean nothing else.

use super::callee::twin_path;
use super::expression::without_brackets;
use super::{Calls, Twin};
use crate::hiding;
use crate::location::{current, quote};
use crate::names::{hidden, is_capitalised};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Error, Expr, ExprMethodCall, ReturnType, parse_quote_spanned};

/// Whether these tokens would leave the closure natively, but the whole function once it is inlined.
fn may_exit(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => may_exit(group.stream()),
        TokenTree::Punct(mark) => mark.as_char() == '?',
        TokenTree::Ident(word) => word == "return",
        TokenTree::Literal(_) => false,
    })
}

impl Twin {
    /// The name of the function that an argument names. A capitalised name may be a unit variant, which is a value.
    fn function_named<'a>(&self, argument: &'a Expr) -> Option<&'a Ident> {
        let Expr::Path(path) = without_brackets(argument) else { return None };
        let name = &path.path.segments.last()?.ident;
        (self.is_constant(argument) && !is_capitalised(name)).then_some(name)
    }

    /// How many parameters an argument has, if it is surely a closure or a function. That of a function is a guess.
    pub(super) fn arity(&self, argument: &Expr, guess: usize) -> Option<usize> {
        match without_brackets(argument) {
            Expr::Closure(closure) => closure.capture.is_none().then_some(closure.inputs.len()),
            Expr::Path(path)
                if ["Some", "Ok", "Err"]
                    .iter()
                    .any(|it| path.path.segments.last().is_some_and(|last| last.ident == it)) =>
            {
                Some(1)
            }
            _ => self.closure_named(argument).map(|it| it.1).or(self.function_named(argument).map(|_| guess)),
        }
    }

    /// An expression that calls a closure or a function. A closure that has one way out is inlined.
    pub(super) fn applied(&self, callback: &Expr, arguments: &[TokenStream]) -> syn::Result<TokenStream> {
        match without_brackets(callback) {
            Expr::Closure(closure) if closure.capture.is_some() => Err(Error::new_spanned(
                closure.capture,
                "this closure cannot be traced with `move`; leave it out",
            )),
            Expr::Closure(closure) if !may_exit(closure.body.to_token_stream()) => {
                let (parameters, body, result) = (closure.inputs.iter(), &closure.body, hidden("__returned"));
                let body = match &closure.output {
                    ReturnType::Default => body.to_token_stream(),
                    ReturnType::Type(_, ty) => quote!({ let #result: #ty = #body; #result }),
                };
                Ok(quote!({ #(let #parameters = #arguments;)* #body }))
            }
            callback => Ok(quote!((#callback)(#(#arguments),*))),
        }
    }

    /// `unwrap_or_else` or `or_else` with a function, which takes the error of a `Result` and nothing for an `Option`.
    /// The macro cannot tell the two apart, so a helper calls the function's twin.
    pub(super) fn recovery(&mut self, call: &ExprMethodCall, at: usize) -> Option<TokenStream> {
        let helper = ["unwrap_or_else", "or_else"].into_iter().find(|it| call.method == it)?;
        let function = call.args.first().filter(|_| call.args.len() == 1)?;
        let (name, Expr::Path(path)) = (self.function_named(function)?, without_brackets(function)) else {
            return None;
        };
        let (helper, receiver) = (Twin::helper(helper), self.expression(&call.receiver, at));
        let (function, window) = (twin_path(path.clone(), self.has_items), self.call_window(at));
        let twin = quote!(#helper(#receiver, #function, #window));
        Some(if self.calls == Calls::Checked { hiding::checked_callback(call, name, &twin) } else { twin })
    }

    /// What a call stands for, if it is of such a method.
    pub(super) fn combinator(&self, call: &ExprMethodCall) -> Option<Expr> {
        if call.turbofish.is_some() {
            return None;
        }
        let callback = call.args.last()?;
        let arity =
            self.arity(callback, usize::from(call.method != "then" && call.method != "ok_or_else"))?;
        let (receiver, first, whole, it) = (&call.receiver, &call.args[0], hidden("__whole"), hidden("__it"));
        let (other, argument) =
            (hidden("__other"), if call.method == "filter" { quote!(&#it) } else { quote!(#it) });
        let body = self.applied(callback, &[argument][..arity.min(1)]).ok()?;
        macro_rules! choose {
            ($($tokens:tt)*) => { parse_quote_spanned!(current()=> match $($tokens)*) };
        }
        Some(match (call.method.to_string().as_str(), call.args.len(), arity) {
            ("then", 1, 0) => choose!((#receiver) { true => Some(#body), false => None }),
            ("ok_or_else", 1, 0) => choose!((#receiver) { Some(#it) => Ok(#it), None => Err(#body) }),
            ("unwrap_or_else", 1, 0) => choose!((#receiver) { Some(#it) => #it, None => #body }),
            ("or_else", 1, 0) => choose!((#receiver) { Some(#it) => Some(#it), None => #body }),
            ("filter", 1, 1) => choose!((#receiver) { Some(#it) if #body => Some(#it), _ => None }),
            ("is_some_and", 1, 1) => choose!((#receiver) { Some(#it) => #body, None => false }),
            ("is_none_or", 1, 1) => choose!((#receiver) { Some(#it) => #body, None => true }),
            ("is_ok_and", 1, 1) => choose!((#receiver) { Ok(#it) => #body, Err(_) => false }),
            ("map_err", 1, 1) => choose!((#receiver) { Ok(#it) => Ok(#it), Err(#it) => Err(#body) }),
            ("unwrap_or_else", 1, 1) => choose!((#receiver) { Ok(#it) => #it, Err(#it) => #body }),
            ("or_else", 1, 1) => choose!((#receiver) { Ok(#it) => Ok(#it), Err(#it) => #body }),
            // The macro cannot tell an `Option` from a `Result`, so these ask methods that the twins of both have.
            ("map", 1, 1) => choose!((#receiver) {
                #whole => match #whole.__success() { Some(#it) => #whole.__succeed(#body), None => #whole.__fail() }
            }),
            ("and_then", 1, 1) => choose!((#receiver) {
                #whole => match #whole.__success() { Some(#it) => #body, None => #whole.__fail() }
            }),
            ("map_or", 2, 1) => choose!((#receiver, #first) {
                (#whole, #other) => match #whole.__success() { Some(#it) => #body, None => #other }
            }),
            _ => return None,
        })
    }
}
