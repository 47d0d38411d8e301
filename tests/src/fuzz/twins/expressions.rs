//! Generates expressions and patterns. An expression needs no brackets around it to be an operand.

use super::check::interesting;
use super::generate::{Generator, Label};
use super::source::part;
use super::types::{self, INTEGERS, LINK, NODE, OPTION, OTHERS, PAIR, RESULT, Type, simplest};

impl Generator {
    pub fn expression(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 || self.fuel == 0 {
            return part(&simplest(ty), &self.leaf(ty));
        }
        self.fuel -= 1;
        let depth = depth - 1;
        let text = match self.random.u8(..32) {
            0..=2 => self.leaf(ty),
            3 | 4 => format!("({})", self.branch(Some(ty), depth)),
            5..=7 => format!("({})", self.choice(Some(ty), depth)),
            8 => format!("({})", self.block(Some(ty), depth)),
            9 => self.breakable(ty, depth),
            10 => self.form("exchange({}, &mut {&@})", ty, depth),
            11..=13 => self.call(ty, depth),
            14 | 15 if self.returns == OPTION => self.form("{bool}.then_some({})?", ty, depth),
            14 | 15 if self.returns == RESULT => self.form("({Result<i64, u8>}?, {}).1", ty, depth),
            16..=23 if ty == "bool" => {
                let (operand, operator) =
                    (self.pick(&INTEGERS), self.pick(&["<", "<=", ">", ">=", "==", "!="]));
                self.form(&format!("({{}} {operator} {{}})"), operand, depth)
            }
            24 | 25 if ty == "bool" => {
                let matched = self.any_type();
                let value = self.expression(matched, depth);
                format!("matches!({value}, {})", self.scoped(|it| it.pattern(matched, &mut Vec::new())))
            }
            _ => {
                let list = self.pick(&types::forms(ty, self.may_overflow));
                self.one_of(list, ty, depth)
            }
        };
        part(&simplest(ty), &text)
    }

    pub fn one_of(&mut self, forms: &str, ty: Type, depth: u32) -> String {
        let form = self.pick(&forms.split("; ").collect::<Vec<_>>());
        self.form(form, ty, depth)
    }

    /// Fills in a form, or gives a leaf if there is no place for it to lend.
    fn form(&mut self, form: &str, own: Type, depth: u32) -> String {
        let form = form.replace('@', own);
        let (mut text, mut rest) = (String::new(), form.as_str());
        let opens =
            |rest: &str| rest.match_indices('{').map(|it| it.0).find(|&at| !rest[at..].starts_with("{ "));
        while let Some(start) = opens(rest) {
            let (hole, after) = rest[start + 1..].split_once('}').expect("a hole ends");
            text += &rest[..start];
            let ty = match hole.trim_start_matches(['!', '&']) {
                "" => own,
                "int" => self.pick(&INTEGERS),
                name => INTEGERS.into_iter().chain(OTHERS).find(|&ty| ty == name).expect("a known type"),
            };
            text += &match hole.chars().next() {
                Some('!') => self.frozen(|it| it.expression(ty, depth)),
                Some('&') => match self.place(ty, true) {
                    Some(place) => place,
                    None => return self.leaf(own),
                },
                _ => self.expression(ty, depth),
            };
            rest = after;
        }
        text + rest
    }

    fn leaf(&mut self, ty: Type) -> String {
        let is_integer = INTEGERS.contains(&ty);
        match (self.place(ty, false), self.random.u8(..8)) {
            (_, 0) if is_integer => format!("({}{ty})", self.literal(ty)),
            (Some(place), 0..7) => place,
            (None, 1..6) if is_integer => {
                let wider = self.pick(&INTEGERS);
                format!("({} as {ty})", self.leaf(wider))
            }
            _ => types::varying(ty).replace('@', ty),
        }
    }

    /// A number that an integer type holds.
    fn literal(&mut self, ty: Type) -> i128 {
        let spare = 128 - ty[1..].parse().unwrap_or(64);
        let high = i128::from(interesting(&mut self.random)) << spare;
        if ty.starts_with('i') { high >> spare } else { (high as u128 >> spare) as i128 }
    }

    fn call(&mut self, ty: Type, depth: u32) -> String {
        if self.helpers.is_empty() {
            return self.leaf(ty);
        }
        let index = self.random.usize(..self.helpers.len());
        let helper = self.helpers[index];
        let (a, other) = (self.expression("i64", depth), self.expression(helper.takes, depth));
        let lent = self.place(helper.borrows, true);
        let call = match (lent, self.random.u8(..3)) {
            (Some(place), 0 | 1) if place == "(*p)" => format!("helper{index}(w, {a}, {other}, p)"),
            (Some(place), 0 | 1) => format!("helper{index}(w, {a}, {other}, &mut {place})"),
            _ if ty == "i64" => return format!("call_guest(w, traced_fn!(|w, a| guest{index}(w, a)), {a})"),
            _ => return self.form(&format!("(guest{index}(w, {{i64}}), {{}}).1"), ty, 0),
        };
        match ty {
            _ if ty == helper.returns => call,
            _ if INTEGERS.contains(&ty) => {
                format!("({} as {ty})", Generator::observed(&call, helper.returns))
            }
            _ => format!("(note(w, {}), {}).1", Generator::observed(&call, helper.returns), self.leaf(ty)),
        }
    }

    /// A labelled block, or a `loop` that makes one round.
    fn breakable(&mut self, ty: Type, depth: u32) -> String {
        let name = self.label_name();
        self.labels.push(Label { name, gives: Some(ty) });
        let body = self.scoped(|it| format!("{}\n{}", it.jump(depth), it.block(Some(ty), depth)));
        self.labels.pop();
        match self.random.bool() {
            true => format!("({name}: {{\n{body}\n}})"),
            false => format!("({name}: loop {{ break ({{\n{body}\n}}); }})"),
        }
    }

    /// An `if`, with any mixture of tests and `let`s.
    pub fn branch(&mut self, ty: Option<Type>, depth: u32) -> String {
        let taken = self.scoped(|it| {
            let test = |it: &mut Generator| {
                if it.random.u8(..3) > 0 {
                    return it.expression("bool", depth);
                }
                let matched = it.any_type();
                let value = it.expression(matched, depth);
                format!("let {} = {value}", it.pattern(matched, &mut Vec::new()))
            };
            let tests: Vec<String> = (0..it.random.u8(1..=2)).map(|_| test(it)).collect();
            format!("if {} {}", tests.join(" && "), it.block(ty, depth))
        });
        if ty.is_none() && self.random.bool() {
            taken
        } else {
            format!("{taken} else {}", self.block(ty, depth))
        }
    }

    pub fn choice(&mut self, ty: Option<Type>, depth: u32) -> String {
        let matched = self.any_type();
        let mut text = format!("match {} {{\n", self.expression(matched, depth));
        for _ in 0..self.random.u8(1..4) {
            text += &self.scoped(|it| {
                let pattern = it.arm_pattern(matched);
                let guard = (it.random.u8(..4) == 0).then(|| it.frozen(|it| it.expression("bool", depth)));
                let guard = guard.map_or(String::new(), |guard| format!(" if {guard}"));
                part("", &format!("{pattern}{guard} => {}\n", it.block(ty, depth)))
            });
        }
        text + &format!("_ => {}\n}}", self.block(ty, depth))
    }

    /// An arm alone may bind one name from several places.
    fn arm_pattern(&mut self, ty: Type) -> String {
        if ty == "Shape" && self.random.u8(..3) == 0 {
            let name = self.variable_name();
            self.declare(name, "i64", false);
            return format!("Shape::One({name}) | Shape::Two(0..=9 | 255, {name})");
        }
        self.pattern(ty, &mut Vec::new())
    }

    /// A pattern, whose bindings come into scope. It does not bind the names that are `taken`.
    pub fn pattern(&mut self, ty: Type, taken: &mut Vec<&'static str>) -> String {
        let mut inner = |it: &mut Generator, ty: Type| {
            let name = it.variable_name();
            match it.random.u8(..6) {
                0 => "_".to_owned(),
                kind @ 1..=3 if !taken.contains(&name) => {
                    taken.push(name);
                    it.declare(name, ty, kind == 1);
                    match kind {
                        1 => format!("mut {name}"),
                        2 if INTEGERS.contains(&ty) => format!("{name} @ {}", it.number_pattern(ty)),
                        _ => name.to_owned(),
                    }
                }
                _ => it.pattern(ty, taken),
            }
        };
        match (ty, self.random.u8(..4)) {
            ("bool", kind) => (kind < 2).to_string(),
            ("char", _) => self.pick(&["'a'", "'\\0'..='\\x07'", "('\\x01' | '\\u{80}'..)"]).to_owned(),
            ("Colour", _) => self.pick(&["Colour::Red", "(Colour::Green | Colour::Blue)"]).to_owned(),
            ("Value", _) => "Value::EMPTY".to_owned(),
            ("f64" | NODE, _) => "_".to_owned(),
            (OPTION | LINK, 0) => "None".to_owned(),
            (OPTION, _) => format!("Some({})", inner(self, "i64")),
            (LINK, _) => format!("Some({})", inner(self, NODE)),
            (RESULT, 0) => format!("Err({})", inner(self, "u8")),
            (RESULT, _) => format!("Ok({})", inner(self, "i64")),
            (PAIR, _) => format!("({}, {})", inner(self, "i64"), inner(self, "u8")),
            ("Point", _) => format!("Point {{ pair: {}, x: {}, .. }}", inner(self, PAIR), inner(self, "i32")),
            ("Shape", 0) => "Shape::Empty".to_owned(),
            ("Shape", 1) => format!("Shape::One({})", inner(self, "i64")),
            ("Shape", 2) => format!("Shape::Two({}, {})", inner(self, "u8"), inner(self, "i64")),
            ("Shape", _) => {
                format!("Shape::Named {{ area: {}, width: {} }}", inner(self, "f64"), inner(self, "i16"))
            }
            _ => self.number_pattern(ty),
        }
    }

    fn number_pattern(&mut self, ty: Type) -> String {
        let (first, second) = (self.literal(ty), self.literal(ty));
        let (low, high) = (first.min(second), first.max(second));
        match self.random.u8(..8) {
            0 => format!("({first} | {second})"),
            1 | 2 => format!("{low}..={high}"),
            3 if low < high => format!("{low}..{high}"),
            4 => format!("({first}..)"),
            5 => format!("(..={first})"),
            6 if ty == "i64" => self.pick(&["LIMIT", "(i64::MIN..LIMIT)", "i64::MAX"]).to_owned(),
            _ => first.to_string(),
        }
    }
}
