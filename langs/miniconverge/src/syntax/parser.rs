//! A precedence-climbing parser, which also notes the names that each function binds and uses.
//!
//! No tree is higher than `MAX_NESTING`, so everything else may recurse over trees.

use std::mem::{replace, take};

use super::ast::*;
use super::lexer::{Token, tokenise};
use super::{Compiled, Position, error, unsupported};

const MAX_NESTING: usize = 3000;

/// The levels of the reference's operator table that are needed by name. 1 is the loosest.
const ANY: u8 = 1;
const JUNCTION: u8 = 2;
const ASSIGNMENT: u8 = 3;
const NOT: u8 = 4;
const COMPARISON: u8 = 5;
const NEGATION: u8 = 9;

const OPERATORS: [(&str, Operator, u8); 5] = [
    ("+", Operator::Add, 6),
    ("-", Operator::Subtract, 6),
    ("*", Operator::Multiply, 8),
    ("/", Operator::Divide, 7),
    ("%", Operator::Modulo, 7),
];
const UPDATES: [(&str, Operator); 4] =
    [("+=", Operator::Add), ("-=", Operator::Subtract), ("*=", Operator::Multiply), ("/=", Operator::Divide)];
const COMPARISONS: [(&str, Comparison); 7] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::LessOrEqual),
    (">", Comparison::Greater),
    (">=", Comparison::GreaterOrEqual),
    ("is", Comparison::Is),
];
const OPERATOR_NAMES: [&str; 10] = ["+", "-", "*", "/", "<", ">", "<=", ">=", "==", "!="];

#[derive(Default)]
struct Parser {
    tokens: Vec<(Token, Position)>,
    at: usize,
    /// The scope of the function being parsed. Until that function ends, `free` holds every name that it uses.
    scope: Scope,
    /// Whether a comma separates elements here, rather than the targets of an assignment.
    in_list: bool,
    /// How deep the parser has recursed.
    depth: usize,
    /// A bound on the height of the trees finished at this depth: `a + b + c` grows without recursion.
    height: usize,
}

/// Parses a module, whose text has been through `normalise`.
pub fn parse(source: &[u8]) -> Compiled<Function> {
    let mut parser = Parser { tokens: tokenise(source)?, ..Parser::default() };
    let body = if *parser.peek(0) == Token::End { Vec::new() } else { parser.lines(Parser::item)? };
    parser.expect_token(Token::End)?;
    Ok(Function { scope: parser.scope, body, ..Function::default() })
}

/// Tokens, nesting and names.
impl Parser {
    fn peek(&self, ahead: usize) -> &Token {
        self.tokens.get(self.at + ahead).map_or(&Token::End, |(token, _)| token)
    }

    fn position(&self) -> Position {
        self.tokens[self.at].1
    }

    fn is_at(&self, texts: &[&str]) -> bool {
        matches!(self.peek(0), Token::Fixed(text) if texts.contains(text))
    }

    fn eat_token(&mut self, token: &Token) -> bool {
        let found = self.peek(0) == token;
        self.at += usize::from(found);
        found
    }

    fn eat(&mut self, text: &'static str) -> bool {
        self.eat_token(&Token::Fixed(text))
    }

    /// Eats a word that starts the next line and continues a construct, as `else` does.
    fn eat_clause(&mut self, word: &'static str) -> bool {
        *self.peek(1) == Token::Fixed(word) && self.eat_token(&Token::Newline) && self.eat(word)
    }

    fn expected<T>(&self, wanted: impl std::fmt::Display) -> Compiled<T> {
        error(self.position(), format!("Expected {wanted}, but found {}.", self.peek(0)))
    }

    fn expect_token(&mut self, token: Token) -> Compiled<()> {
        match token {
            _ if self.eat_token(&token) => Ok(()),
            Token::Dedent | Token::End => self.expected(Token::Newline),
            _ => self.expected(token),
        }
    }

    fn expect(&mut self, text: &'static str) -> Compiled<()> {
        self.expect_token(Token::Fixed(text))
    }

    fn name(&mut self) -> Compiled<String> {
        match self.peek(0).clone() {
            Token::Name(name) => {
                self.at += 1;
                Ok(name)
            }
            Token::Fixed("&") => unsupported(self.position(), "'&name' variables"),
            _ => self.expected("a name"),
        }
    }

    fn separated<T>(
        &mut self,
        by: Token,
        mut item: impl FnMut(&mut Self) -> Compiled<T>,
    ) -> Compiled<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat_token(&by) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn commas<T>(&mut self, item: impl FnMut(&mut Self) -> Compiled<T>) -> Compiled<Vec<T>> {
        self.separated(Token::Fixed(","), item)
    }

    fn lines<T>(&mut self, item: impl FnMut(&mut Self) -> Compiled<T>) -> Compiled<Vec<T>> {
        self.separated(Token::Newline, item)
    }

    /// Any number of items, up to and including the bracket that closes them.
    fn list<T>(
        &mut self,
        close: &'static str,
        item: impl FnMut(&mut Self) -> Compiled<T>,
    ) -> Compiled<Vec<T>> {
        let items = if self.is_at(&[close]) { Vec::new() } else { self.commas(item)? };
        self.expect(close).map(|()| items)
    }

    /// Every cycle of the parser's calls passes through here.
    fn nested<T>(&mut self, in_list: bool, parse: impl FnOnce(&mut Self) -> Compiled<T>) -> Compiled<T> {
        let outer = (replace(&mut self.in_list, in_list), take(&mut self.height));
        self.depth += 1;
        self.check_nesting(self.depth)?;
        let result = parse(self)?;
        self.depth -= 1;
        (self.in_list, self.height) = (outer.0, self.height.max(outer.1));
        Ok(result)
    }

    fn check_nesting(&self, nesting: usize) -> Compiled<()> {
        if nesting > MAX_NESTING {
            return error(
                self.position(),
                format!("The code is nested more than {MAX_NESTING} levels deep."),
            );
        }
        Ok(())
    }

    fn node(&mut self, position: Position, kind: Kind) -> Compiled<Expr> {
        self.height += 1;
        self.check_nesting(self.height).map(|()| Expr { kind, position })
    }

    fn variable(&mut self) -> Compiled<Expr> {
        let (position, name) = (self.position(), self.name()?);
        self.scope.free.insert(name.clone());
        Ok(Expr { kind: Kind::Variable(name), position })
    }

    fn assignment(&mut self, position: Position, targets: Vec<Expr>, value: Expr) -> Compiled<Expr> {
        targets.iter().try_for_each(|target| self.bind(target))?;
        self.node(position, Kind::Assign(targets, Box::new(value)))
    }

    fn bind(&mut self, target: &Expr) -> Compiled<()> {
        match &target.kind {
            Kind::Variable(name) => drop(self.scope.locals.insert(name.clone())),
            Kind::Slot(..) | Kind::Binary(Operator::Get, ..) | Kind::Slice(..) => {}
            _ => return error(target.position, "This expression cannot be assigned to."),
        }
        Ok(())
    }
}

/// Expressions.
impl Parser {
    fn whole(&mut self) -> Compiled<Expr> {
        self.nested(false, |parser| parser.operators(ANY))
    }

    fn element(&mut self) -> Compiled<Expr> {
        self.nested(true, |parser| parser.operators(ANY))
    }

    fn operand(&mut self, level: u8) -> Compiled<Box<Expr>> {
        self.nested(self.in_list, |parser| parser.operators(level)).map(Box::new)
    }

    /// An expression whose infix operators are all of `level` or tighter.
    fn operators(&mut self, level: u8) -> Compiled<Expr> {
        let mut left = self.prefix(level)?;
        loop {
            let position = self.position();
            let Token::Fixed(symbol) = *self.peek(0) else { return Ok(left) };
            let kind = if let Some(&(_, operator, own)) = OPERATORS.iter().find(|row| row.0 == symbol)
                && own >= level
            {
                self.at += 1;
                Kind::Binary(operator, Box::new(left), self.operand(own + 1)?)
            } else if let Some(&(_, comparison)) = COMPARISONS.iter().find(|row| row.0 == symbol)
                && COMPARISON >= level
            {
                self.at += 1;
                Kind::Compare(comparison, Box::new(left), self.operand(COMPARISON + 1)?)
            } else if matches!(symbol, "&" | "|") && JUNCTION >= level {
                let mut parts = vec![left];
                while self.eat(symbol) {
                    parts.push(*self.operand(ASSIGNMENT)?);
                }
                if symbol == "&" { Kind::Conjunction(parts) } else { Kind::Alternation(parts) }
            } else {
                return Ok(left);
            };
            left = self.node(position, kind)?;
        }
    }

    /// A prefix form or an assignment may follow any operator, and then reaches no further than `level`.
    fn prefix(&mut self, level: u8) -> Compiled<Expr> {
        let position = self.position();
        let kind = if self.eat("return") {
            let is_bare = matches!(self.peek(0), Token::Newline | Token::Dedent | Token::End)
                || self.is_at(&[")", "]", "}", ",", ":", "&", "|"]);
            Kind::Return(if is_bare { None } else { Some(self.operand(level)?) })
        } else if self.eat("yield") {
            self.scope.yields = true;
            Kind::Yield(self.operand(level)?)
        } else if self.eat("raise") {
            Kind::Raise(self.operand(level)?)
        } else if self.eat("assert") {
            Kind::Assert(self.operand(level)?)
        } else if self.eat("not") {
            Kind::Not(self.operand(level.max(NOT))?)
        } else if self.is_at(&["for", "while"]) {
            self.repetition(level)?
        } else if self.eat("-") {
            let operand = self.operand(NEGATION)?;
            match operand.kind {
                Kind::Int(number) => Kind::Int(number.wrapping_neg()),
                Kind::Float(number) => Kind::Float(0.0 - number),
                _ => {
                    Kind::Binary(Operator::Subtract, Box::new(Expr { kind: Kind::Int(0), position }), operand)
                }
            }
        } else {
            return self.maybe_assignment(level.max(ASSIGNMENT));
        };
        self.node(position, kind)
    }

    fn maybe_assignment(&mut self, level: u8) -> Compiled<Expr> {
        let first = self.postfix()?;
        let position = self.position();
        if let Some(&(_, operator)) = UPDATES.iter().find(|row| self.eat(row.0)) {
            if matches!(first.kind, Kind::Slice(..)) {
                return error(position, "A slice can be assigned to only with ':='.");
            }
            self.bind(&first)?;
            let value = self.operand(level)?;
            return self.node(position, Kind::Update(operator, Box::new(first), value));
        }
        if !self.is_at(if self.in_list { &[":="] } else { &[":=", ","] }) {
            return Ok(first);
        }
        let mut targets = vec![first];
        while self.eat(",") {
            targets.push(self.nested(false, Self::postfix)?);
        }
        self.expect(":=")?;
        let value = self.operand(level)?;
        self.assignment(position, targets, *value)
    }

    fn postfix(&mut self) -> Compiled<Expr> {
        let mut left = self.atom()?;
        loop {
            let position = self.position();
            let kind = if self.eat(".") {
                Kind::Slot(Box::new(left), self.name()?)
            } else if self.eat("(") {
                Kind::Call(Box::new(left), self.list(")", Self::element)?)
            } else if self.eat("[") {
                let kind = match (self.slice_bound(":")?, self.eat(":")) {
                    (Some(index), false) => Kind::Binary(Operator::Get, Box::new(left), index),
                    (start, _) => Kind::Slice(Box::new(left), start, self.slice_bound("]")?),
                };
                self.expect("]").map(|()| kind)?
            } else {
                return Ok(left);
            };
            left = self.node(position, kind)?;
        }
    }

    fn slice_bound(&mut self, follower: &str) -> Compiled<Option<Box<Expr>>> {
        Ok(if self.is_at(&[follower]) { None } else { Some(Box::new(self.whole()?)) })
    }

    /// `NAME { "::" NAME }`, or an expression in parentheses.
    fn primary(&mut self) -> Compiled<Expr> {
        if self.eat("(") {
            let inner = self.whole()?;
            self.expect(")")?;
            return Ok(inner);
        }
        let mut left = self.variable()?;
        while self.eat("::") {
            let (position, name) = (self.position(), self.name()?);
            left = self.node(position, Kind::Definition(Box::new(left), name))?;
        }
        Ok(left)
    }

    fn atom(&mut self) -> Compiled<Expr> {
        let (token, position) = self.tokens[self.at].clone();
        match token {
            Token::Name(_) | Token::Fixed("(" | "&") => return self.primary(),
            Token::Fixed("func" | "bound_func" | "unbound_func" | "class") => {
                let (name, value) = self.definition(false)?;
                if name.is_empty() {
                    return Ok(value);
                }
                return self.assignment(position, vec![Expr { kind: Kind::Variable(name), position }], value);
            }
            _ => self.at += 1,
        }
        let kind = match token {
            Token::Int(number) => Kind::Int(number),
            Token::Float(number) => Kind::Float(number),
            Token::String(bytes) => Kind::String(bytes),
            Token::Fixed("[") => Kind::List(self.list("]", Self::element)?),
            Token::Fixed("Set{") => Kind::Set(self.list("}", Self::element)?),
            Token::Fixed("Dict{") => {
                let pair = |parser: &mut Self| {
                    Ok([parser.element()?, parser.expect(":").and_then(|()| parser.element())?])
                };
                Kind::Dict(self.list("}", pair)?.into_flattened())
            }
            Token::Fixed("exbi") => {
                self.scope.free.insert("self".into());
                let class = self.primary()?;
                self.expect(".")?;
                Kind::Exbi(Box::new(class), self.name()?)
            }
            Token::Fixed("import") => Kind::Import(self.commas(Self::import)?),
            Token::Fixed(word @ ("if" | "ndif")) => self.conditional(word == "if")?,
            Token::Fixed("try") => self.attempt()?,
            Token::Fixed("pass") => Kind::Pass,
            Token::Fixed("fail") => Kind::Fail,
            Token::Fixed("break") => Kind::Break,
            Token::Fixed("continue") => Kind::Continue,
            _ => return error(position, format!("Expected an expression, but found {token}.")),
        };
        self.node(position, kind)
    }
}

/// Blocks, control structures and definitions.
impl Parser {
    fn indented<T>(&mut self, line: impl FnMut(&mut Self) -> Compiled<T>) -> Compiled<Vec<T>> {
        self.expect_token(Token::Indent)?;
        let lines = self.lines(line)?;
        self.expect_token(Token::Dedent).map(|()| lines)
    }

    fn block(&mut self) -> Compiled<Block> {
        self.expect(":")?;
        self.indented(Self::whole)
    }

    /// Indented lines, after a colon or between braces.
    fn suite<T>(&mut self, line: impl FnMut(&mut Self) -> Compiled<T>) -> Compiled<Vec<T>> {
        if !self.eat("{") {
            self.expect(":")?;
            return self.indented(line);
        }
        let lines = self.indented(line)?;
        self.eat_token(&Token::Newline);
        self.expect("}").map(|()| lines)
    }

    fn conditional(&mut self, allows_else: bool) -> Compiled<Kind> {
        let mut arms = vec![(self.whole()?, self.suite(Self::whole)?)];
        while self.eat_clause("elif") {
            arms.push((self.whole()?, self.suite(Self::whole)?));
        }
        let otherwise =
            if allows_else && self.eat_clause("else") { self.suite(Self::whole)? } else { Vec::new() };
        Ok(Kind::If(arms, allows_else.then_some(otherwise)))
    }

    fn repetition(&mut self, level: u8) -> Compiled<Kind> {
        let is_for = self.is_at(&["for"]);
        self.at += 1;
        let header = if self.block_follows() { self.whole()? } else { *self.operand(level)? };
        let (mut body, mut exhausted, mut broken) = Default::default();
        if self.is_at(&[":"]) && *self.peek(1) == Token::Indent {
            body = self.block()?;
            if self.eat_clause("exhausted") {
                exhausted = self.block()?;
            }
            if self.eat_clause("broken") {
                broken = self.block()?;
            }
        }
        Ok(Kind::Loop(Box::new(Loop { is_for, header, body, exhausted, broken })))
    }

    /// Whether a block opens before this line, or the bracket that we are in, ends.
    fn block_follows(&self) -> bool {
        let mut brackets = 0;
        for ahead in 0..MAX_NESTING {
            match self.peek(ahead) {
                Token::Fixed("(" | "[" | "{" | "Set{" | "Dict{") => brackets += 1,
                Token::Fixed(")" | "]" | "}") if brackets > 0 => brackets -= 1,
                Token::Fixed(")" | "]" | "}") => break,
                Token::Newline | Token::Dedent | Token::End if brackets == 0 => break,
                Token::Indent if brackets == 0 => return true,
                _ => {}
            }
        }
        false
    }

    fn attempt(&mut self) -> Compiled<Kind> {
        let (body, mut catches) = (self.block()?, Vec::new());
        while self.eat_clause("catch") {
            let class = self.whole()?;
            let variable = self.eat("into").then(|| self.name()).transpose()?;
            self.scope.locals.extend(variable.clone());
            catches.push(Catch { class, variable, body: self.block()? });
        }
        Ok(Kind::Try(body, catches))
    }

    fn import(&mut self) -> Compiled<Import> {
        let position = self.position();
        let path = self.separated(Token::Fixed("::"), Self::name)?;
        let name = if self.eat("as") { self.name()? } else { path[path.len() - 1].clone() };
        if !self.scope.locals.insert(name.clone()) {
            return error(
                position,
                format!("Cannot import '{name}', as that variable is already assigned to."),
            );
        }
        self.scope.imports.insert(name.clone());
        Ok(Import { path, name, position })
    }

    fn item(&mut self) -> Compiled<Expr> {
        let position = self.position();
        if self.is_at(&["func", "bound_func", "unbound_func", "class", "import"]) {
            return self.nested(false, Self::atom);
        }
        if !self.is_at(&["&"]) && !matches!(self.peek(1), Token::Fixed("," | ":=")) {
            return self.expected("a function, class, import or assignment at the top level");
        }
        self.nested(false, |parser| {
            let targets = parser.commas(Self::variable)?;
            parser.expect(":=")?;
            let value = parser.whole()?;
            parser.assignment(position, targets, value)
        })
    }

    /// A function or a class, with its name, which may be empty.
    fn definition(&mut self, is_member: bool) -> Compiled<(String, Expr)> {
        let (keyword, position) = self.tokens[self.at].clone();
        self.at += 1;
        let is_class = keyword == Token::Fixed("class");
        let name = match OPERATOR_NAMES.into_iter().find(|symbol| !is_class && self.eat(symbol)) {
            Some(symbol) => symbol.into(),
            None if is_member || !self.is_at(&["(", ":", "metaclass"]) => self.name()?,
            None => String::new(),
        };
        let kind = if is_class {
            Kind::Class(Box::new(self.class(name.clone())?))
        } else {
            let is_bound =
                keyword == Token::Fixed("bound_func") || (is_member && keyword == Token::Fixed("func"));
            Kind::Function(Box::new(self.function(name.clone(), is_bound)?))
        };
        Ok((name, self.node(position, kind)?))
    }

    fn class(&mut self, name: String) -> Compiled<Class> {
        let mut superclasses = Vec::new();
        if self.eat("(") {
            superclasses = self.commas(Self::element)?;
            self.expect(")")?;
        }
        let metaclass = self.eat("metaclass").then(|| self.whole()).transpose()?;
        self.expect(":")?;
        let members = self.indented(|parser| parser.nested(false, Self::member))?;
        Ok(Class { name, superclasses, metaclass, members: members.into_iter().flatten().collect() })
    }

    fn member(&mut self) -> Compiled<Option<(String, Expr)>> {
        if self.eat("pass") {
            return Ok(None);
        }
        if self.is_at(&["func", "bound_func", "unbound_func", "class"]) {
            return self.definition(true).map(Some);
        }
        let name = self.name()?;
        self.expect(":=")?;
        Ok(Some((name, self.whole()?)))
    }

    fn function(&mut self, name: String, is_bound: bool) -> Compiled<Function> {
        let outer = take(&mut self.scope);
        let mut function = Function { name, is_bound, ..Function::default() };
        self.expect("(")?;
        self.list(")", |parser| parser.parameter(&mut function))?;
        if *self.peek(1) != Token::Indent && self.eat("{") {
            function.body.push(self.whole()?);
            self.expect("}")?;
        } else {
            self.suite(|parser| parser.body_line(&mut function))?;
        }
        let mut scope = replace(&mut self.scope, outer);
        for rename in &scope.renames {
            scope.locals.remove(&rename.inner);
            scope.free.remove(&rename.inner);
        }
        scope.free.retain(|name| !scope.locals.contains(name));
        scope.free.extend(scope.renames.iter().map(|rename| rename.outer.clone()));
        self.scope.free.extend(scope.free.iter().cloned());
        self.scope.shared.extend(scope.free.iter().cloned());
        Ok(Function { scope, ..function })
    }

    fn parameter(&mut self, function: &mut Function) -> Compiled<()> {
        let (position, is_rest, name) = (self.position(), self.eat("*"), self.name()?);
        if function.rest.is_some() {
            return error(position, "No parameter may follow the one marked '*'.");
        }
        if !self.scope.locals.insert(name.clone()) {
            return error(position, format!("The parameter '{name}' is declared twice."));
        }
        if is_rest {
            function.rest = Some(name);
        } else {
            function.parameters.push((name, self.eat(":=").then(|| self.element()).transpose()?));
        }
        Ok(())
    }

    fn body_line(&mut self, function: &mut Function) -> Compiled<()> {
        let is_rename = self.is_at(&["rename"]);
        if !function.body.is_empty() || !(self.eat("rename") || self.eat("nonlocal")) {
            function.body.push(self.whole()?);
            return Ok(());
        }
        let renames = self.commas(|parser| {
            let (position, outer) = (parser.position(), parser.name()?);
            let inner =
                if is_rename { parser.expect("as").and_then(|()| parser.name())? } else { outer.clone() };
            if parser.scope.locals.contains(&inner) {
                return error(
                    position,
                    format!("'{inner}' is a parameter, so it cannot name an outer variable."),
                );
            }
            Ok(Rename { outer, inner, position })
        })?;
        self.scope.renames.extend(renames);
        Ok(())
    }
}
