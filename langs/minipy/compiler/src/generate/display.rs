//! Expressions that build something from parts: displays, comprehensions and f-strings.

use ruff_python_ast::{self as ast, ConversionFlag, Expr, InterpolatedStringElement};
use ruff_text_size::Ranged;

use super::Generator;
use crate::{Constant, Conversion, FOR_STATE, Instr, Reg, fold};

/// At most this many parts wait in registers at once, which keeps frames small.
const MAX_PARTS: usize = 32;
/// From this length, a list of constants is copied from a tuple.
const MIN_COPIED: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Collection {
    Tuple,
    List,
    Set,
}

enum Piece<'a> {
    Text(Vec<u8>),
    Field(&'a ast::InterpolatedElement),
}

impl<'a> Generator<'a> {
    /// Evaluates into consecutive registers, on the way to `dst`.
    fn parts(&mut self, dst: Reg, parts: impl Iterator<Item = &'a Expr>) -> Reg {
        let first = self.window(dst, 1);
        for (index, part) in parts.enumerate() {
            let register = if index == 0 { first } else { self.temporary() };
            self.expression(register, part);
        }
        first
    }

    pub(super) fn collection(&mut self, dst: Reg, kind: Collection, items: &'a [Expr]) {
        let is_long_list = kind == Collection::List && items.len() >= MIN_COPIED;
        if let Some(tuple) = is_long_list.then(|| fold::tuple_of(items)).flatten() {
            let list = self.window(dst, 2);
            self.emit(Instr::BuildList { dst: list, items: list, count: 0 });
            self.load_constant(list + 1, tuple);
            self.emit(Instr::ListExtend { list, src: list + 1 });
            return self.copy(dst, list);
        }
        let plain = items.iter().take(MAX_PARTS).take_while(|item| !item.is_starred_expr()).count();
        let (head, rest) = items.split_at(plain);
        let (items, count) = (self.parts(dst, head.iter()), plain as u16);
        let built = if rest.is_empty() { dst } else { items };
        self.emit(match kind {
            Collection::Tuple if rest.is_empty() => Instr::BuildTuple { dst, items, count },
            Collection::Tuple | Collection::List => Instr::BuildList { dst: built, items, count },
            Collection::Set => Instr::BuildSet { dst: built, items, count },
        });
        self.extend(built, kind, rest);
        if kind == Collection::Tuple && !rest.is_empty() {
            self.emit(Instr::ListToTuple { dst, list: built });
        } else {
            self.copy(dst, built);
        }
    }

    /// Adds to a set, or else to a list.
    pub(super) fn extend(&mut self, container: Reg, kind: Collection, items: &'a [Expr]) {
        for item in items {
            self.within(self.range, |this| {
                let src = this.operand(item.as_starred_expr().map_or(item, |starred| &starred.value));
                this.emit(match (kind, item.is_starred_expr()) {
                    (Collection::Set, false) => Instr::SetAdd { set: container, src },
                    (Collection::Set, true) => Instr::SetUpdate { set: container, src },
                    (_, false) => Instr::ListAppend { list: container, src },
                    (_, true) => Instr::ListExtend { list: container, src },
                });
            });
        }
    }

    pub(super) fn dict(&mut self, dst: Reg, entries: &'a [ast::DictItem]) {
        let plain = entries.iter().take(MAX_PARTS / 2).take_while(|entry| entry.key.is_some()).count();
        let (head, rest) = entries.split_at(plain);
        let items = self.parts(dst, head.iter().flat_map(|entry| entry.key.iter().chain([&entry.value])));
        let dict = if rest.is_empty() { dst } else { items };
        self.emit(Instr::BuildDict { dst: dict, items, count: plain as u16 });
        rest.iter().for_each(|entry| self.insert(dict, entry.key.as_ref(), &entry.value));
        self.copy(dst, dict);
    }

    fn insert(&mut self, dict: Reg, key: Option<&'a Expr>, value: &'a Expr) {
        self.within(self.range, |this| {
            let key = key.map(|key| this.operand(key));
            let src = this.operand(value);
            this.emit(key.map_or(Instr::DictUpdate { dict, src }, |key| Instr::DictInsert {
                dict,
                key,
                src,
            }));
        });
    }

    pub(super) fn list_comprehension(&mut self, dst: Reg, list: &'a ast::ExprListComp) {
        let start = |dst| Instr::BuildList { dst, items: dst, count: 0 };
        self.comprehension(dst, &list.generators, start, |this, result| {
            this.extend(result, Collection::List, std::slice::from_ref(&list.elt));
        });
    }

    pub(super) fn set_comprehension(&mut self, dst: Reg, set: &'a ast::ExprSetComp) {
        let start = |dst| Instr::BuildSet { dst, items: dst, count: 0 };
        self.comprehension(dst, &set.generators, start, |this, result| {
            this.extend(result, Collection::Set, std::slice::from_ref(&set.elt));
        });
    }

    pub(super) fn dict_comprehension(&mut self, dst: Reg, dict: &'a ast::ExprDictComp) {
        let start = |dst| Instr::BuildDict { dst, items: dst, count: 0 };
        self.comprehension(dst, &dict.generators, start, |this, result| {
            this.insert(result, dict.key.as_deref(), &dict.value);
        });
    }

    fn comprehension(
        &mut self,
        dst: Reg,
        loops: &'a [ast::Comprehension],
        start: impl Fn(Reg) -> Instr,
        add: impl Fn(&mut Self, Reg),
    ) {
        let (scopes, result) = (self.scopes, self.scratch(dst));
        let state = self.prepare_loop(&loops[0].iter, loops[0].is_async);
        self.emit(start(result));
        let outer = std::mem::replace(&mut self.scope, scopes.opened_at(self.range));
        let variables: Vec<_> = scopes.own_variables(self.scope).map(|variable| &scopes[variable]).collect();
        for symbol in &variables {
            // With one loop, nothing can read a variable that an earlier run left behind.
            if symbol.is_cell || loops.len() > 1 {
                self.emit(Instr::Clear { dst: symbol.register as Reg });
            }
            if symbol.is_cell {
                self.emit(Instr::MakeCell { reg: symbol.register as Reg });
            }
        }
        self.clauses(state, loops, &|this| add(this, result));
        variables.iter().for_each(|symbol| self.emit(Instr::Clear { dst: symbol.register as Reg }));
        self.scope = outer;
        self.copy(dst, result);
    }

    /// The loops of a comprehension, the first of which is already prepared in `state`.
    fn clauses(&mut self, state: Reg, loops: &'a [ast::Comprehension], innermost: &dyn Fn(&mut Self)) {
        let (clause, inner) = loops.split_first().expect("a comprehension has a loop");
        let (header, next, end) = (self.loop_header(), self.label(), self.label());
        self.next_item(state, &clause.target, &clause.iter, clause.is_async, end);
        clause.ifs.iter().for_each(|test| self.jump_if(test, false, next));
        self.within(self.range, |this| match inner.first() {
            Some(clause) => {
                let state = this.prepare_loop(&clause.iter, clause.is_async);
                this.clauses(state, inner, innermost);
            }
            None => innermost(this),
        });
        self.place(next);
        self.back_edge(header);
        self.place(end);
    }

    pub(super) fn generator_expression(&mut self, dst: Reg, generator: &'a ast::ExprGenerator) {
        let mut code = self.new_code("<genexpr>");
        code.parameters.positional = FOR_STATE;
        let callee = self.window(dst, 1);
        self.make_function(callee, None, code, |this| {
            this.clauses(0, &generator.generators, &|this| {
                let sent = this.temporary();
                this.yield_value(sent, Some(&generator.elt));
            });
        });
        self.temporary();
        let args = self.prepare_loop(&generator.generators[0].iter, generator.generators[0].is_async);
        self.emit(Instr::Call { dst, callee, args, count: FOR_STATE as u8 });
    }

    pub(super) fn f_string(&mut self, dst: Reg, string: &'a ast::ExprFString) {
        let mut pieces = Vec::new();
        for part in &string.value {
            match part {
                ast::FStringPart::Literal(literal) => {
                    push_text(&mut pieces, &self.source.exact_text(&literal.value, literal.range));
                }
                ast::FStringPart::FString(string) => self.push_elements(&mut pieces, &string.elements),
            }
        }
        self.join(dst, pieces);
    }

    /// Hands `_templates.build` a list of texts and of tuples that describe the fields.
    pub(super) fn t_string(&mut self, dst: Reg, string: &'a ast::ExprTString) {
        let mut pieces = Vec::new();
        string.value.iter().for_each(|part| self.push_elements(&mut pieces, &part.elements));
        let callee = self.temporaries(2);
        self.load_library(callee, "_templates", "build");
        let (list, src) = (self.temporary(), self.temporaries(4));
        self.emit(Instr::BuildList { dst: list, items: list, count: 0 });
        for piece in pieces {
            match piece {
                Piece::Text(text) => self.load_constant(src, Constant::text(text)),
                Piece::Field(field) => self.within(field.range, |this| {
                    this.expression(src, &field.expression);
                    this.load_constant(
                        src + 1,
                        Constant::Str(this.source.text_of(field.expression.range()).into()),
                    );
                    let shows_repr = field.debug_text.is_some() && field.format_spec.is_none();
                    let conversion = field.conversion.to_char().or(shows_repr.then_some('r'));
                    this.load_constant(
                        src + 2,
                        conversion.map_or(Constant::None, |it| Constant::Str(it.into())),
                    );
                    let mut spec = Vec::new();
                    field.format_spec.iter().for_each(|it| this.push_elements(&mut spec, &it.elements));
                    this.join(src + 3, spec);
                    this.emit(Instr::BuildTuple { dst: src, items: src, count: 4 });
                }),
            }
            self.emit(Instr::ListAppend { list, src });
        }
        self.emit(Instr::Call { dst, callee, args: list, count: 1 });
    }

    fn push_elements(&self, pieces: &mut Vec<Piece<'a>>, elements: &'a ast::InterpolatedStringElements) {
        for element in elements {
            match element {
                InterpolatedStringElement::Literal(literal) => {
                    push_text(pieces, &self.source.exact_text(&literal.value, literal.range));
                }
                InterpolatedStringElement::Interpolation(field) => {
                    field.debug_text.iter().for_each(|debug| push_text(pieces, debug.as_str().as_bytes()));
                    pieces.push(Piece::Field(field));
                }
            }
        }
    }

    fn join(&mut self, dst: Reg, mut pieces: Vec<Piece<'a>>) {
        if pieces.len() <= 1 {
            return self.piece(dst, pieces.pop().unwrap_or(Piece::Text(Vec::new())));
        }
        let items = self.window(dst, pieces.len().min(MAX_PARTS));
        let mut count = 0;
        for piece in pieces {
            if usize::from(count) == MAX_PARTS {
                self.emit(Instr::BuildString { dst: items, items, count });
                count = 1;
            }
            self.piece(items + count, piece);
            count += 1;
        }
        self.emit(Instr::BuildString { dst, items, count });
    }

    fn piece(&mut self, dst: Reg, piece: Piece<'a>) {
        let field = match piece {
            Piece::Text(text) => return self.load_constant(dst, Constant::text(text)),
            Piece::Field(field) => field,
        };
        let conversion = match field.conversion {
            ConversionFlag::None if field.debug_text.is_some() && field.format_spec.is_none() => {
                Conversion::Repr
            }
            ConversionFlag::None => Conversion::None,
            ConversionFlag::Str => Conversion::Str,
            ConversionFlag::Repr => Conversion::Repr,
            ConversionFlag::Ascii => Conversion::Ascii,
        };
        self.within(field.range, |this| {
            let src = this.operand_for(dst, &field.expression);
            let Some(format_spec) = &field.format_spec else {
                return this.emit(Instr::Format { dst, src, conversion });
            };
            let (spec, mut pieces) = (this.temporary(), Vec::new());
            this.push_elements(&mut pieces, &format_spec.elements);
            this.join(spec, pieces);
            this.emit(Instr::FormatSpec { dst, src, spec, conversion });
        });
    }
}

fn push_text(pieces: &mut Vec<Piece<'_>>, text: &[u8]) {
    match pieces.last_mut() {
        Some(Piece::Text(last)) => last.extend(text),
        _ if text.is_empty() => {}
        _ => pieces.push(Piece::Text(text.into())),
    }
}
