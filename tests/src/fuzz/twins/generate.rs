//! Generates a case: its functions and statements, and the scopes that keep them well typed.
//!
//! A case is the body of a `macro_rules`, so that `$name` and `$label` are distinct from, though spelt like,
//! a local and a label of its own. Every function has the world in `w` and a number in `a`.

use fastrand::Rng;

use super::source::{Source, part};
use super::types::{EFFECTS, FIELDS, INTEGERS, OPTION, OTHERS, RESULT, Type, simplest, varying};

#[derive(Clone, Copy)]
struct Variable {
    name: &'static str,
    ty: Type,
    is_mutable: bool,
}

#[derive(Clone, Copy)]
pub struct Label {
    pub name: &'static str,
    /// The type that `break` must give. Without one it is a loop, which may be continued.
    pub gives: Option<Type>,
}

#[derive(Clone, Copy)]
pub struct Helper {
    pub takes: Type,
    pub borrows: Type,
    pub returns: Type,
}

pub struct Generator {
    pub random: Rng,
    pub may_overflow: bool,
    /// How many more compound expressions and statements the function may have.
    pub fuel: u32,
    pub returns: Type,
    pub labels: Vec<Label>,
    pub helpers: Vec<Helper>,
    variables: Vec<Variable>,
    /// The number of variables, from the first, that may not be assigned just now.
    frozen: usize,
}

const DEPTH: u32 = 3;

pub fn case(seed: u64, checks_overflow: bool) -> Source {
    let mut it = Generator {
        random: Rng::with_seed(seed),
        may_overflow: !checks_overflow,
        fuel: 0,
        returns: OPTION,
        labels: Vec::new(),
        helpers: Vec::new(),
        variables: Vec::new(),
        frozen: 0,
    };
    let helpers: String = (0..it.random.usize(..3)).map(|index| it.helper(index)).collect();
    let body = it.function(&[("b", "i64"), ("f", "f64")], OPTION, 40);
    let promotion = if it.random.bool() { part("", "let w = promote(w);") } else { String::new() };
    Source::new(format!(
        "macro_rules! define {{ ($name:ident, $label:lifetime, $sum:expr) => {{\n{helpers}\
         #[traced(unroll)]\nfn body(w: Gc<World>, a: i64, mut b: i64, mut f: f64) -> Option<i64> {{\n{promotion}\n{body}\n}}\n\
         #[traced]\npub fn case(w: Gc<World>, a: i64, b: i64, f: f64) -> Option<u64> {{ Some(body(w, a, b, f)? as u64) }}\n\
         }} }}\ndefine!(v0, 'first, 1 + 2);\n"
    ))
}

impl Generator {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    pub fn any_type(&mut self) -> Type {
        if self.random.bool() { self.pick(&INTEGERS) } else { self.pick(&OTHERS) }
    }

    pub fn variable_name(&mut self) -> &'static str {
        self.pick(&["v0", "$name", "v1", "v2", "v3", "v4", "v5", "r#type"])
    }

    pub fn label_name(&mut self) -> &'static str {
        self.pick(&["'first", "$label", "'second"])
    }

    pub fn declare(&mut self, name: &'static str, ty: Type, is_mutable: bool) {
        self.variables.push(Variable { name, ty, is_mutable });
    }

    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Generator) -> T) -> T {
        let outer = self.variables.len();
        let result = inside(self);
        self.variables.truncate(outer);
        result
    }

    pub fn frozen<T>(&mut self, inside: impl FnOnce(&mut Generator) -> T) -> T {
        let outer = std::mem::replace(&mut self.frozen, self.variables.len());
        let result = inside(self);
        self.frozen = outer;
        result
    }

    /// The variables that no later one hides.
    fn visible(&self) -> Vec<Variable> {
        let shown = |(index, variable): (usize, &Variable)| {
            let is_hidden = self.variables[index + 1..].iter().any(|later| later.name == variable.name);
            (!is_hidden)
                .then_some(Variable { is_mutable: variable.is_mutable && index >= self.frozen, ..*variable })
        };
        self.variables.iter().enumerate().filter_map(shown).collect()
    }

    fn places(&self, to_write: bool) -> Vec<(String, Type)> {
        let within = |Variable { name, ty, .. }| {
            let fields = FIELDS.iter().filter(move |field| field.0 == ty);
            fields.map(move |field| (format!("{name}{}", field.1), field.2)).chain([(name.to_owned(), ty)])
        };
        self.visible()
            .into_iter()
            .filter(|variable| variable.is_mutable || !to_write)
            .flat_map(within)
            .collect()
    }

    /// A variable or a field of one.
    pub fn place(&mut self, ty: Type, to_write: bool) -> Option<String> {
        let places: Vec<_> = self.places(to_write).into_iter().filter(|place| place.1 == ty).collect();
        self.random.choice(places).map(|place| place.0)
    }

    /// A `u64` that depends on all of a value.
    pub fn observed(value: &str, ty: Type) -> String {
        match INTEGERS.contains(&ty) || ty == "bool" || ty == "char" {
            true => format!("({value} as u64)"),
            false => format!("{value}.observe()"),
        }
    }

    /// A function that borrows a place, and one that calls it with a place of its own.
    fn helper(&mut self, index: usize) -> String {
        let (takes, borrows, other) = (self.any_type(), self.any_type(), self.any_type());
        let returns = self.pick(&[OPTION, RESULT, other]);
        let body = self.function(&[("b", takes), ("(*p)", borrows)], returns, 12);
        self.helpers.push(Helper { takes, borrows, returns });
        let [taken, lent] = [takes, borrows].map(|ty| varying(ty).replace('@', ty));
        let (call, left) =
            (format!("helper{index}(w, a, {taken}, &mut p)"), Generator::observed("p", borrows));
        let result = Generator::observed(&call, returns);
        format!(
            "#[traced(unroll)]\nfn helper{index}(w: Gc<World>, a: i64, mut b: {takes}, p: &mut {borrows}) -> {returns} {{\n{body}\n}}\n\
             #[traced]\nfn guest{index}(w: Gc<World>, a: i64) -> i64 {{ let mut p = {lent}; mix({result}, {left}) as i64 }}\n"
        )
    }

    fn function(&mut self, parameters: &[(&'static str, Type)], returns: Type, fuel: u32) -> String {
        (self.returns, self.fuel) = (returns, fuel);
        self.variables.clear();
        self.declare("a", "i64", false);
        parameters.iter().for_each(|&(name, ty)| self.declare(name, ty, true));
        let mut lines = Vec::new();
        while self.fuel > 0 {
            lines.push(self.statement(DEPTH));
        }
        let note =
            |Variable { name, ty, .. }| part("", &format!("note(w, {});", Generator::observed(name, ty)));
        lines.extend(self.visible().into_iter().skip(1).map(note));
        self.fuel = 3;
        lines.push(self.expression(returns, DEPTH));
        part(&simplest(returns), &lines.join("\n"))
    }

    /// A block that gives a value of `ty`, or with none is a list of statements.
    pub fn block(&mut self, ty: Option<Type>, depth: u32) -> String {
        self.scoped(|it| {
            let count = if ty.is_some() { it.random.u8(..4) / 2 } else { it.random.u8(1..3) };
            let count = if it.fuel == 0 { u8::from(ty.is_none()) } else { count };
            let mut lines: Vec<String> = (0..count).map(|_| it.statement(depth)).collect();
            lines.extend(ty.map(|ty| it.expression(ty, depth)));
            format!("{{ {} }}", lines.join("\n"))
        })
    }

    fn statement(&mut self, depth: u32) -> String {
        self.fuel = self.fuel.saturating_sub(1);
        let is_simple = depth == 0 || self.fuel == 0;
        let text = match self.random.u8(..if is_simple { 11 } else { 18 }) {
            0..=4 => return self.binding(depth),
            5..=8 => self.assignment(depth),
            9 | 10 => self.one_of(EFFECTS, "i64", depth) + ";",
            11 | 12 => self.branch(None, depth - 1),
            13 => self.choice(None, depth - 1),
            14 | 15 => self.repetition(depth - 1),
            16 => self.jump(depth - 1),
            _ => return self.let_else(depth - 1),
        };
        part("", &text)
    }

    /// It is never pruned, as later code may use its name.
    fn binding(&mut self, depth: u32) -> String {
        let (name, ty, kind) = (self.variable_name(), self.any_type(), self.random.u8(..6));
        let value = self.expression(ty, depth);
        self.declare(name, ty, kind > 1);
        match kind {
            0 => format!("let {name} = {value};"),
            1 => format!("let early = {value}; let {name}: {ty}; {name} = early;"),
            _ => format!("let mut {name}: {ty} = {value};"),
        }
    }

    fn let_else(&mut self, depth: u32) -> String {
        let ty = self.pick(&OTHERS);
        let (value, otherwise) = (self.expression(ty, depth), self.expression(self.returns, 0));
        format!("let {} = {value} else {{ return {otherwise} }};", self.pattern(ty, &mut Vec::new()))
    }

    fn assignment(&mut self, depth: u32) -> String {
        let places = self.places(true);
        let Some((place, ty)) = self.random.choice(places) else { return String::new() };
        let forms = match ty {
            "f64" => "= {}; += {}; -= {}; *= {}; /= {}; %= {}",
            "bool" => "= {}; &= {}; |= {}; ^= {}",
            _ if !INTEGERS.contains(&ty) => "= {}",
            _ if self.may_overflow && self.random.bool() => "+= {}; -= {}; *= {}; <<= {int}; >>= {int}",
            _ => {
                "= {}; = {}; = {}; ^= {}; |= {}; &= {}; /= {} & 7 | 1; %= {} & 63 | 1; <<= {int} & 7; >>= {int} & 7"
            }
        };
        format!("{place} {};", self.one_of(forms, ty, depth))
    }

    fn repetition(&mut self, depth: u32) -> String {
        let (ty, label, name) = (self.pick(&INTEGERS), self.label_name(), self.variable_name());
        let (bound, kind) = (self.expression(ty, depth), self.random.u8(..4));
        self.labels.push(Label { name: label, gives: None });
        let body = self.scoped(|it| {
            it.declare(name, ty, false);
            it.block(None, depth)
        });
        self.labels.pop();
        match kind {
            0 => format!("{label}: for {name} in 0..{bound} & 3 {body}"),
            1 => format!("{label}: for {name} in ({bound} & 3..3).rev() {body}"),
            2 => format!(
                "let mut left = {bound} & 3; {label}: while left > 0 {{ left -= 1; let {name} = left; {body} }}"
            ),
            _ => format!(
                "let mut left = {bound} & 3; {label}: loop {{ if left == 0 {{ break; }} left -= 1; let {name} = left; {body} }}"
            ),
        }
    }

    /// A conditional `break`, `continue` or `return`.
    pub fn jump(&mut self, depth: u32) -> String {
        let (condition, named) = (self.expression("bool", depth), self.random.choice(self.labels.clone()));
        let innermost =
            named.and_then(|named| self.labels.iter().rfind(|label| label.name == named.name).copied());
        let jump = match innermost {
            Some(Label { name, gives: Some(ty) }) => format!("break {name} ({})", self.expression(ty, depth)),
            Some(Label { name, gives: None }) => format!("{} {name}", self.pick(&["break", "continue"])),
            None => format!("return {}", self.expression(self.returns, depth)),
        };
        part("", &format!("if {condition} {{ {jump}; }}"))
    }
}
