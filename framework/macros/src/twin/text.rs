//! `format!` and `to_string`. A trace cannot hold a `String`, so the text is made within the call that takes it.
//!
//! `error(line, format!("no {name}"))` is recorded as one opaque call, of a function of `line` and `name` that does
//! the rest natively.

use super::{Twin, without_brackets};
use crate::brackets::{Brackets, parse};
use crate::location::{self, quote};
use crate::names::{hidden, support};
use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprPath, LitStr, Macro, Token};

pub const ADVICE: &str = "a trace cannot hold a `String`; make the text right in the arguments of the function that \
                          takes it, as in `error(&format!(..))`, or move this into an #[opaque] function";

pub fn is_text(expression: &Expr) -> bool {
    match without_brackets(expression) {
        Expr::Macro(invocation) => invocation.mac.path.segments.last().is_some_and(|it| it.ident == "format"),
        Expr::Reference(reference) => reference.mutability.is_none() && is_text(&reference.expr),
        Expr::MethodCall(call) if call.args.is_empty() => {
            let is_literal = matches!(*call.receiver, Expr::Lit(_));
            call.method == "to_string" || call.method == "to_owned" && is_literal || is_text(&call.receiver)
        }
        _ => false,
    }
}

/// The names in the placeholders of a format string: `a`, `b` and `c` in `{a:b$.c$}`.
fn placeholders(text: &str) -> Vec<String> {
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut names = Vec::new();
    for placeholder in text.replace("{{", "").split('{').skip(1) {
        let placeholder = placeholder.split('}').next().unwrap_or_default();
        let (name, style) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let widths = style.rsplit('$').skip(1).filter_map(|before| before.rsplit(|it| !is_name(it)).next());
        names.extend(
            widths.chain([name.trim()]).map(|name| name.trim_start_matches(char::is_numeric).to_owned()),
        );
    }
    names.sort();
    names.dedup();
    names
}

fn parse_format(input: ParseStream) -> syn::Result<(LitStr, Punctuated<Expr, Token![,]>)> {
    let text = input.parse().map_err(|error| {
        syn::Error::new(error.span(), "in traced code, `format!` must start with a string literal")
    })?;
    input.parse::<Option<Token![,]>>()?;
    Ok((text, Punctuated::parse_terminated(input)?))
}

#[derive(Default)]
struct MakesCall(bool);

impl Visit<'_> for MakesCall {
    fn visit_expr(&mut self, expression: &Expr) {
        self.0 |= match expression {
            Expr::Call(call) => !matches!(&*call.func, Expr::Path(it) if super::call::is_pure(&it.path)),
            Expr::MethodCall(_) | Expr::Macro(_) => true,
            _ => false,
        };
        syn::visit::visit_expr(self, expression);
    }
}

/// The operands of a call that makes text, as the twin evaluates them.
struct Outline<'a> {
    twin: &'a mut Twin,
    at: usize,
    /// Each is a pair: what passes through the call, and a value of no size that turns that back into the operand.
    operands: Vec<TokenStream>,
    has_formatted: bool,
}

fn carrier(index: usize) -> Ident {
    hidden(&format!("__carrier{index}"))
}

fn restorer(index: usize) -> Ident {
    hidden(&format!("__restorer{index}"))
}

impl Outline<'_> {
    /// What stands for an operand within the call. If it is `lent`, that is a reference to it.
    fn operand(&mut self, operand: &Expr, lent: bool) -> TokenStream {
        if self.twin.is_constant(operand) {
            return quote!((#operand));
        }
        let mut search = MakesCall::default();
        search.visit_expr(operand);
        if self.has_formatted && search.0 {
            let advice = "a trace would make this call before it formats the text to its left; \
                          give its result a name with `let` first";
            return self.twin.reject(operand, advice);
        }
        let index = self.operands.len();
        let value = self.twin.expression(operand, self.at + 1 + index);
        let (carrier, restorer) = (carrier(index), restorer(index));
        location::at(location::of(operand), || {
            let passed = Twin::helper("passed");
            self.operands.push(if lent { quote!(#value.__carry()) } else { quote!((#passed(#value), ())) });
            if lent { quote!(#restorer.restore(&#carrier)) } else { quote!(#carrier) }
        })
    }

    fn argument(&mut self, argument: &Expr) -> TokenStream {
        match without_brackets(argument) {
            Expr::Reference(reference) if is_text(argument) => {
                let text = self.argument(&reference.expr);
                quote!(&#text)
            }
            Expr::Reference(reference) if reference.mutability.is_none() => {
                let referent = self.operand(&reference.expr, true);
                quote!(&*&#referent)
            }
            Expr::Macro(invocation) if is_text(argument) => self.format(&invocation.mac),
            Expr::MethodCall(call) if is_text(argument) => {
                let receiver = match is_text(&call.receiver) {
                    true => self.argument(&call.receiver),
                    false => self.operand(&call.receiver, true),
                };
                let (method, turbofish) = (&call.method, &call.turbofish);
                self.has_formatted = true;
                quote!((#receiver).#method #turbofish())
            }
            _ => self.operand(argument, false),
        }
    }

    fn format(&mut self, invocation: &Macro) -> TokenStream {
        let (text, arguments) = match parse(parse_format, invocation.tokens.clone()) {
            Ok(parsed) => parsed,
            Err(error) => return self.twin.reject(invocation, &error.to_string()),
        };
        let (mut names, mut passed) = (placeholders(&text.value()), Vec::new());
        for mut argument in arguments {
            Brackets.visit_expr_mut(&mut argument);
            passed.push(match &argument {
                Expr::Assign(named) => {
                    let (name, value) = (named.left.to_token_stream(), self.operand(&named.right, true));
                    names.retain(|other| *other != name.to_string());
                    quote!(#name = #value)
                }
                _ => self.operand(&argument, true),
            });
        }
        // What the string captures is passed by name, since the function that is called can capture nothing.
        let locals: Vec<Ident> = self.twin.locals.iter().map(|local| local.0.clone()).collect();
        for name in names.iter().filter(|&name| locals.iter().any(|local| local == name)) {
            let name = Ident::new(name, text.span());
            let local = Expr::Path(ExprPath { attrs: Vec::new(), qself: None, path: name.clone().into() });
            let value = self.operand(&local, true);
            passed.push(quote!(#name = #value));
        }
        self.has_formatted = true;
        let path = &invocation.path;
        quote!(#path!(#text, #(#passed),*))
    }
}

impl Twin {
    /// A call of `callee`, or of that method of `receiver`, with text among its arguments.
    pub(super) fn call_with_text(
        &mut self,
        receiver: Option<&Expr>,
        callee: &TokenStream,
        name: &Ident,
        arguments: &Punctuated<Expr, Token![,]>,
        at: usize,
    ) -> TokenStream {
        let mut outline = Outline { twin: self, at, operands: Vec::new(), has_formatted: false };
        let receiver = receiver.map(|receiver| outline.operand(receiver, true)).into_iter();
        let arguments: Vec<_> = arguments.iter().map(|argument| outline.argument(argument)).collect();
        let operands = outline.operands;
        let (carriers, restorers): (Vec<_>, Vec<_>) =
            (0..operands.len()).map(|index| (carrier(index), restorer(index))).unzip();
        let list = carriers.iter().rev().fold(quote!(()), |rest, first| quote!((#first, #rest)));
        let (support, residual, window) = (support(), Twin::helper("residual"), self.call_window(at));
        let (hinted, apart) = (crate::hints::hinted(name, &quote!(Anything)), crate::hiding::apart());
        quote!(({
            use #support::Carry as _;
            match (#(#operands,)*) {
                #apart
                (#((#carriers, #restorers),)*) => {
                    #residual(#list, move |#list| #(#receiver.)* #callee(#(#arguments),*), #hinted, #window)
                }
            }
        }))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn placeholders_name_values_and_widths() {
        let names = super::placeholders("{{no}} {{{a}}} {b:>0width$.places$} {} {0:?} {a:x}");
        assert_eq!(names, ["", "a", "b", "places", "width"]);
    }
}
