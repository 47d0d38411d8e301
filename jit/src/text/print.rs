//! Writes the text form. It copes with traces that do not verify, since those most need reading.

use super::lex::name_length;
use super::{KINDS, REPRS};
use crate::ir::*;
use hashbrown::HashSet;
use std::fmt::{self, Display, Formatter, from_fn};

impl Display for Trace {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::new(self);
        if let Some(entry) = self.entry {
            writeln!(out, "entry @{}", entry.0)?;
        }
        for (callee, handle) in self.callees.iter().zip(&printer.callees) {
            write!(out, "callee {handle}")?;
            if *handle != callee.name {
                let escaped = callee.name.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
                write!(out, " \"{escaped}\"")?;
            }
            if callee.address != 0 {
                write!(out, " {:#x}", callee.address)?;
            }
            match &callee.effects {
                Effects::Elidable => writeln!(out, " elidable")?,
                Effects::Anything => writeln!(out, " anything")?,
                Effects::Writes(aliases) => writeln!(out, " writes({})", list(aliases, ", ", |&each| each))?,
            }
        }
        self.iter()
            .filter(|(_, op)| op.as_constant().is_none())
            .try_for_each(|(id, op)| printer.op(out, id, op))
    }
}

impl Display for Alias {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "#{}", word(self.0))
    }
}

impl Display for Field {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let repr = REPRS.iter().find(|each| each.1 == self.repr).map_or("?", |each| each.0);
        write!(out, "{}{repr}+{}{}", if self.mutable { "" } else { "const " }, self.offset, self.alias)
    }
}

impl Display for Shape {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.item_size {
            0 => write!(out, "shape({}, {})", word(self.header), self.size),
            item_size => write!(out, "shape({}, {}, {item_size})", word(self.header), self.size),
        }
    }
}

struct Printer<'a> {
    trace: &'a Trace,
    /// Values are numbered without the constants, so that parsing the text keeps their names.
    numbers: Vec<usize>,
    callees: Vec<String>,
    exit_uses: Vec<usize>,
    exit_numbers: Vec<Option<usize>>,
    shared_exits: usize,
}

impl<'a> Printer<'a> {
    fn new(trace: &'a Trace) -> Printer<'a> {
        let mut exit_uses = vec![0; trace.exits.len()];
        let mut numbers = Vec::with_capacity(trace.ops.len());
        let mut next = 0;
        for op in &trace.ops {
            numbers.push(next);
            next += usize::from(op.ty != Type::Void && op.as_constant().is_none());
            if let Some(uses) = op.exit.and_then(|exit| exit_uses.get_mut(exit.index())) {
                *uses += 1;
            }
        }
        let mut taken = HashSet::new();
        let callees = trace.callees.iter().enumerate().map(|(index, Callee { name, .. })| {
            let plain = !name.is_empty() && name_length(name) == name.len() && !name.starts_with("callee_");
            if plain && taken.insert(name) { name.to_string() } else { format!("callee_{index}") }
        });
        let exit_numbers = vec![None; trace.exits.len()];
        Printer { trace, numbers, callees: callees.collect(), exit_uses, exit_numbers, shared_exits: 0 }
    }

    fn op(&mut self, out: &mut Formatter<'_>, id: OpId, op: &Op) -> fmt::Result {
        if op.ty != Type::Void {
            write!(out, "{} = ", self.value(id))?;
        }
        write!(out, "{}{}", op.opcode.info().name, self.operands(op))?;
        if let Some(exit) = op.exit {
            write!(out, " -> ")?;
            self.exit(out, exit)?;
        }
        if op.origin != 0 {
            write!(out, " ^{}", op.origin)?;
        }
        writeln!(out)
    }

    fn operands(&self, op: &Op) -> impl Display {
        from_fn(move |out| {
            let args = list(&op.args, ", ", |&arg| self.value(arg));
            let comma = if op.args.is_empty() { "" } else { ", " };
            match op.detail {
                Detail::None if !op.args.is_empty() => write!(out, " {args}"),
                Detail::None if op.ty == Type::Float => write!(out, " float"),
                Detail::None => Ok(()),
                Detail::Bits(bits) if op.opcode == Opcode::GuardKind => {
                    write!(out, " {args}, {}", kind(bits))
                }
                Detail::Bits(bits) => write!(out, " {args}{comma}{bits}"),
                Detail::Field(field) => write!(out, " {args}{comma}{field}"),
                Detail::Shape(shape) => write!(out, " {args}{comma}{shape}"),
                Detail::Call { callee, .. } => {
                    write!(out, " {}({args})", self.callees.get(callee.index()).map_or("?", String::as_str))
                }
                Detail::Target { target, .. } => write!(out, " @{}({args})", target.0),
            }?;
            match op.detail {
                Detail::Call { depth, .. } | Detail::Target { depth, .. } if depth != 0 => {
                    write!(out, " depth {depth}")
                }
                _ => Ok(()),
            }
        })
    }

    fn exit(&mut self, out: &mut Formatter<'_>, id: ExitId) -> fmt::Result {
        let Some(exit) = self.trace.exits.get(id.index()) else { return write!(out, "?") };
        if let Some(number) = self.exit_numbers[id.index()] {
            return write!(out, "e{number}");
        }
        if self.exit_uses[id.index()] > 1 {
            write!(out, "e{} = ", self.shared_exits)?;
            self.exit_numbers[id.index()] = Some(self.shared_exits);
            self.shared_exits += 1;
        }
        if exit.tag != 0 {
            write!(out, "{}", exit.tag)?;
        }
        write!(out, "[{}]", list(&exit.state, ", ", |&source| self.source(source)))?;
        for (index, each) in exit.virtuals.iter().enumerate() {
            write!(out, "{} ${index} = ", if index == 0 { " where" } else { ";" })?;
            self.virtual_value(out, each)?;
        }
        for (index, store) in exit.stores.iter().enumerate() {
            let (object, value) = (self.source(store.object), self.source(store.value));
            write!(out, "{} {object}, {value}, {}", if index == 0 { " storing" } else { ";" }, store.field)?;
        }
        if let Some(carried) = &exit.carried {
            write!(out, " carrying [{}]", list(carried, ", ", |&value| self.value(value)))?;
        }
        for (index, &(value, fact)) in exit.facts.iter().enumerate() {
            write!(out, "{} {}", if index == 0 { " knowing" } else { "," }, self.value(value))?;
            match fact {
                Fact::Kind(known) => write!(out, " is {}", kind(known.into()))?,
                Fact::Range(low, high) => write!(out, " in {}..{}", word(low as u64), word(high as u64))?,
            }
        }
        Ok(())
    }

    fn virtual_value(&self, out: &mut Formatter<'_>, each: &Virtual) -> fmt::Result {
        match each {
            Virtual::Int(value) => write!(out, "box_int {}", self.value(*value)),
            Virtual::Float(value) => write!(out, "box_float {}", self.value(*value)),
            Virtual::Object { shape, length, fields, items } => {
                match length {
                    Some(length) => write!(out, "new_array {length}, {shape}")?,
                    None => write!(out, "new {shape}")?,
                }
                let fields = fields.iter().map(|&(field, held)| format!("{field}: {}", self.source(held)));
                let items =
                    items.iter().map(|&(field, at, held)| format!("{field}[{at}]: {}", self.source(held)));
                write!(out, " {{{}}}", fields.chain(items).collect::<Vec<_>>().join(", "))
            }
        }
    }

    fn source(&self, source: Source) -> impl Display {
        from_fn(move |out| match source {
            Source::Value(value) => self.value(value).fmt(out),
            Source::Virtual(id) => write!(out, "${}", id.0),
        })
    }

    fn value(&self, id: OpId) -> impl Display {
        from_fn(move |out| match self.trace.ops.get(id.index()).map(|op| (op.ty, op.as_constant())) {
            None => write!(out, "?"),
            Some((_, None)) => write!(out, "v{}", self.numbers[id.index()]),
            Some((Type::Float, Some(bits))) => match f64::from_bits(bits) {
                number if number.is_finite() => write!(out, "{number:?}"),
                _ => write!(out, "float({bits:#x})"),
            },
            Some((_, Some(bits))) => word(bits).fmt(out),
        })
    }
}

/// Small numbers read best in decimal, and addresses and masks in hexadecimal.
fn word(bits: u64) -> impl Display {
    from_fn(move |out| match bits as i64 {
        number if number.unsigned_abs() < 1 << 32 => write!(out, "{number}"),
        number if number < 0 => write!(out, "-{:#x}", number.unsigned_abs()),
        number => write!(out, "{number:#x}"),
    })
}

fn kind(bits: u64) -> impl Display {
    from_fn(move |out| match KINDS.iter().find(|each| u64::from(each.1) == bits) {
        Some((name, _)) => out.write_str(name),
        None => write!(out, "{bits}"),
    })
}

fn list<'a, T, D: Display>(items: &'a [T], separator: &'a str, show: impl Fn(&'a T) -> D) -> impl Display {
    from_fn(move |out| {
        items.iter().enumerate().try_for_each(|(index, item)| {
            write!(out, "{}{}", if index == 0 { "" } else { separator }, show(item))
        })
    })
}
