//! The `match` statement.
//!
//! Captured values wait in temporaries, so that a pattern that fails binds nothing.

use ruff_python_ast::{self as ast, Pattern, Singleton};
use ruff_text_size::Ranged;

use super::Generator;
use super::display::Collection;
use crate::assemble::Label;
use crate::scopes::captured_name;
use crate::{Constant, Instr, Reg, Shape, fold, unparse};

/// Matching takes two slots for each.
const MAX_CLASS_PARTS: usize = 30_000;

/// The case being compiled: `names[i]` waits in the register `first + i`.
struct Case<'a> {
    names: Vec<&'a str>,
    first: Reg,
}

/// Numbers that are equal are one key, whatever their types.
fn as_key(key: Constant) -> Constant {
    match key {
        Constant::Bool(truth) => Constant::Int(truth.into()),
        Constant::Complex(real, imaginary) if f64::from_bits(imaginary) == 0.0 => {
            as_key(Constant::Float(real))
        }
        Constant::Float(bits) if f64::from_bits(bits) == f64::from(f64::from_bits(bits) as i32) => {
            Constant::Int(f64::from_bits(bits) as i64)
        }
        other => other,
    }
}

/// The patterns directly inside `pattern`, with only the first of alternatives.
fn parts(pattern: &Pattern) -> Vec<&Pattern> {
    match pattern {
        Pattern::MatchSequence(sequence) => sequence.patterns.iter().collect(),
        Pattern::MatchMapping(mapping) => mapping.patterns.iter().collect(),
        Pattern::MatchClass(ast::PatternMatchClass { arguments, .. }) => arguments
            .patterns
            .iter()
            .chain(arguments.keywords.iter().map(|keyword| &keyword.pattern))
            .collect(),
        Pattern::MatchAs(named) => named.pattern.as_deref().into_iter().collect(),
        Pattern::MatchOr(choice) => choice.patterns.iter().take(1).collect(),
        Pattern::MatchValue(_) | Pattern::MatchSingleton(_) | Pattern::MatchStar(_) => Vec::new(),
    }
}

impl<'a> Generator<'a> {
    pub(super) fn match_statement(&mut self, choice: &'a ast::StmtMatch) {
        let (subject, end) = (self.temporary(), self.label());
        self.expression(subject, &choice.subject);
        for (index, clause) in choice.cases.iter().enumerate() {
            let next = self.label();
            self.within(clause.pattern.range(), |this| {
                if clause.guard.is_none() && index + 1 < choice.cases.len() {
                    this.require_refutable(&clause.pattern);
                }
                this.emit(Instr::Nop);
                let names = this.captures(&clause.pattern);
                let case = Case { first: this.temporaries(names.len()), names };
                this.pattern(&clause.pattern, subject, &case, next);
                case.names
                    .iter()
                    .zip(case.first..Reg::MAX)
                    .for_each(|(name, src)| this.store_name(name, src));
            });
            clause.guard.iter().for_each(|guard| self.jump_if(guard, false, next));
            self.body(&clause.body);
            self.jump(end);
            self.place(next);
        }
        self.place(end);
    }

    fn require_refutable(&mut self, pattern: &Pattern) {
        self.within(pattern.range(), |this| match pattern {
            Pattern::MatchAs(named) => match (&named.pattern, &named.name) {
                (Some(inner), _) => this.require_refutable(inner),
                (None, Some(name)) => {
                    this.fail(format!("name capture '{name}' makes remaining patterns unreachable"))
                }
                (None, None) => this.fail("wildcard makes remaining patterns unreachable"),
            },
            Pattern::MatchOr(choice) => {
                choice.patterns.iter().for_each(|inner| this.require_refutable(inner))
            }
            _ => {}
        });
    }

    fn captures(&mut self, pattern: &'a Pattern) -> Vec<&'a str> {
        let mut names = Vec::new();
        self.add_captures(pattern, &mut names);
        names
    }

    fn add_captures(&mut self, pattern: &'a Pattern, names: &mut Vec<&'a str>) {
        parts(pattern).into_iter().for_each(|part| self.add_captures(part, names));
        let Some(name) = captured_name(pattern) else { return };
        if names.contains(&name.as_str()) {
            self.within(pattern.range(), |this| {
                this.fail(format!("multiple assignments to name '{name}' in pattern"))
            });
        }
        names.push(name);
    }

    fn capture(&mut self, pattern: &Pattern, src: Reg, case: &Case<'_>) {
        let index =
            captured_name(pattern).and_then(|name| case.names.iter().position(|&it| it == name.as_str()));
        index.into_iter().for_each(|index| self.copy(case.first + index as Reg, src));
    }

    /// Goes to `failed` unless `subject` matches.
    fn pattern(&mut self, pattern: &'a Pattern, subject: Reg, case: &Case<'_>, failed: Label) {
        if self.error.is_some() {
            return;
        }
        self.within(pattern.range(), |this| match pattern {
            Pattern::MatchValue(ast::PatternMatchValue { value, .. }) => {
                if value.is_f_string_expr() || value.is_t_string_expr() {
                    this.fail("patterns may only match literals and attribute lookups");
                }
                let b = this.operand(value);
                this.branch(Instr::JumpEq { a: subject, b, when: false, skip: 0 }, failed);
            }
            Pattern::MatchSingleton(singleton) => {
                let b = this.unit.top;
                this.push_constant(match singleton.value {
                    Singleton::None => Constant::None,
                    value => Constant::Bool(value == Singleton::True),
                });
                this.branch(Instr::JumpIs { a: subject, b, when: false, skip: 0 }, failed);
            }
            Pattern::MatchAs(_) | Pattern::MatchStar(_) => {
                parts(pattern).into_iter().for_each(|part| this.pattern(part, subject, case, failed));
                this.capture(pattern, subject, case);
            }
            Pattern::MatchOr(choice) => this.alternatives(&choice.patterns, subject, case, failed),
            Pattern::MatchSequence(_) | Pattern::MatchMapping(_) | Pattern::MatchClass(_) => {
                let (parts, has_rest, src) =
                    (parts(pattern), captured_name(pattern).is_some(), this.temporary());
                this.within(this.range, |this| {
                    let base = this.unit.top;
                    this.push_copy(subject);
                    let shape = this.push_operands(pattern);
                    this.emit(Instr::Match { dst: src, base, shape });
                });
                this.branch(Instr::JumpNone { src, when: true, skip: 0 }, failed);
                let count = parts.len() + usize::from(has_rest);
                let dst = this.temporaries(count);
                if count > 0 {
                    this.emit(Instr::Unpack { dst, src, count: count as u16 });
                }
                parts
                    .iter()
                    .zip(dst..Reg::MAX)
                    .for_each(|(part, item)| this.pattern(part, item, case, failed));
                this.capture(pattern, dst + parts.len() as Reg, case);
            }
        });
    }

    fn alternatives(&mut self, patterns: &'a [Pattern], subject: Reg, case: &Case<'_>, failed: Label) {
        let (matched, mut expected) = (self.label(), None);
        for (index, pattern) in patterns.iter().enumerate() {
            if index + 1 < patterns.len() {
                self.require_refutable(pattern);
            }
            let mut names = self.captures(pattern);
            names.sort_unstable();
            if *expected.get_or_insert_with(|| names.clone()) != names {
                self.fail("alternative patterns bind different names");
            }
            let next = self.label();
            self.pattern(pattern, subject, case, next);
            self.jump(matched);
            self.place(next);
        }
        self.jump(failed);
        self.place(matched);
    }

    /// Puts the operands of a pattern with parts in two new temporaries.
    fn push_operands(&mut self, pattern: &'a Pattern) -> Shape {
        let number = |count: usize| Constant::Int(count as i64);
        match pattern {
            Pattern::MatchSequence(ast::PatternMatchSequence { patterns, .. }) => {
                let star = patterns.iter().position(Pattern::is_match_star);
                if star != patterns.iter().rposition(Pattern::is_match_star) {
                    self.fail("multiple starred names in sequence pattern");
                }
                self.push_constant(number(star.unwrap_or(patterns.len())));
                self.push_constant(star.map_or(Constant::None, |star| number(patterns.len() - star - 1)));
                match star.map(|star| captured_name(&patterns[star])) {
                    None => Shape::Sequence,
                    Some(Some(_)) => Shape::Starred,
                    Some(None) => Shape::Skipping,
                }
            }
            Pattern::MatchMapping(mapping) => {
                let mut literals = hashbrown::HashSet::new();
                for key in &mapping.keys {
                    if fold::constant(key).is_some_and(|key| !literals.insert(as_key(key))) {
                        let text = unparse::annotation(self.source, key);
                        self.fail(format!("mapping pattern checks duplicate key ({text})"));
                    }
                }
                let keys = self.temporary();
                self.within(self.range, |this| this.collection(keys, Collection::Tuple, &mapping.keys));
                self.push_constant(Constant::Bool(mapping.rest.is_some()));
                let may_clash = mapping.keys.len() > literals.len().max(1);
                if may_clash { Shape::ComputedMapping } else { Shape::Mapping }
            }
            Pattern::MatchClass(class) => {
                let mut names = vec![Constant::None; class.arguments.patterns.len()];
                if names.len() + class.arguments.keywords.len() > MAX_CLASS_PARTS {
                    self.fail(format!("too many parts in a class pattern (the limit is {MAX_CLASS_PARTS})"));
                }
                for keyword in &class.arguments.keywords {
                    let name = Constant::Str(keyword.attr.to_string());
                    if names.contains(&name) {
                        self.fail(format!("attribute name repeated in class pattern: {}", keyword.attr));
                    }
                    names.push(name);
                }
                self.push_expression(&class.cls);
                self.push_constant(Constant::Tuple(names));
                Shape::Class
            }
            _ => unreachable!("other patterns test the subject itself"),
        }
    }
}
