//! Expressions without control flow or calls: locals, fields, operators, aggregates and assignment.

use super::{Binding, Twin, iterator, recorder};
use crate::brackets::Brackets;
use crate::location::{self, quote};
use crate::names::{self, hidden, support};
use proc_macro2::{Ident, TokenStream};

use syn::visit_mut::VisitMut;
use syn::{BinOp, Expr, ExprBinary, ExprStruct, UnOp};

const CLOSURE_AS_VALUE: &str = "in traced code a closure can only be named by `let` and called, or given without \
    `move` to a method of `Option`, `Result` or an iterator; to pass or store a function, use `traced_fn!`";

/// A local, or a field of one at any depth.
pub struct LocalPlace {
    root: Ident,
    keys: Vec<u64>,
}

pub fn without_brackets(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => without_brackets(&inner.expr),
        Expr::Group(inner) => without_brackets(&inner.expr),
        _ => expression,
    }
}

/// The operator's name in the recorder, and the name of its trait if it is no comparison.
fn classify(operator: BinOp) -> Option<(&'static str, Option<&'static str>)> {
    Some(match operator {
        BinOp::Add(_) | BinOp::AddAssign(_) => ("Add", Some("Add")),
        BinOp::Sub(_) | BinOp::SubAssign(_) => ("Sub", Some("Sub")),
        BinOp::Mul(_) | BinOp::MulAssign(_) => ("Mul", Some("Mul")),
        BinOp::Div(_) | BinOp::DivAssign(_) => ("Div", Some("Div")),
        BinOp::Rem(_) | BinOp::RemAssign(_) => ("Rem", Some("Rem")),
        BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => ("And", Some("BitAnd")),
        BinOp::BitOr(_) | BinOp::BitOrAssign(_) => ("Or", Some("BitOr")),
        BinOp::BitXor(_) | BinOp::BitXorAssign(_) => ("Xor", Some("BitXor")),
        BinOp::Shl(_) | BinOp::ShlAssign(_) => ("Shl", Some("Shl")),
        BinOp::Shr(_) | BinOp::ShrAssign(_) => ("Shr", Some("Shr")),
        BinOp::Lt(_) => ("Lt", None),
        BinOp::Le(_) => ("Le", None),
        BinOp::Gt(_) => ("Gt", None),
        BinOp::Ge(_) => ("Ge", None),
        BinOp::Eq(_) => ("Eq", None),
        BinOp::Ne(_) => ("Ne", None),
        _ => return None,
    })
}

/// The result of `recorded`, or else that of `native`. The language's own operators run in the author's crate, so
/// that they overflow as they do natively, and so that rustc infers the same types.
fn or_native(recorded: &TokenStream, native: &TokenStream) -> TokenStream {
    let value = hidden("__value");
    quote!(match #recorded { ::core::option::Option::Some(#value) => #value, _ => #native })
}

pub fn assigns(operator: BinOp) -> bool {
    use BinOp::*;
    matches!(operator, AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_) | RemAssign(_))
        || matches!(
            operator,
            BitAndAssign(_) | BitOrAssign(_) | BitXorAssign(_) | ShlAssign(_) | ShrAssign(_)
        )
}

impl Twin {
    /// The twin of an expression, as an operand that needs no further brackets.
    pub(super) fn expression(&mut self, expression: &Expr, at: usize) -> TokenStream {
        // Even an expression that leaves no shadow takes its place in a call's row.
        self.temps = self.temps.max(at);
        location::at(location::of(expression), || self.translate(expression, at))
    }

    fn translate(&mut self, expression: &Expr, at: usize) -> TokenStream {
        match without_brackets(expression) {
            Expr::Lit(literal) => self.constant(literal, at),
            constant if self.is_constant(constant) => {
                let (mut constant, helper) = (constant.clone(), Twin::helper("constant"));
                Brackets.visit_expr_mut(&mut constant);
                self.constant(&quote!(#helper(#constant)), at)
            }
            closure if self.closure_named(closure).is_some() => self.reject(closure, CLOSURE_AS_VALUE),
            Expr::Path(path) => {
                let name = &path.path.segments[0].ident;
                let (temp, shadow) = (self.temp(at), self.shadow(name));
                // A `&mut` parameter that is used as a value becomes a shared reference. Otherwise it could be
                // written through under another name, and its shadow would not be updated.
                let shared = (self.binding(name) == Some(Binding::Borrowed)).then(|| quote!(&*));
                quote!(({ #temp = #shadow; #shared #path }))
            }
            Expr::Field(_) => self.place(expression, at),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.place(expression, at),
            Expr::Unary(unary) => {
                let (operand, value, operator) =
                    (self.expression(&unary.expr, at), hidden("__operand"), unary.op);
                let marker = hidden(if matches!(operator, UnOp::Not(_)) { "Not" } else { "Neg" });
                let (support, helper, window) = (support(), Twin::helper("Unary"), self.window(at));
                let recorded = quote!(#helper::<#support::operator::#marker, _>::__apply(#value, #window));
                let apply = or_native(&recorded, &quote!(#operator #value));
                quote!((match #operand { #value => #apply }))
            }
            Expr::Cast(cast) => {
                let (operand, value, ty) = (self.expression(&cast.expr, at), hidden("__operand"), &cast.ty);
                let (helper, window) = (Twin::helper("cast"), self.window(at));
                quote!((match #operand { #value => #helper(#value, #value as #ty, #window) }))
            }
            Expr::Binary(binary) => self.binary(binary, at),
            Expr::Assign(assign) => {
                let value = self.expression(&assign.right, at);
                self.assign(&assign.left, &value, at)
            }
            Expr::Reference(reference) if reference.mutability.is_none() => {
                let place = self.place(&reference.expr, at);
                quote!((&#place))
            }
            Expr::Tuple(tuple) => {
                let items = self.operands(&tuple.elems, at + 1);
                self.aggregate(quote!((#(#items,)*)), (0..items.len() as u64).collect(), false, at)
            }
            Expr::Struct(literal) => self.struct_literal(literal, at),
            Expr::Call(call) => self.call(call, at),
            Expr::MethodCall(call) => self.method_call(call, at),
            Expr::Macro(invocation) => self.macro_call(&invocation.mac, at),
            Expr::Reference(_) => self.reject(
                expression,
                "in traced code, `&mut` may only be a call's direct argument; assign to the local instead",
            ),
            Expr::Closure(_) => self.reject(expression, CLOSURE_AS_VALUE),
            Expr::Array(array) => {
                let items = self.operands(&array.elems, at + 1);
                self.aggregate(quote!([#(#items),*]), (0..items.len() as u64).collect(), false, at)
            }
            Expr::Repeat(repeat) => {
                let (item, count) = (self.expression(&repeat.expr, at), &repeat.len);
                let (helper, window) = (Twin::helper("repeated"), self.window(at));
                quote!(#helper([#item; #count], #window))
            }
            // `crate::sugar` has turned any other index into a call.
            Expr::Index(_) => self.reject(
                expression,
                "a slice cannot be traced; go through the items with `iter`, `skip` and `take`",
            ),
            Expr::Range(_) => self.reject(expression, &iterator::refusal()),
            other => self.control(other, at),
        }
    }

    /// Whether an expression uses no local and calls nothing but constructors.
    pub(super) fn is_constant(&self, expression: &Expr) -> bool {
        match without_brackets(expression) {
            Expr::Lit(_) | Expr::Const(_) => true,
            Expr::Path(path) => path.path.get_ident().is_none_or(|name| self.binding(name).is_none()),
            Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && self.is_constant(&unary.expr),
            Expr::Cast(cast) => self.is_constant(&cast.expr),
            Expr::Binary(binary) => self.is_constant(&binary.left) && self.is_constant(&binary.right),
            Expr::Tuple(tuple) => tuple.elems.iter().all(|item| self.is_constant(item)),
            _ => false,
        }
    }

    pub(super) fn operands<'a>(
        &mut self,
        items: impl IntoIterator<Item = &'a Expr>,
        at: usize,
    ) -> Vec<TokenStream> {
        items.into_iter().enumerate().map(|(index, item)| self.expression(item, at + index)).collect()
    }

    /// Like [`Twin::expression`], but what was a place is not moved out of.
    pub(super) fn place(&mut self, expression: &Expr, at: usize) -> TokenStream {
        location::at(location::of(expression), || match without_brackets(expression) {
            Expr::Path(path) if !self.is_constant(expression) && self.closure_named(expression).is_none() => {
                let (temp, shadow) = (self.temp(at), self.shadow(&path.path.segments[0].ident));
                quote!((*{ #temp = #shadow; &#path }))
            }
            Expr::Field(field) => {
                let (base, member, key) =
                    (self.place(&field.base, at), &field.member, names::key(&field.member));
                let (helper, temp, recorder) = (Twin::helper("field"), self.temp(at), recorder());
                quote!((*#helper(&#base.#member, #key, &mut #temp, #recorder)))
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                let pointer = self.place(&unary.expr, at);
                quote!((*#pointer))
            }
            other => self.expression(other, at),
        })
    }

    pub(super) fn local_place(&self, expression: &Expr) -> Option<LocalPlace> {
        match without_brackets(expression) {
            Expr::Path(path) => {
                let root = path.path.get_ident()?;
                // Any mutable local of this name will do, not only the latest: macro hygiene may make the name mean
                // an earlier one. If the one that it means is not `mut`, rustc reports that.
                self.locals
                    .iter()
                    .any(|local| local.0 == *root && local.1 != Binding::Fixed)
                    .then(|| LocalPlace { root: root.clone(), keys: Vec::new() })
            }
            Expr::Field(field) => {
                let mut place = self.local_place(&field.base)?;
                place.keys.push(names::key(&field.member));
                Some(place)
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.local_place(&unary.expr),
            _ => None,
        }
    }

    /// A statement that gives a place a new shadow.
    pub(super) fn set_shadow(&self, place: &LocalPlace, new: &TokenStream) -> TokenStream {
        let (shadow, keys, recorder) = (self.shadow(&place.root), &place.keys, recorder());
        match keys.len() {
            0 => quote!(#shadow = #new;),
            _ => quote!(#shadow = #recorder.replace(#shadow, &[#(#keys),*], #new);),
        }
    }

    fn assign(&mut self, target: &Expr, value: &TokenStream, at: usize) -> TokenStream {
        let Some(place) = self.local_place(target) else {
            return self.reject(
                target,
                "traced code can assign only to a `mut` local or its fields; \
                 for a field of a heap object, use `Mut<T>` and `set`; for a field of an item, assign the whole item",
            );
        };
        let temp = self.temp(at);
        let update = self.set_shadow(&place, &temp);
        quote!(({ #target = #value; #update }))
    }

    fn binary(&mut self, binary: &ExprBinary, at: usize) -> TokenStream {
        let Some((name, marker)) = classify(binary.op) else {
            let (left, right) = (self.condition(&binary.left, at), self.expression(&binary.right, at));
            let is_or = matches!(binary.op, BinOp::Or(_));
            let decided = self.constant(&is_or, at);
            return if is_or {
                quote!((if #left { #decided } else { #right }))
            } else {
                quote!((if #left { #right } else { #decided }))
            };
        };
        let (support, a, b) = (support(), hidden("__left"), hidden("__right"));
        let (operator, window) = (binary.op, self.window(at));
        let (kind, native) = match marker.map(hidden) {
            Some(marker) if assigns(operator) => {
                let kind = Twin::helper("Compound");
                (
                    quote!(#kind::<#support::operator::#marker, _>),
                    quote!({ let mut #a = #a; #a #operator #b; #a }),
                )
            }
            Some(marker) => {
                let kind = Twin::helper("Arithmetic");
                (quote!(#kind::<#support::operator::#marker, _, _>), quote!(#a #operator #b))
            }
            None => {
                let kind = if matches!(name, "Eq" | "Ne") { "Equality" } else { "Order" };
                (Twin::helper(kind), quote!(#a #operator #b))
            }
        };
        let name = hidden(name);
        let apply = or_native(&quote!(#kind::__apply(#a, #support::Operator::#name, #b, #window)), &native);
        if !assigns(binary.op) {
            let (left, right) = (self.expression(&binary.left, at), self.expression(&binary.right, at + 1));
            return quote!((match (#left, #right) { (#a, #b) => #apply }));
        }
        // Rust evaluates the right side first here, and reading a place needs no further temporary.
        let (right, left) = (self.expression(&binary.right, at + 1), self.expression(&binary.left, at));
        self.assign(&binary.left, &quote!(match (#right, #left) { (#b, #a) => #apply }), at)
    }

    fn struct_literal(&mut self, literal: &ExprStruct, at: usize) -> TokenStream {
        let values = self.operands(literal.fields.iter().map(|field| &field.expr), at + 1);
        let rest = literal.rest.as_ref().map(|rest| self.expression(rest, at + 1 + values.len()));
        let (path, members) = (&literal.path, literal.fields.iter().map(|field| &field.member));
        let keys = members.clone().map(names::key).collect();
        let base = rest.iter();
        self.aggregate(quote!(#path { #(#members: #values,)* #(..#base)* }), keys, rest.is_some(), at)
    }

    /// A new struct, tuple or variant. The shadows of its fields follow `at`, and after them comes that of its
    /// `..base`, if it has one.
    pub(super) fn aggregate(
        &mut self,
        value: TokenStream,
        keys: Vec<u64>,
        has_base: bool,

        at: usize,
    ) -> TokenStream {
        let (helper, window) = (Twin::helper("aggregate"), self.window(at));
        quote!(#helper(#value, &[#(#keys),*], #has_base, #window))
    }
}
