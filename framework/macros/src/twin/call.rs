//! Calls of functions, methods, constructors and the few macros that traced code may use.

use super::callee::twin_path;
use super::expression::{LocalPlace, without_brackets};
use super::{Binding, Calls, Twin, iterator, recorder, recorder_here, text};
use crate::brackets::parse;
use crate::hiding;
use crate::location::{self, quote};
use crate::names::{self, closure_twin, hidden, is_capitalised, is_twin_only, support, twin_of};
use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall, ExprStruct, Macro, Pat, Token, parse_quote};

/// Arguments that the callee may change, each with the temporary in which its shadow comes back.
type Lent = Vec<(LocalPlace, usize)>;

pub(super) fn is_generated(path: &syn::Path) -> bool {
    path.segments.iter().any(|segment| segment.ident == "__twin")
}

/// Whether a call of this has no effect: it is a constructor, or what `a[i]` has become.
pub(super) fn is_pure(path: &syn::Path) -> bool {
    is_generated(path) || path.segments.last().is_some_and(|last| is_capitalised(&last.ident))
}

fn parse_matches(input: ParseStream) -> syn::Result<Expr> {
    let value: Expr = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?.into_iter();
    input.parse::<Option<Token![,]>>()?;
    Ok(parse_quote!(match (#value) { #pattern #(if #guard)* => true, _ => false }))
}

/// A macro's first argument, and the others.
fn parse_operand(input: ParseStream) -> syn::Result<(Expr, TokenStream)> {
    let operand = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    Ok((operand, input.parse()?))
}

impl Twin {
    pub(super) fn call(&mut self, call: &ExprCall, at: usize) -> TokenStream {
        if let Some((name, _)) = self.closure_named(&call.func) {
            let mut lent = Lent::new();
            let (twin, arguments) = (closure_twin(name), self.arguments(&call.args, at + 1, &mut lent));
            let window = self.call_window(at);
            return self.take_back(quote!(#twin(#(#arguments,)* #window)), &lent);
        }
        let path = match without_brackets(&call.func) {
            Expr::Closure(closure) => return self.call_on_the_spot(closure, call, at),
            Expr::Path(path) if self.is_constant(&call.func) => path,
            _ => {
                return self
                    .reject(&call.func, "a function value cannot be traced; use a `TracedFn` and `call`");
            }
        };
        if let Some(translated) = self.list_call(&path.path, call, at) {
            return translated;
        }
        let last = &path.path.segments.last().expect("a path has a segment").ident;
        if is_capitalised(last) {
            let parts = self.operands(&call.args, at + 1);
            // A capitalised name is taken for a constructor. Writing it as `Name { 0: .. }` makes rustc refuse a
            // function of that name.
            let indices = (0..parts.len()).map(syn::Index::from);
            let value = match path.qself {
                Some(_) => return self.reject(path, "this path cannot be traced; write `Type::Variant`"),
                None => names::as_variant(&path.path, quote!({ #(#indices: #parts),* })),
            };
            return self.aggregate(value, (0..parts.len() as u64).collect(), false, at);
        }
        if call.args.iter().any(text::is_text) {
            return self.call_with_text(None, &path.to_token_stream(), last, &call.args, at);
        }
        let mut lent = Lent::new();
        let (twin, arguments) =
            (twin_path(path.clone(), self.has_items), self.arguments(&call.args, at + 1, &mut lent));
        let window = self.call_window(at);
        let mut twin = quote!(#twin(#(#arguments,)* #window));
        if self.calls == Calls::Checked && !is_generated(&path.path) {
            twin = hiding::checked_function(call, last, &twin);
        }
        self.take_back(twin, &lent)
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall, at: usize) -> TokenStream {
        let (method, turbofish) = (&call.method, &call.turbofish);
        let whole = || Expr::MethodCall(call.clone());
        if iterator::is_chain(&call.receiver)
            || call.args.is_empty() && (method == "iter" || method == "into_iter")
        {
            return match iterator::is_chain(&whole()) {
                true => self.reject(method, &iterator::refusal()),
                false => self.consumed_chain(call, at),
            };
        }
        match (method.to_string().as_str(), call.args.len()) {
            ("to_string", 0) => return self.reject(method, text::ADVICE),
            ("clone", 0) => {
                return self.reject(method, "all that traced code holds is `Copy`; leave `clone` out");
            }
            ("into", 0) => {
                let (value, helper) = (self.expression(&call.receiver, at + 1), Twin::helper("Convert"));
                let window = self.call_window(at);
                return quote!(#helper::__twin(#value, #window));
            }
            _ if call.args.iter().any(text::is_text) => {
                return self.call_with_text(
                    Some(&call.receiver),
                    &quote!(#method #turbofish),
                    method,
                    &call.args,
                    at,
                );
            }
            _ => {}
        }
        if let Some(recovery) = self.recovery(call, at) {
            return recovery;
        }
        if let Some(choice) = self.combinator(call) {
            return self.expression(&choice, at);
        }
        let (twin, turbofish, mut lent) = (twin_of(&call.method), &call.turbofish, Lent::new());
        let arguments = self.arguments(&call.args, at + 2, &mut lent);
        let (receiver, window) = (self.place(&call.receiver, at + 1), self.call_window(at));
        let is_checked = self.calls == Calls::Checked && !is_twin_only(&call.method);
        let call_on = |receiver: &TokenStream| {
            let twin = quote!(#receiver.#twin #turbofish(#(#arguments,)* #window));
            if is_checked { hiding::checked_method(call, &twin) } else { twin }
        };
        let Some(place) = self.local_place(&call.receiver) else {
            return self.take_back(call_on(&receiver), &lent);
        };
        // The method may take `&mut self`, so the receiver stays the place that the author wrote.
        let (original, before, after) = (&call.receiver, hidden("__before"), self.temp(at + 1));
        let (value, update) = (hidden("__value"), self.set_shadow(&place, &after));
        let call = self.take_back(call_on(&quote!((#original))), &lent);
        quote!(({
            let _ = &#receiver;
            let #before = #after;
            let #value = #call;
            if #before != #after { #update }
            #value
        }))
    }

    fn arguments(
        &mut self,
        arguments: &Punctuated<Expr, Token![,]>,
        at: usize,
        lent: &mut Lent,
    ) -> Vec<TokenStream> {
        let translate = |(at, argument): (usize, &Expr)| {
            let borrowed = match without_brackets(argument) {
                Expr::Reference(reference) if reference.mutability.is_some() => &*reference.expr,
                Expr::Path(path)
                    if path.path.get_ident().and_then(|name| self.binding(name))
                        == Some(Binding::Borrowed) =>
                {
                    argument
                }
                _ => return self.expression(argument, at),
            };
            let Some(place) = self.local_place(borrowed) else {
                return self
                    .reject(argument, "traced code can take `&mut` only of a `mut` local or its fields");
            };
            lent.push((place, at));
            let read = self.place(borrowed, at);
            quote!({ let _ = &#read; #argument })
        };
        (at..).zip(arguments).map(translate).collect()
    }

    fn take_back(&mut self, call: TokenStream, lent: &Lent) -> TokenStream {
        if lent.is_empty() {
            return call;
        }
        let update = |(place, at): &(LocalPlace, usize)| {
            let temp = self.temp(*at);
            self.set_shadow(place, &temp)
        };
        let (updates, value) = (lent.iter().map(update).collect::<TokenStream>(), hidden("__value"));
        quote!(({ let #value = #call; #updates #value }))
    }

    pub(super) fn macro_call(&mut self, invocation: &Macro, at: usize) -> TokenStream {
        let (path, tokens) = (&invocation.path, || invocation.tokens.clone());
        let translated = match path.segments.last().expect("a path has a segment").ident.to_string().as_str()
        {
            "panic" | "unreachable" | "todo" | "unimplemented" => Ok(invocation.to_token_stream()),
            "traced_fn" | "concat" | "stringify" | "cfg" => Ok(self.constant(invocation, at)),
            // After a failed guard, a twin runs again on a heap that has since changed, where the assertion need
            // not hold.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => Ok(quote!(())),
            "format" => return self.reject(path, text::ADVICE),
            "matches" => parse(parse_matches, tokens()).map(|choice| self.expression(&choice, at)),
            "new" => {
                parse(ExprStruct::parse, tokens()).map(|literal| self.allocation(invocation, &literal, at))
            }
            "assert" => parse(parse_operand, tokens()).map(|(test, rest)| self.assertion(&test, rest, at)),
            name @ ("assert_eq" | "assert_ne") => parse(parse_operand, tokens()).and_then(|(left, rest)| {
                let (right, rest) = parse(parse_operand, rest)?;
                let operator = if name == "assert_eq" { quote!(==) } else { quote!(!=) };
                Ok(self.assertion(&parse_quote!((#left) #operator (#right)), rest, at))
            }),
            _ => {
                let advice = "this macro cannot be traced; move it into an #[opaque] function, \
                              or put your own macro around the whole annotated function";
                return self.reject(path, advice);
            }
        };
        translated.unwrap_or_else(|error| self.reject(invocation, &error.to_string()))
    }

    fn assertion(&mut self, test: &Expr, message: TokenStream, at: usize) -> TokenStream {
        let message = if message.is_empty() { quote!("assertion failed") } else { message };
        let condition = self.condition(test, at);
        quote!(::core::assert!(#condition, #message))
    }

    fn allocation(&mut self, invocation: &Macro, literal: &ExprStruct, at: usize) -> TokenStream {
        let values = self.operands(literal.fields.iter().map(|field| &field.expr), at + 1);
        let names: Vec<Ident> = (0..values.len()).map(|index| hidden(&format!("__field{index}"))).collect();
        let shadows: Vec<TokenStream> = (0..values.len()).map(|index| self.temp(at + 1 + index)).collect();
        let members: Vec<_> = literal.fields.iter().map(|field| &field.member).collect();
        let (new, ty, temp) = (&invocation.path, &literal.path, self.temp(at));
        let (support, recorder, object) = (support(), recorder(), hidden("__object"));
        let here = recorder_here();
        let initialise = members.iter().zip(&shadows).map(|(member, shadow)| {
            location::at(member.span(), || {
                let (helper, object) = (Twin::helper("initialise"), hidden("__object"));
                quote!(#helper(&#object.#member, #temp, #shadow, #recorder);)
            })
        });
        quote!((match (#(#values,)*) {
            (#(#names,)*) => {
                let #object = #support::allocate(|| #new!(#ty { #(#members: #names),* }), &mut #temp, #here);
                if #recorder.is_initialising() {
                    #(#initialise)*
                    #recorder.end_initialising();
                }
                #object
            }
        }))
    }
}
