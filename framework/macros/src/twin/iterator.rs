//! Chains of iterator adaptors. In a twin, each becomes the one loop that it stands for.
//!
//! A chain starts at a range, at `iter()` or at `into_iter()`, which is how it is told from the methods of `Option`.
//! Until an adaptor takes a closure, a chain is a [`Sequence`], whose items are found by index. What follows is a list
//! of statements that each item goes through.

use super::{Calls, Twin, without_brackets};
use crate::hiding;
use crate::location::{self, quote};
use crate::names::{hidden, support};
use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::{Block, Error, Expr, ExprForLoop, ExprMethodCall, RangeLimits};

const ADAPTORS: [&str; 12] = [
    "rev",
    "enumerate",
    "zip",
    "skip",
    "take",
    "step_by",
    "copied",
    "cloned",
    "map",
    "filter",
    "filter_map",
    "take_while",
];

const CONSUMERS: &str = "`any`, `all`, `find`, `find_map`, `position`, `count`, `sum`, `product`, `min`, `max`, \
                         `fold` or `for_each`";

/// Whether an expression is an iterator, as far as its syntax tells.
pub fn is_chain(expression: &Expr) -> bool {
    match without_brackets(expression) {
        Expr::Range(_) => true,
        Expr::MethodCall(call) if call.method == "iter" || call.method == "into_iter" => call.args.is_empty(),
        Expr::MethodCall(call) => ADAPTORS.iter().any(|it| call.method == it) && is_chain(&call.receiver),
        _ => false,
    }
}

pub fn refusal() -> String {
    format!(
        "a trace cannot hold an iterator; use it up in the same expression, with `for` or with {CONSUMERS}"
    )
}

/// Items that are found by index. Each name is that of a local.
enum Sequence {
    Source(Ident),
    Reversed(Box<Sequence>, Ident),
    Numbered(Box<Sequence>),
    Zipped(Box<Sequence>, Box<Sequence>),
    Skipping(Box<Sequence>, Ident),
    Taking(Box<Sequence>, Ident),
    Stepping(Box<Sequence>, Ident),
    Copied(Box<Sequence>),
}

impl Sequence {
    /// The item at the index in the local `index`. If there is none, this leaves the loop.
    fn item(&self, index: &Ident) -> TokenStream {
        let (support, found, moved) = (support(), hidden("__found"), hidden("__moved"));
        let at = |inner: &Sequence, position: TokenStream| {
            let item = inner.item(&moved);
            quote!({ let #moved = #position; #item })
        };
        let or_leave = |option: TokenStream| quote!((match #option { ::core::option::Option::Some(#found) => #found, _ => break }));
        match self {
            Sequence::Source(items) => or_leave(quote!(#support::item_at(#items, #index))),
            Sequence::Reversed(inner, count) => {
                at(inner, quote!(if #index < #count { #count - (#index + 1) } else { break }))
            }
            Sequence::Numbered(inner) => {
                let item = inner.item(index);
                quote!((#index, #item))
            }
            Sequence::Zipped(left, right) => {
                let (left, right) = (left.item(index), right.item(index));
                quote!((#left, #right))
            }
            Sequence::Skipping(inner, count) => {
                at(inner, or_leave(quote!(#support::skipped(#index, #count))))
            }
            Sequence::Taking(inner, count) => at(inner, quote!(if #index < #count { #index } else { break })),
            Sequence::Stepping(inner, step) => at(inner, or_leave(quote!(#support::stepped(#index, #step)))),
            Sequence::Copied(inner) => {
                let item = inner.item(index);
                quote!((*#item))
            }
        }
    }

    fn count(&self) -> TokenStream {
        let support = support();
        let (helper, inner, operand) = match self {
            Sequence::Source(items) => return quote!(#support::item_count(#items)),
            Sequence::Reversed(_, count) => return quote!(#count),
            Sequence::Numbered(inner) | Sequence::Copied(inner) => return inner.count(),
            Sequence::Zipped(left, right) => (quote!(count_taken), left, right.count()),
            Sequence::Taking(inner, count) => (quote!(count_taken), inner, quote!(#count)),
            Sequence::Skipping(inner, count) => (quote!(count_skipped), inner, quote!(#count)),
            Sequence::Stepping(inner, step) => (quote!(count_stepped), inner, quote!(#step)),
        };
        let count = inner.count();
        quote!(#support::#helper(#count, #operand))
    }
}

/// The loop for one chain, as it is put together.
#[derive(Default)]
struct Pipeline {
    /// Checks that each `iter` is the one that the loop stands for.
    checks: TokenStream,
    /// What is evaluated before the loop, in the order of the source.
    setup: TokenStream,
    locals: usize,
    /// What ends the loop before another item is fetched.
    limits: TokenStream,
    /// What becomes of each item, which is in `__item` before and after each statement.
    stages: TokenStream,
    has_filter: bool,
    /// Whether a stage depends on the order of the items.
    has_state: bool,
}

impl Pipeline {
    fn local(&mut self, value: &TokenStream) -> Ident {
        self.locals += 1;
        let name = hidden(&format!("__state{}", self.locals));
        self.setup.extend(quote!(let mut #name = #value;));
        name
    }

    fn source(&mut self, items: &TokenStream) -> Sequence {
        Sequence::Source(self.local(items))
    }

    fn chain(&mut self, twin: &Twin, chain: &Expr) -> syn::Result<Sequence> {
        let support = support();
        location::at(location::of(chain), || match without_brackets(chain) {
            Expr::Range(range) => {
                let Some(start) = &range.start else {
                    return Err(Error::new_spanned(range, "this range has no first item; give it a start"));
                };
                let is_closed = matches!(range.limits, RangeLimits::Closed(_));
                Ok(self.source(&match &range.end {
                    Some(end) => quote!(#support::span(#start, #end, #is_closed)),
                    None => quote!(#support::span_from(#start)),
                }))
            }
            Expr::MethodCall(call) if is_chain(chain) && call.method == "iter" => {
                self.checks.extend(hiding::checked_iteration(call));
                let items = &call.receiver;
                // A temporary array must outlast the loop.
                let borrowed = match crate::sugar::is_place(items) && !twin.is_constant(items) {
                    true => quote!(#items),
                    false => self.local(&quote!(#items)).into_token_stream(),
                };
                Ok(self.source(&quote!(#support::iterated(&#borrowed))))
            }
            Expr::MethodCall(call) if is_chain(chain) && call.method != "into_iter" => {
                let inner = self.chain(twin, &call.receiver)?;
                self.adapt(twin, inner, call)
            }
            Expr::MethodCall(call) if is_chain(chain) && is_chain(&call.receiver) => {
                self.chain(twin, &call.receiver)
            }
            Expr::MethodCall(ExprMethodCall { receiver, .. }) if is_chain(chain) => {
                Ok(self.source(&quote!(#support::owned(#receiver))))
            }
            Expr::MethodCall(call) if is_chain(&call.receiver) => Err(unknown(call)),
            _ => Ok(self.source(&quote!(#support::owned(#chain)))),
        })
    }

    fn adapt(&mut self, twin: &Twin, inner: Sequence, call: &ExprMethodCall) -> syn::Result<Sequence> {
        let (name, support, item) = (call.method.to_string(), support(), hidden("__item"));
        let (inner, is_indexed) = (Box::new(inner), self.stages.is_empty());
        // The standard library does not promise to call the closure for the items that these pass over.
        if matches!(name.as_str(), "zip" | "skip" | "step_by") && !is_indexed && !self.has_filter {
            let advice = format!("`{name}` cannot be traced after `map`; put it before");
            return Err(Error::new_spanned(&call.method, advice));
        }
        let stage = match (name.as_str(), call.args.first()) {
            ("rev", None) if self.has_state => {
                let advice =
                    "`rev` cannot be traced after both a closure and an adaptor that counts; put `map` last";
                return Err(Error::new_spanned(&call.method, advice));
            }
            ("rev", None) => {
                let count = self.local(&inner.count());
                return Ok(Sequence::Reversed(inner, count));
            }
            ("copied" | "cloned", None) if is_indexed => return Ok(Sequence::Copied(inner)),
            ("copied" | "cloned", None) => quote!(let #item = *#item;),
            ("enumerate", None) if is_indexed => return Ok(Sequence::Numbered(inner)),
            ("enumerate", None) => {
                let seen = self.counter();
                quote!(let #item = (#seen, #item); #seen += 1;)
            }
            ("zip", Some(other)) => {
                let stages = std::mem::take(&mut self.stages);
                let sequence = self.chain(twin, other)?;
                if !std::mem::replace(&mut self.stages, stages).is_empty() {
                    let advice =
                        "a closure cannot be traced within the argument of `zip`; apply it to the pairs";
                    return Err(Error::new_spanned(other, advice));
                }
                if is_indexed {
                    return Ok(Sequence::Zipped(inner, Box::new(sequence)));
                }
                let seen = self.counter();
                let other = sequence.item(&seen);
                quote!(let #item = (#item, #other); #seen += 1;)
            }
            ("skip", Some(count)) => {
                let count = self.local(&quote!(#count));
                if is_indexed {
                    return Ok(Sequence::Skipping(inner, count));
                }
                let seen = self.counter();
                quote!(if #seen < #count { #seen += 1; continue; })
            }
            ("take", Some(count)) => {
                let count = self.local(&quote!(#count));
                if is_indexed {
                    return Ok(Sequence::Taking(inner, count));
                }
                let seen = self.counter();
                self.limits.extend(quote!(if #seen == #count { break; }));
                quote!(#seen += 1;)
            }
            ("step_by", Some(step)) => {
                let step = self.local(&quote!(#support::step(#step)));
                if is_indexed {
                    return Ok(Sequence::Stepping(inner, step));
                }
                let seen = self.counter();
                quote!(#seen += 1; if (#seen - 1) % #step != 0 { continue; })
            }
            ("map", Some(callback)) => {
                let mapped = twin.applied(callback, &[quote!(#item)])?;
                quote!(let #item = #mapped;)
            }
            ("filter" | "take_while", Some(callback)) => {
                let test = twin.applied(callback, &[quote!(&#item)])?;
                self.has_filter = true;
                if name == "filter" {
                    quote!(if !(#test) { continue; })
                } else {
                    quote!(if !(#test) { break; })
                }
            }
            ("filter_map", Some(callback)) => {
                let mapped = twin.applied(callback, &[quote!(#item)])?;
                self.has_filter = true;
                quote!(let ::core::option::Option::Some(#item) = (#mapped) else { continue };)
            }
            _ => return Err(unknown(call)),
        };
        self.stages.extend(stage);
        Ok(*inner)
    }

    fn counter(&mut self) -> Ident {
        self.has_state = true;
        self.local(&quote!(0usize))
    }

    /// What to do with each item, and the result once there are no more.
    fn consume(&mut self, twin: &Twin, call: &ExprMethodCall) -> syn::Result<(TokenStream, TokenStream)> {
        let (support, item, some) = (support(), hidden("__item"), quote!(::core::option::Option::Some));
        let (name, result) = (call.method.to_string(), hidden("__outcome"));
        let on_item = |callback: &Expr| twin.applied(callback, &[quote!(#item)]);
        let none = quote!(::core::option::Option::None);
        let (start, body) = match (name.as_str(), &call.args.iter().collect::<Vec<_>>()[..]) {
            ("any" | "all", [callback]) => {
                let (test, is_any) = (on_item(callback)?, name == "any");
                let negation = (!is_any).then(|| quote!(!));
                (quote!(!#is_any), quote!(if #negation (#test) { #result = #is_any; break; }))
            }
            ("find", [callback]) => {
                let test = twin.applied(callback, &[quote!(&#item)])?;
                (none, quote!(if (#test) { #result = #some(#item); break; }))
            }
            ("find_map", [callback]) => {
                let mapped = on_item(callback)?;
                (none, quote!(if let #some(#item) = (#mapped) { #result = #some(#item); break; }))
            }
            ("position", [callback]) => {
                let (test, seen) = (on_item(callback)?, self.counter());
                (none, quote!(if (#test) { #result = #some(#seen); break; } #seen += 1;))
            }
            ("count", []) => (quote!(0usize), quote!(#result += 1;)),
            ("sum" | "product", []) => {
                let (is_sum, ty) = (name == "sum", &call.turbofish);
                let operator = if is_sum { quote!(+=) } else { quote!(*=) };
                let start = quote!(#support::neutral #ty(#is_sum));
                (start, quote!(#result #operator #support::term(#result, #item);))
            }
            ("min" | "max", []) => {
                // Of equal items, `min` gives the first and `max` the last.
                let (best, operator) = (hidden("__best"), if name == "min" { quote!(<) } else { quote!(>=) });
                let body = quote!(#result = #some(match #result {
                    #some(#best) => if #item #operator #best { #item } else { #best },
                    _ => #item,
                }););
                (none, body)
            }
            ("fold", [start, callback]) => {
                let folded = twin.applied(callback, &[quote!(#result), quote!(#item)])?;
                (quote!(#start), quote!(#result = #folded;))
            }
            ("for_each", [callback]) => {
                let effect = on_item(callback)?;
                (quote!(()), quote!(#effect;))
            }
            _ => return Err(unknown(call)),
        };
        self.setup.extend(quote!(let mut #result = #start;));
        Ok((body, quote!(#result)))
    }

    /// The checks, and the loop with `body` after the stages.
    fn finish(
        self,
        sequence: &Sequence,
        label: Option<&syn::Label>,
        body: &TokenStream,
        result: &TokenStream,
    ) -> syn::Result<(TokenStream, Block)> {
        let Pipeline { checks, setup, limits, stages, .. } = self;
        let (index, item) = (hidden("__index"), hidden("__item"));
        let fetch = sequence.item(&index);
        let block = syn::parse2(quote!({
            #setup
            let mut #index = 0usize;
            #label loop { #limits let #item = #fetch; #index += 1; #stages #body }
            #result
        }))?;
        Ok((checks, block))
    }
}

fn unknown(call: &ExprMethodCall) -> Error {
    let adaptors = ADAPTORS.map(|name| format!("`{name}`")).join(", ");
    let advice = format!(
        "this method of an iterator cannot be traced; move the loop into an #[elidable] or #[opaque] function, or \
         keep to {adaptors}, and end with `for` or with {CONSUMERS}"
    );
    Error::new_spanned(&call.method, advice)
}

impl Twin {
    fn lowered(&mut self, lowered: syn::Result<(TokenStream, Block)>, at: usize) -> TokenStream {
        match lowered {
            Ok((checks, block)) => {
                let (checks, block) =
                    ((self.calls == Calls::Checked).then_some(checks), self.block(&block, at));
                quote!(({ #checks #block }))
            }
            Err(error) => self.fail(error),
        }
    }

    pub(super) fn loop_over_chain(&mut self, repeat: &ExprForLoop, at: usize) -> TokenStream {
        let (mut pipeline, item, pattern, body) =
            (Pipeline::default(), hidden("__item"), &repeat.pat, &repeat.body);
        let lowered = pipeline.chain(self, &repeat.expr).and_then(|sequence| {
            pipeline.finish(&sequence, repeat.label.as_ref(), &quote!(let #pattern = #item; #body), &quote!())
        });
        self.lowered(lowered, at)
    }

    /// A call of a method on a chain.
    pub(super) fn consumed_chain(&mut self, call: &ExprMethodCall, at: usize) -> TokenStream {
        if let Expr::Range(range) = without_brackets(&call.receiver)
            && let ("contains", Some(value)) = (call.method.to_string().as_str(), call.args.first())
        {
            return self.expression(&contains(range, value), at);
        }
        let mut pipeline = Pipeline::default();
        let lowered = pipeline.chain(self, &call.receiver).and_then(|sequence| {
            let (body, result) = pipeline.consume(self, call)?;
            pipeline.finish(&sequence, None, &body, &result)
        });
        if lowered.is_ok() && !self.unroll {
            return self.reject(&call.method, super::control::NEEDS_UNROLL);
        }
        self.lowered(lowered, at)
    }
}

/// `range.contains(value)`, which needs no loop.
fn contains(range: &syn::ExprRange, value: &Expr) -> Expr {
    let (low, high, it) = (hidden("__low"), hidden("__high"), hidden("__it"));
    let operator = if matches!(range.limits, RangeLimits::Closed(_)) { quote!(<=) } else { quote!(<) };
    let bound = |bound: &Option<Box<Expr>>| bound.as_ref().map_or(quote!(()), |bound| quote!(#bound));
    let (start, end) = (bound(&range.start), bound(&range.end));
    let above = range.start.as_ref().map_or(quote!(true), |_| quote!(#low <= #it));
    let below = range.end.as_ref().map_or(quote!(true), |_| quote!(#it #operator #high));
    syn::parse_quote_spanned!(location::current()=> match (#start, #end, *(#value)) {
        (#low, #high, #it) => #above && #below
    })
}
