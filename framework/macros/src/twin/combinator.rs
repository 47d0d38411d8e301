//! The methods of `Option` and `Result` that take a closure. In a twin, each becomes the `match` that it stands for.
//!
//! No traced method can take a closure or a function, so these names with such an argument mean nothing else.

use super::Twin;
use super::expression::without_brackets;
use crate::location::current;
use crate::names::{hidden, is_constant};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, ExprMethodCall, Pat, ReturnType, parse_quote_spanned};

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
    /// The parameters and the body of a closure that can be inlined, or of one that only calls this function.
    fn callback(&self, argument: &Expr) -> Option<(Vec<Pat>, Expr)> {
        match without_brackets(argument) {
            Expr::Closure(closure)
                if closure.capture.is_none() && !may_exit(closure.body.to_token_stream()) =>
            {
                let (body, result) = (&closure.body, hidden("__returned"));
                let body = match &closure.output {
                    ReturnType::Default => (**body).clone(),
                    ReturnType::Type(_, ty) => {
                        parse_quote_spanned!(current()=> { let #result: #ty = #body; #result })
                    }
                };
                Some((closure.inputs.iter().cloned().collect(), body))
            }
            Expr::Path(path)
                if self.is_constant(argument) && !is_constant(&path.path.segments.last()?.ident) =>
            {
                // A capitalised name may be a unit variant, which is a value and no callback. Only these three are
                // surely functions.
                let (name, item) = (&path.path.segments.last()?.ident, hidden("__item"));
                let is_function =
                    !crate::names::is_capitalised(name) || ["Some", "Ok", "Err"].iter().any(|it| name == it);
                is_function.then(|| {
                    (
                        vec![parse_quote_spanned!(current()=> #item)],
                        parse_quote_spanned!(current()=> #path(#item)),
                    )
                })
            }
            _ => None,
        }
    }

    /// What a call stands for, if it is of such a method.
    pub(super) fn combinator(&self, call: &ExprMethodCall) -> Option<Expr> {
        if call.turbofish.is_some() {
            return None;
        }
        let (parameters, body) = self.callback(call.args.last()?)?;
        let (receiver, first, whole, it) = (&call.receiver, &call.args[0], hidden("__whole"), hidden("__it"));
        let (other, argument) = (
            hidden("__other"),
            if call.method == "filter" { quote::quote!(&#it) } else { quote::quote!(#it) },
        );
        let body: Expr = parse_quote_spanned!(current()=> { #(let #parameters = #argument;)* #body });
        macro_rules! choose {
            ($($tokens:tt)*) => { parse_quote_spanned!(current()=> match $($tokens)*) };
        }
        Some(match (call.method.to_string().as_str(), call.args.len(), parameters.len()) {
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
