//! Reads the text form. It checks syntax and names; types and structure are left to the verifier.

use super::lex::{Token, tokens};
use super::{KINDS, ParseError, REPRS};
use crate::ir::*;
use hashbrown::HashMap;

type Parsed<T> = Result<T, String>;

/// Reads a trace from its text form.
pub fn parse(text: &str) -> Result<Trace, ParseError> {
    let mut parser = Parser::default();
    for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        parser.line(line).map_err(|message| ParseError { line: index + 1, message })?;
    }
    Ok(parser.trace)
}

#[derive(Default)]
struct Parser<'a> {
    trace: Trace,
    values: HashMap<&'a str, OpId>,
    exits: HashMap<&'a str, ExitId>,
    callees: HashMap<&'a str, CalleeId>,
    constants: HashMap<(Type, u64), OpId>,
    /// What is left of the line, last token first.
    rest: Vec<Token<'a>>,
}

impl<'a> Parser<'a> {
    fn line(&mut self, line: &'a str) -> Parsed<()> {
        self.rest = tokens(line)?;
        self.rest.reverse();
        if self.rest.is_empty() {
            return Ok(());
        }
        let first = self.name()?;
        if self.eat("=") {
            let opcode = self.name()?;
            let value = self.operation(opcode)?;
            if self.values.insert(first, value).is_some() {
                return Err(format!("`{first}` is defined twice"));
            }
        } else if first == "entry" {
            self.trace.entry = Some(self.target()?);
        } else if first == "callee" {
            self.callee()?;
        } else {
            self.operation(first)?;
        }
        if self.rest.is_empty() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    fn callee(&mut self) -> Parsed<()> {
        let handle = self.name()?;
        let name = match self.rest.pop_if(|token| matches!(token, Token::Quoted(_))) {
            Some(Token::Quoted(name)) => name,
            _ => handle.to_owned(),
        };
        let address = if matches!(self.rest.last(), Some(Token::Integer(_))) { self.narrow()? } else { 0 };
        let effects = if self.eat("elidable") {
            Effects::Elidable
        } else if self.eat("anything") {
            Effects::Anything
        } else if self.eat("writes") {
            Effects::Writes(self.list("(", ")", Self::alias)?)
        } else {
            return Err(self.expected("`elidable`, `writes` or `anything`"));
        };
        if self.callees.insert(handle, CalleeId(self.trace.callees.len() as u32)).is_some() {
            return Err(format!("`{handle}` is declared twice"));
        }
        self.trace.callees.push(Callee { name: name.into(), address, effects });
        Ok(())
    }

    fn operation(&mut self, name: &str) -> Parsed<OpId> {
        let &opcode = Opcode::ALL
            .iter()
            .find(|opcode| opcode.info().name == name)
            .ok_or_else(|| format!("there is no operation `{name}`"))?;
        let mut op = match opcode {
            Opcode::Const => {
                let (ty, bits) = self.literal()?;
                Op::constant(ty, bits)
            }
            Opcode::Input | Opcode::Param => {
                let ty = if self.eat("float") { Type::Float } else { Type::Word };
                Op { ty, ..Op::new(opcode, &[], Detail::None) }
            }
            _ => {
                let (args, detail) = self.operands(opcode)?;
                Op::new(opcode, &args, detail)
            }
        };
        if self.eat("->") {
            op.exit = Some(self.exit()?);
        }
        if self.eat("^") {
            op.origin = self.narrow()?;
        }
        Ok(self.trace.push(op))
    }

    fn operands(&mut self, opcode: Opcode) -> Parsed<(Vec<OpId>, Detail)> {
        Ok(match opcode {
            Opcode::GuardKind => (self.leading(1)?, Detail::Bits(self.kind()?.into())),
            Opcode::Result => (self.leading(1)?, Detail::Bits(self.integer()?)),
            Opcode::Load | Opcode::LoadRaw => (self.leading(1)?, Detail::Field(self.field()?)),
            Opcode::LoadItem | Opcode::Store | Opcode::StoreRaw => {
                (self.leading(2)?, Detail::Field(self.field()?))
            }
            Opcode::StoreItem => (self.leading(3)?, Detail::Field(self.field()?)),
            Opcode::New => (Vec::new(), Detail::Shape(self.shape()?)),
            Opcode::NewArray => (self.leading(1)?, Detail::Shape(self.shape()?)),
            Opcode::Call | Opcode::CallC | Opcode::CallCFloat => {
                let name = self.name()?;
                let &callee = self.callees.get(name).ok_or_else(|| format!("no callee is named `{name}`"))?;
                (self.list("(", ")", Self::value)?, Detail::Call { callee, depth: self.depth()? })
            }
            Opcode::CallTrace | Opcode::Jump => {
                let target = self.target()?;
                (self.list("(", ")", Self::value)?, Detail::Target { target, depth: self.depth()? })
            }
            _ if matches!(self.rest.last(), None | Some(Token::Symbol(_))) => (Vec::new(), Detail::None),
            _ => (self.separated(",", Self::value)?, Detail::None),
        })
    }

    /// The operands before a detail.
    fn leading(&mut self, count: usize) -> Parsed<Vec<OpId>> {
        (0..count).map(|_| self.value().and_then(|value| self.expect(",").map(|()| value))).collect()
    }

    fn exit(&mut self) -> Parsed<ExitId> {
        let name = self.name().ok();
        if let Some(name) = name
            && !self.eat("=")
        {
            return self.exits.get(name).copied().ok_or_else(|| format!("no exit is named `{name}`"));
        }
        let mut exit = Exit::default();
        if matches!(self.rest.last(), Some(Token::Integer(_))) {
            exit.tag = self.narrow()?;
        }
        exit.state = self.list("[", "]", Self::source)?;
        if self.eat("where") {
            let mut next = 0;
            exit.virtuals = self.separated(";", |parser| {
                parser.expect("$")?;
                if parser.integer()? != next {
                    return Err(format!("expected `${next}`: virtuals are numbered in order"));
                }
                next += 1;
                parser.expect("=")?;
                parser.virtual_value()
            })?;
        }
        if self.eat("storing") {
            exit.stores = self.separated(";", |parser| {
                let mut leading = || parser.source().and_then(|source| parser.expect(",").map(|()| source));
                Ok(DelayedStore { object: leading()?, value: leading()?, field: parser.field()? })
            })?;
        }
        if self.eat("carrying") {
            exit.carried = Some(self.list("[", "]", Self::value)?);
        }
        if self.eat("knowing") {
            exit.facts = self.separated(",", Self::fact)?;
        }
        let id = self.trace.push_exit(exit);
        match name {
            Some(name) if self.exits.insert(name, id).is_some() => Err(format!("`{name}` is defined twice")),
            _ => Ok(id),
        }
    }

    fn virtual_value(&mut self) -> Parsed<Virtual> {
        let length = if self.eat("box_int") {
            return Ok(Virtual::Int(self.value()?));
        } else if self.eat("box_float") {
            return Ok(Virtual::Float(self.value()?));
        } else if self.eat("new_array") {
            let length = self.integer()?;
            self.expect(",")?;
            Some(length)
        } else {
            self.expect("new")?;
            None
        };
        let shape = self.shape()?;
        let (mut fields, mut items) = (Vec::new(), Vec::new());
        self.list("{", "}", |parser| {
            let field = parser.field()?;
            if parser.eat("[") {
                let index = parser.integer()?;
                parser.expect("]")?;
                parser.expect(":")?;
                items.push((field, index, parser.source()?));
            } else {
                parser.expect(":")?;
                fields.push((field, parser.source()?));
            }
            Ok(())
        })?;
        Ok(Virtual::Object { shape, length, fields, items })
    }

    fn fact(&mut self) -> Parsed<(OpId, Fact)> {
        let value = self.value()?;
        if self.eat("is") {
            return Ok((value, Fact::Kind(self.kind()?)));
        }
        self.expect("in")?;
        let low = self.integer()?;
        self.expect("..")?;
        Ok((value, Fact::Range(low as i64, self.integer()? as i64)))
    }

    fn source(&mut self) -> Parsed<Source> {
        Ok(if self.eat("$") {
            Source::Virtual(VirtualId(self.narrow()?))
        } else {
            Source::Value(self.value()?)
        })
    }

    fn value(&mut self) -> Parsed<OpId> {
        if let Some(&Token::Name(name)) = self.rest.last()
            && name != "float"
        {
            self.rest.pop();
            return self.values.get(name).copied().ok_or_else(|| format!("no value is named `{name}`"));
        }
        let (ty, bits) = self.literal()?;
        Ok(*self.constants.entry((ty, bits)).or_insert_with(|| self.trace.push(Op::constant(ty, bits))))
    }

    fn literal(&mut self) -> Parsed<(Type, u64)> {
        if let Some(&Token::Float(number)) = self.rest.last() {
            self.rest.pop();
            Ok((Type::Float, number.to_bits()))
        } else if self.eat("float") {
            self.expect("(")?;
            let bits = self.integer()?;
            self.expect(")")?;
            Ok((Type::Float, bits))
        } else {
            Ok((Type::Word, self.integer().map_err(|_| self.expected("a value"))?))
        }
    }

    fn field(&mut self) -> Parsed<Field> {
        let mutable = !self.eat("const");
        let Some(&(_, repr)) = REPRS.iter().find(|(name, _)| self.eat(name)) else {
            return Err(self.expected("a field such as `ref+8#1`"));
        };
        self.expect("+")?;
        let offset = i32::try_from(self.integer()? as i64).map_err(|_| "the offset is too large")?;
        Ok(Field { alias: self.alias()?, offset, repr, mutable })
    }

    fn alias(&mut self) -> Parsed<Alias> {
        self.expect("#")?;
        self.integer().map(Alias)
    }

    fn shape(&mut self) -> Parsed<Shape> {
        self.expect("shape")?;
        self.expect("(")?;
        let header = self.integer()?;
        self.expect(",")?;
        let size = self.narrow()?;
        let item_size = if self.eat(",") { self.narrow()? } else { 0 };
        self.expect(")")?;
        Ok(Shape { header, size, item_size })
    }

    fn kind(&mut self) -> Parsed<u32> {
        match KINDS.iter().find(|(name, _)| self.eat(name)) {
            Some(&(_, kind)) => Ok(kind),
            None => self.narrow(),
        }
    }

    fn target(&mut self) -> Parsed<TargetId> {
        self.expect("@")?;
        self.narrow().map(TargetId)
    }

    fn depth(&mut self) -> Parsed<u32> {
        if self.eat("depth") { self.narrow() } else { Ok(0) }
    }

    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        if self.eat(close) {
            return Ok(Vec::new());
        }
        let items = self.separated(",", item)?;
        self.expect(close)?;
        Ok(items)
    }

    fn separated<T>(&mut self, by: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(by) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn name(&mut self) -> Parsed<&'a str> {
        let Some(&Token::Name(name)) = self.rest.last() else { return Err(self.expected("a name")) };
        self.rest.pop();
        Ok(name)
    }

    fn integer(&mut self) -> Parsed<u64> {
        let Some(&Token::Integer(bits)) = self.rest.last() else { return Err(self.expected("an integer")) };
        self.rest.pop();
        Ok(bits)
    }

    fn narrow<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        let bits = self.integer()?;
        T::try_from(bits).map_err(|_| format!("{} is out of range", bits as i64))
    }

    /// Takes the next token if it is this symbol or word.
    fn eat(&mut self, wanted: &str) -> bool {
        self.rest
            .pop_if(|token| matches!(*token, Token::Name(text) | Token::Symbol(text) if text == wanted))
            .is_some()
    }

    fn expect(&mut self, wanted: &str) -> Parsed<()> {
        if self.eat(wanted) { Ok(()) } else { Err(self.expected(&format!("`{wanted}`"))) }
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.last() {
            Some(token) => format!("expected {what}, found {token}"),
            None => format!("expected {what}, found the end of the line"),
        }
    }
}
