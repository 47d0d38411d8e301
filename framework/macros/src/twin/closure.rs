//! Closures that are named by `let` or called on the spot.
//!
//! The twin of a closure is a closure that also takes a row and the recorder. It captures the shadows of the locals
//! that it uses just as it captures the locals.

use super::{Binding, Twin, extra_parameters, parameter};
use crate::location::quote;
use crate::names::{closure_twin, hidden, support};
use proc_macro2::{Ident, TokenStream};
use syn::{Expr, ExprCall, ExprClosure, Pat, parse_quote};

impl Twin {
    /// The body of a closure's twin, whose parameters are these patterns.
    fn closure_body(&mut self, closure: &ExprClosure) -> TokenStream {
        if let Some(keyword) = &closure.asyncness {
            return self.reject(keyword, "an `async` closure cannot be traced; suspend a `Frame` instead");
        }
        let (parameters, body): (Vec<_>, _) = (closure.inputs.iter().map(parameter).collect(), &closure.body);
        let outer = (std::mem::take(&mut self.loops), std::mem::take(&mut self.temps));
        let body = self.scoped(|twin| twin.function(&parameters, &parse_quote!({ #body })));
        (self.loops, self.temps) = outer;
        body
    }

    /// `let name = closure;`
    pub(super) fn local_closure(&mut self, name: &Ident, closure: &ExprClosure) -> TokenStream {
        let (support, (shadows, recorder), twin) = (support(), extra_parameters(), closure_twin(name));
        let (capture, output, body) = (closure.capture, &closure.output, self.closure_body(closure));
        let inputs = closure.inputs.iter();
        let arguments: Vec<_> =
            (0..inputs.len()).map(|index| hidden(&format!("__argument{index}"))).collect();
        let blanks: Vec<_> = arguments.iter().map(|_| quote!(_)).collect();
        self.locals.push((name.clone(), Binding::Closure(arguments.len())));
        // The native calls that `crate::hiding` repeats need something of this name and type, but never run it.
        quote! {
            let mut #twin = #capture
                |#(#inputs,)* #shadows: &mut [#support::Shadow], #recorder: &mut #support::Recorder| #output #body;
            let #name: fn(#(#blanks),*) -> _ = |#(#blanks),*| #support::wrong_arity();
            if false {
                let (#(#arguments,)*) = loop {};
                #support::same_type(#twin(#(#arguments,)* &mut [], #recorder), #name(#(#arguments),*));
            }
        }
    }

    /// `(closure)(arguments)`. A helper makes the call, so that the arguments give the parameters their types.
    pub(super) fn call_on_the_spot(
        &mut self,
        closure: &ExprClosure,
        call: &ExprCall,
        at: usize,
    ) -> TokenStream {
        let (support, (shadows, recorder)) = (support(), extra_parameters());
        let (patterns, types): (Vec<&Pat>, Vec<_>) = closure.inputs.iter().map(super::split_type).unzip();
        let arguments = self.operands(&call.args, at + 1);
        let (capture, output, body) = (closure.capture, &closure.output, self.closure_body(closure));
        let window = self.window(at);
        quote!(#support::apply(
            (#(#arguments,)*),
            #capture |(#(#patterns,)*): (#(#types,)*), #shadows, #recorder| #output #body,
            #window
        ))
    }

    /// The name and the number of parameters of the local closure that an expression names.
    pub(super) fn closure_named<'a>(&self, expression: &'a Expr) -> Option<(&'a Ident, usize)> {
        let Expr::Path(path) = super::without_brackets(expression) else { return None };
        let name = path.path.get_ident()?;
        match self.binding(name)? {
            Binding::Closure(arity) => Some((name, arity)),
            _ => None,
        }
    }
}
