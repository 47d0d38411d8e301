//! Compiles source text to register code in one pass. The JIT asks nothing of it but to mark back edges.
//!
//! Registers are used as a stack: variables at the bottom, and temporaries above them.

use crate::bytecode::{Constant, Fault, Function, Instruction, Op, Operator, Register};
use crate::lexer::{Token, tokens};

type Compiled<T = ()> = Result<T, Fault>;

const KEYWORDS: [&str; 12] =
    ["class", "else", "false", "fn", "if", "let", "nil", "print", "return", "true", "var", "while"];
const MOST_REGISTERS: Register = 250;

/// Each with its precedence. `>` is `<` with its operands swapped.
const OPERATORS: [(&str, u8, Operator); 11] = [
    ("==", 1, Operator::Equal),
    ("!=", 1, Operator::NotEqual),
    ("<", 1, Operator::Less),
    (">", 1, Operator::Less),
    ("<=", 1, Operator::LessOrEqual),
    (">=", 1, Operator::LessOrEqual),
    ("+", 2, Operator::Add),
    ("-", 2, Operator::Subtract),
    ("*", 3, Operator::Multiply),
    ("/", 3, Operator::Divide),
    ("%", 3, Operator::Remainder),
];

/// A function that is being compiled.
#[derive(Default)]
struct Scope<'a> {
    function: Function,
    /// For each register that is a variable: its name, where it came into scope, and whether closures share it.
    variables: Vec<(&'a str, u32, bool)>,
    captured: Vec<&'a str>,
    /// The first free register.
    top: Register,
}

struct Compiler<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
    scope: Scope<'a>,
    outer: Vec<Scope<'a>>,
    /// The number of blocks around the current statement. What is defined outside all of them is global.
    blocks: usize,
}

pub fn compile(source: &str) -> Compiled<Function> {
    let mut compiler =
        Compiler { tokens: tokens(source)?, next: 0, scope: Scope::default(), outer: Vec::new(), blocks: 0 };
    while !compiler.peek().is_empty() {
        compiler.statement()?;
    }
    compiler.end_function("main")?;
    Ok(compiler.scope.function)
}

impl<'a> Compiler<'a> {
    fn peek(&self) -> &'a str {
        self.tokens[self.next].text
    }

    fn accept(&mut self, text: &str) -> bool {
        let is_next = self.peek() == text;
        self.next += usize::from(is_next);
        is_next
    }

    fn fault<T>(&self, message: &str) -> Compiled<T> {
        Err(Fault { line: self.tokens[self.next].line, message: message.to_owned() })
    }

    fn expect(&mut self, text: &str) -> Compiled {
        if self.accept(text) { Ok(()) } else { self.fault(&format!("expected `{text}`")) }
    }

    fn name(&mut self) -> Compiled<&'a str> {
        let name = self.peek();
        if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') || KEYWORDS.contains(&name) {
            return self.fault("expected a name");
        }
        self.next += 1;
        Ok(name)
    }

    fn check_nesting(&self) -> Compiled {
        if tracewright::stack_is_low() || self.outer.len() > 100 {
            self.fault("this is nested too deeply")
        } else {
            Ok(())
        }
    }

    fn emit(&mut self, op: Op) -> usize {
        let (line, first_dead) = (self.tokens[self.next.saturating_sub(1)].line, self.scope.top);
        self.scope.function.instructions.push(Instruction { op, line, first_dead });
        self.scope.function.instructions.len() - 1
    }

    /// Emits an instruction whose result goes to `to`, and frees the registers above that.
    fn produce(&mut self, to: Register, op: Op) -> Compiled<Register> {
        if to >= MOST_REGISTERS {
            return self.fault(&format!("a function may hold {MOST_REGISTERS} values at once"));
        }
        self.emit(op);
        self.scope.top = to + 1;
        self.scope.function.registers = self.scope.function.registers.max(to + 1);
        Ok(to)
    }

    fn here(&self) -> u32 {
        self.scope.function.instructions.len() as u32
    }

    /// Aims an earlier jump at the next instruction.
    fn land(&mut self, jump: usize) {
        let here = self.here();
        if let Op::Jump { target } | Op::JumpUnless { target, .. } =
            &mut self.scope.function.instructions[jump].op
        {
            *target = here;
        }
    }

    fn constant(&mut self, constant: Constant) -> Compiled<u16> {
        let index = self.scope.function.constants.len().try_into();
        self.scope.function.constants.push(constant);
        index.or_else(|_| self.fault("a function may have 65,536 names and constants"))
    }

    fn text(&mut self, text: &str) -> Compiled<u16> {
        self.constant(Constant::Text(text.to_owned()))
    }

    fn load(&mut self, constant: Constant) -> Compiled<Register> {
        let (to, index) = (self.scope.top, self.constant(constant)?);
        self.produce(to, Op::Constant { to, index })
    }

    fn statement(&mut self) -> Compiled {
        self.check_nesting()?;
        let is_shared = self.accept("var");
        if is_shared || self.accept("let") {
            let name = self.name()?;
            self.expect("=")?;
            let value = self.argument()?;
            self.define(name, value, is_shared)?;
            self.expect(";")?;
        } else if self.accept("fn") {
            let name = self.name()?;
            let closure = self.function(name)?;
            self.define(name, closure, false)?;
        } else if self.accept("class") {
            self.class()?;
        } else if self.accept("if") {
            let skip = self.conditional_block()?;
            let end = self.accept("else").then(|| self.emit(Op::Jump { target: 0 }));
            self.land(skip);
            if let Some(end) = end {
                if self.peek() == "if" {
                    self.statement()?
                } else {
                    self.block()?
                }
                self.land(end);
            }
        } else if self.accept("while") {
            let (target, n) = (self.here(), self.scope.function.loops);
            self.scope.function.loops =
                n.checked_add(1).map_or_else(|| self.fault("there are too many loops"), Ok)?;
            let exit = self.conditional_block()?;
            self.emit(Op::Repeat { target, n });
            self.land(exit);
        } else {
            self.simple_statement()?;
            self.expect(";")?;
        }
        self.scope.top = self.scope.variables.len() as Register;
        Ok(())
    }

    fn simple_statement(&mut self) -> Compiled {
        let op = if self.accept("print") {
            Op::Print { from: self.expression(0)? }
        } else if self.accept("return") {
            Op::Return { from: self.expression(0)? }
        } else if self.tokens.get(self.next + 1).is_some_and(|token| token.text == "=") {
            let name = self.name()?;
            self.expect("=")?;
            let from = self.expression(0)?;
            match self.is_shared(name) {
                Some(true) => Op::SetShared { variable: self.variable(name)?, from },
                Some(false) if let Some(to) = self.local(name) => Op::Move { to, from },
                Some(false) => return self.fault("a closure can assign only to what `var` has declared"),
                None => Op::SetGlobal { name: self.text(name)?, from },
            }
        } else {
            return self.postfix(true).map(drop);
        };
        self.emit(op);
        Ok(())
    }

    /// Ends the scope of all but the first `count` variables.
    fn forget(&mut self, count: usize) {
        let (end, Scope { function, variables, .. }) = (self.here(), &mut self.scope);
        for (register, (name, start, _)) in (count as Register..).zip(variables.drain(count..)) {
            function.variables.push((name.to_owned(), register, start..end));
        }
    }

    /// Names the value in the top register.
    fn define(&mut self, name: &'a str, from: Register, is_shared: bool) -> Compiled {
        if self.blocks > 0 {
            if is_shared {
                self.emit(Op::Share { register: from });
            }
            self.scope.variables.push((name, self.here(), is_shared));
        } else {
            let name = self.text(name)?;
            self.emit(Op::SetGlobal { name, from });
        }
        Ok(())
    }

    fn block(&mut self) -> Compiled {
        self.expect("{")?;
        let variables = self.scope.variables.len();
        self.blocks += 1;
        while !self.accept("}") {
            self.statement()?;
        }
        self.blocks -= 1;
        self.forget(variables);
        self.scope.top = variables as Register;
        Ok(())
    }

    /// A test and a block. It gives the jump that skips the block.
    fn conditional_block(&mut self) -> Compiled<usize> {
        let test = self.expression(0)?;
        let skip = self.emit(Op::JumpUnless { test, target: 0 });
        self.scope.top = self.scope.variables.len() as Register;
        self.block().map(|()| skip)
    }

    fn class(&mut self) -> Compiled {
        let (class, base) = (self.name()?, self.scope.top);
        self.expect("{")?;
        while !self.accept("}") {
            self.expect("fn")?;
            let method = self.name()?;
            self.function(method)?;
        }
        let name = self.text(class)?;
        self.produce(base, Op::Class { base, count: self.scope.top - base, name })?;
        self.define(class, base, false)
    }

    /// Parameters and a body. It leaves a closure in a new register.
    fn function(&mut self, name: &str) -> Compiled<Register> {
        self.outer.push(std::mem::take(&mut self.scope));
        self.expect("(")?;
        let parameters = self.list(|it| it.name().map(|name| it.scope.variables.push((name, 0, false))))?;
        (self.scope.top, self.scope.function.parameters) = (parameters, parameters);
        self.block()?;
        self.end_function(name)?;
        let outer = self.outer.pop().expect("it was pushed above");
        let (inner, base) = (std::mem::replace(&mut self.scope, outer), self.scope.top);
        for name in inner.captured {
            let (to, from) = (self.scope.top, self.variable(name)?);
            self.place(to, from)?;
        }
        let index = self.constant(Constant::Function(inner.function))?;
        self.produce(base, Op::Closure { base, count: self.scope.top - base, index })
    }

    fn end_function(&mut self, name: &str) -> Compiled {
        let from = self.load(Constant::Nil)?;
        self.emit(Op::Return { from });
        self.forget(0);
        self.scope.function.name = name.to_owned();
        Ok(())
    }

    /// Items with commas between, and a closing bracket. It gives their number.
    fn list(&mut self, item: fn(&mut Self) -> Compiled) -> Compiled<u16> {
        for count in 0..MOST_REGISTERS {
            if self.accept(")") {
                return Ok(count);
            }
            if count > 0 {
                self.expect(",")?;
            }
            item(self)?;
        }
        self.fault("this list is too long")
    }

    /// Makes `to` the top register, and puts a value there.
    fn place(&mut self, to: Register, from: Register) -> Compiled<Register> {
        if from == to { Ok(to) } else { self.produce(to, Op::Move { to, from }) }
    }

    /// An expression, in a new register.
    fn argument(&mut self) -> Compiled<Register> {
        let (to, from) = (self.scope.top, self.expression(0)?);
        self.place(to, from)
    }

    /// An expression whose operators bind tighter than `above`. It is in a new register, unless it is a variable.
    fn expression(&mut self, above: u8) -> Compiled<Register> {
        self.check_nesting()?;
        let (to, mut left) = (self.scope.top, self.postfix(false)?);
        while let Some(&(symbol, precedence, operator)) =
            OPERATORS.iter().find(|it| it.0 == self.peek() && it.1 > above)
        {
            self.next += 1;
            let mut right = self.expression(precedence)?;
            if symbol.starts_with('>') {
                std::mem::swap(&mut left, &mut right);
            }
            left = self.produce(to, Op::Binary { operator, to, left, right })?;
        }
        Ok(left)
    }

    /// An operand with its calls and fields. As a statement, it may end by assigning to a field.
    fn postfix(&mut self, is_statement: bool) -> Compiled<Register> {
        let (base, mut object) = (self.scope.top, self.operand()?);
        loop {
            let name = self.accept(".").then(|| self.name()).transpose()?;
            let name = name.map(|name| self.constant(Constant::Member(name.to_owned()))).transpose()?;
            let op = match (name, self.accept("(")) {
                (_, true) => {
                    self.place(base, object)?;
                    let count = self.list(|compiler| compiler.argument().map(drop))?;
                    name.map_or(Op::Call { base, count }, |name| Op::Send { base, count, name })
                }
                (Some(name), false) if is_statement && self.accept("=") => {
                    let from = self.expression(0)?;
                    self.emit(Op::SetField { object, name, from });
                    return Ok(from);
                }
                (Some(name), false) => Op::Field { to: base, object, name },
                (None, false) => return Ok(object),
            };
            object = self.produce(base, op)?;
        }
    }

    fn operand(&mut self) -> Compiled<Register> {
        let text = self.peek();
        let constant = match text {
            _ if self.accept("fn") => return self.function("closure"),
            _ if self.accept("(") => {
                let value = self.expression(0)?;
                self.expect(")")?;
                return Ok(value);
            }
            _ if self.accept("-") => {
                let (to, right) = (self.load(Constant::Int(-1))?, self.expression(3)?);
                return self.produce(to, Op::Binary { operator: Operator::Multiply, to, left: to, right });
            }
            "nil" => Constant::Nil,
            "true" | "false" => Constant::Boolean(text == "true"),
            _ if text.starts_with('"') => Constant::Text(text.trim_matches('"').to_owned()),
            _ if text.starts_with(|c: char| c.is_ascii_digit()) => match (text.parse(), text.parse()) {
                (Ok(int), _) => Constant::Int(int),
                (_, Ok(float)) if text.contains('.') => Constant::Float(float),
                _ => return self.fault("this number is malformed or too large"),
            },
            _ => {
                let name = self.name().or_else(|_| self.fault("expected an expression"))?;
                let (to, variable) = (self.scope.top, self.variable(name)?);
                let is_shared = self.is_shared(name) == Some(true);
                return if is_shared { self.produce(to, Op::Shared { to, variable }) } else { Ok(variable) };
            }
        };
        self.next += 1;
        self.load(constant)
    }

    fn local(&self, name: &str) -> Option<Register> {
        self.scope.variables.iter().rposition(|each| each.0 == name).map(|register| register as Register)
    }

    /// Whether closures share the variable, unless it is a global.
    fn is_shared(&self, name: &str) -> Option<bool> {
        let variables = self.outer.iter().chain([&self.scope]).flat_map(|scope| &scope.variables);
        variables.rev().find(|each| each.0 == name).map(|each| each.2)
    }

    fn variable(&mut self, name: &'a str) -> Compiled<Register> {
        if let Some(register) = self.local(name) {
            return Ok(register);
        }
        let to = self.scope.top;
        let op = if self.is_shared(name).is_some() {
            let captured = &mut self.scope.captured;
            let position = captured.iter().position(|&each| each == name).unwrap_or_else(|| {
                captured.push(name);
                captured.len() - 1
            });
            Op::Captured { to, position: position as u16 }
        } else {
            Op::Global { to, name: self.text(name)? }
        };
        self.produce(to, op)
    }
}
