//! Calls that make lists of values: `Args::spread`, whose closure is inlined, and the native ones that it and `Frozen::gather`
//! stand in for.

use super::Twin;
use crate::location::current;
use crate::names::{hidden, support};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Expr, ExprCall, Path, parse_quote_spanned};

impl Twin {
    /// The twin of a call of the function at `path`, or its refusal, if it is one of those.
    pub(super) fn list_call(&mut self, path: &Path, call: &ExprCall, at: usize) -> Option<TokenStream> {
        let mut names = path.segments.iter().rev().map(|segment| segment.ident.to_string());
        let (name, owner) = (names.next()?, names.next()?);
        let takes_closure = call.args.len() == 2 && self.arity(&call.args[1], 1).is_some();
        let advice = match (owner.as_str(), name.as_str()) {
            ("Args", "spread") if takes_closure => {
                return Some(self.spread(&call.args[0], &call.args[1], at));
            }
            ("Args", "with") if takes_closure => {
                "`Args::with` cannot be traced; write `Args::spread([a, b], |args| ..)`, which also takes a `Frozen`, \
                 or a pair of lists such as `([first], rest)`"
            }
            ("Frozen", "from_slice") => {
                "`Frozen::from_slice` cannot be traced; for values write `Frozen::gather([a, b])`, which also takes `Args`, \
                 or a pair of lists such as `([first], rest)`; for other items call an #[opaque] function"
            }
            _ => return None,
        };
        Some(self.reject(path, advice))
    }

    fn spread(&mut self, values: &Expr, closure: &Expr, at: usize) -> TokenStream {
        let (slots, arguments, result) = (hidden("__slots"), hidden("__arguments"), hidden("__spread"));
        let body = match self.applied(closure, &[arguments.to_token_stream()]) {
            Ok(body) => body,
            Err(error) => return self.reject(closure, &error.to_string()),
        };
        let support = support();
        let whole: Expr = parse_quote_spanned!(current()=> match #support::begin_spread(#values) {
            (#slots, #arguments) => {
                let #result = #body;
                #support::end_spread(#slots);
                #result
            }
        });
        self.expression(&whole, at)
    }
}
