//! An interpreter that walks a tree, on the public API alone.
//!
//! A function is a frame with one step. Each `while` is a frame of its own, which shares the function's slots
//! and makes one round in each step.

use tracewright::{Flow, Frame, Gc, Object, Quasi, Site, Slots, Traced, Value, new, run, traced};

#[derive(Object)]
pub struct Node {
    kind: Kind,
}

#[derive(Clone, Copy, Traced)]
enum Kind {
    Number(i64),
    Get(u16),
    Set(u16, Gc<Node>),
    Binary(char, Gc<Node>, Gc<Node>),
    Both(Gc<Node>, Gc<Node>),
    If {
        test: Gc<Node>,
        then: Gc<Node>,
        otherwise: Gc<Node>,
    },
    While {
        test: Gc<Node>,
        body: Gc<Node>,
        site: Gc<Site>,
    },
    /// Calls the one function again.
    Recur(Gc<Function>, Gc<Node>),
    Return(Gc<Node>),
}

/// A function of `a`, with the variables `a` to `h`.
#[derive(Object)]
pub struct Function {
    body: Quasi<Option<Gc<Node>>>,
    site: Gc<Site>,
}

const VARIABLES: u16 = 8;

#[derive(Clone, Copy, Traced, Debug, PartialEq)]
pub enum Unwind {
    Return(i64),
    DivisionByZero,
    TooDeep,
}

#[traced]
impl Node {
    fn evaluate(&self, slots: Slots) -> Result<i64, Unwind> {
        match self.kind {
            Kind::Number(number) => Ok(number),
            Kind::Get(variable) => Ok(slots.get(variable).as_int().unwrap_or(0)),
            Kind::Set(variable, value) => {
                let value = value.evaluate(slots)?;
                slots.set(variable, Value::int(value));
                Ok(value)
            }
            Kind::Binary(operator, left, right) => {
                binary(operator, left.evaluate(slots)?, right.evaluate(slots)?)
            }
            Kind::Both(first, second) => {
                first.evaluate(slots)?;
                second.evaluate(slots)
            }
            Kind::If { test, then, otherwise } => {
                if test.evaluate(slots)? != 0 {
                    then.evaluate(slots)
                } else {
                    otherwise.evaluate(slots)
                }
            }
            Kind::While { test, body, site } => run(site, Repetition { test, body, site, slots }),
            Kind::Recur(function, argument) => call(function, argument.evaluate(slots)?),
            Kind::Return(value) => Err(Unwind::Return(value.evaluate(slots)?)),
        }
    }
}

#[traced]
fn binary(operator: char, left: i64, right: i64) -> Result<i64, Unwind> {
    Ok(match operator {
        '+' => left.wrapping_add(right),
        '-' => left.wrapping_sub(right),
        '*' => left.wrapping_mul(right),
        '<' => (left < right) as i64,
        _ => left.checked_rem(right).ok_or(Unwind::DivisionByZero)?,
    })
}

/// Calls a function.
#[traced]
pub fn call(function: Gc<Function>, argument: i64) -> Result<i64, Unwind> {
    let slots = Slots::reserve(VARIABLES);
    slots.set(0, Value::int(argument));
    run(function.site, Invocation { function, slots })
}

#[derive(Clone, Copy, Traced)]
struct Invocation {
    #[green]
    function: Gc<Function>,
    slots: Slots,
}

#[traced]
impl Frame for Invocation {
    type Output = Result<i64, Unwind>;

    fn step(&mut self) -> Flow<Self::Output> {
        Flow::Done(match self.function.body.get().unwrap().evaluate(self.slots) {
            Err(Unwind::Return(value)) => Ok(value),
            other => other,
        })
    }

    fn overflow() -> Self::Output {
        Err(Unwind::TooDeep)
    }
}

#[derive(Clone, Copy, Traced)]
struct Repetition {
    #[green]
    test: Gc<Node>,
    #[green]
    body: Gc<Node>,
    #[green]
    site: Gc<Site>,
    slots: Slots,
}

#[traced]
impl Frame for Repetition {
    type Output = Result<i64, Unwind>;
    const SHARES_SLOTS: bool = true;

    fn step(&mut self) -> Flow<Self::Output> {
        let round = match self.test.evaluate(self.slots) {
            Ok(0) => return Flow::Done(Ok(0)),
            Ok(_) => self.body.evaluate(self.slots),
            failed => failed,
        };
        if round.is_ok() { Flow::Loop(self.site) } else { Flow::Done(round) }
    }

    fn overflow() -> Self::Output {
        Err(Unwind::TooDeep)
    }
}

/// Reads the body of a function, in prefix notation with brackets. It serves tests, and panics on bad input.
pub fn parse(source: &str) -> Gc<Function> {
    let function = new!(Function { body: None, site: Site::new() });
    let spaced = source.replace('(', " ( ").replace(')', " ) ");
    function.body.set(expression(&mut spaced.split_whitespace(), function));
    function
}

/// The next expression, or nothing at a closing bracket.
fn expression(words: &mut std::str::SplitWhitespace, function: Gc<Function>) -> Option<Gc<Node>> {
    let variable = |name: &str| u16::from(name.as_bytes()[0] - b'a');
    let kind = match words.next()? {
        ")" => return None,
        "(" => {
            let head = words.next().expect("an operator");
            let target = (head == "set").then(|| variable(words.next().expect("a variable")));
            let mut next = || expression(words, function);
            if head == "do" {
                return std::iter::from_fn(next)
                    .reduce(|first, second| new!(Node { kind: Kind::Both(first, second) }));
            }
            let mut operand = || next().expect("an operand");
            let kind = match (head, target) {
                (_, Some(target)) => Kind::Set(target, operand()),
                ("if", _) => Kind::If { test: operand(), then: operand(), otherwise: operand() },
                ("while", _) => Kind::While { test: operand(), body: operand(), site: Site::new() },
                ("recur", _) => Kind::Recur(function, operand()),
                ("return", _) => Kind::Return(operand()),
                _ => Kind::Binary(head.parse().expect("an operator"), operand(), operand()),
            };
            assert!(next().is_none(), "{head} has too many operands");
            kind
        }
        word => word.parse().map_or_else(|_| Kind::Get(variable(word)), Kind::Number),
    };
    Some(new!(Node { kind }))
}
