//! Ends a bridge by going back into the body of the loop that it left.
//!
//! The bridge starts with all that the [`LoopHead`] knows of the values that it carries. At its end, each demand of the head that
//! is not known to be met becomes a guard, which leaves by the exit of the closing jump.

use super::head::{Demand, Facts, LoopHead, Part, Term, writes, writes_anything};
use super::state::{CellId, unbox};
use crate::ir::*;
use crate::opt::heap::Place;
use crate::opt::pipeline::{Optimiser, Session, Stage};
use crate::runtime::value;

/// Gives nothing if the bridge cannot meet the demands.
pub(in crate::opt) fn rejoin(source: &Trace, head: &LoopHead, session: &Session<'_>) -> Option<Trace> {
    let exit = source.ops.last()?.exit?;
    if source.ops.iter().any(|op| writes_anything(source, op)) {
        return None;
    }
    let mut optimiser = Optimiser::new(source, session, Stage::Last);
    let value = |&id: &OpId| match source[id].as_constant() {
        Some(bits) => optimiser.constant(source[id].ty, bits),
        None => optimiser.value_of(id),
    };
    let carried: Vec<OpId> = source[exit].carried.as_ref()?.iter().map(value).collect();
    let (ends, handed_back) = (vec![None; head.demands.len()], carried.clone());
    let mut bridge = Bridge { optimiser, head, exit, carried, handed_back, ends, objects: Vec::new() };
    bridge.start();
    // A bridge of this one starts from the same knowledge, so it can rejoin only if that still holds.
    if !head
        .contents
        .iter()
        .any(|(_, _, field, _)| source.ops.iter().any(|op| writes(source, op, field.alias)))
    {
        bridge.optimiser.carried = Some(bridge.carried.clone());
    }
    bridge.optimiser.emit_round().ok()?;
    bridge.end()
}

struct Bridge<'h, 'a> {
    optimiser: Optimiser<'a>,
    head: &'h LoopHead,
    exit: ExitId,
    carried: Vec<OpId>,
    /// The same, with the replacements.
    handed_back: Vec<OpId>,
    /// The value of each cell at the end.
    ends: Vec<Option<OpId>>,
    /// The virtual objects that cells have claimed.
    objects: Vec<OpId>,
}

impl Bridge<'_, '_> {
    fn value(&mut self, term: Term) -> OpId {
        match term {
            Term::Constant(ty, bits) => self.optimiser.constant(ty, bits),
            Term::Carried(index) => self.optimiser.resolve(self.carried[index]),
        }
    }

    fn start(&mut self) {
        for (index, &(facts, number)) in self.head.carried.iter().enumerate() {
            let (value, number) = (self.value(Term::Carried(index)), number.map(|number| self.value(number)));
            if self.optimiser.bits_of(value).is_none() {
                let known = &mut self.optimiser.known[value.index()];
                (known.kind, known.unboxed) = (facts.kind, number);
                self.optimiser.narrow_to(value, facts.bounds);
                if let Some(number) = number {
                    let opcode =
                        if facts.kind == Some(value::INT) { Opcode::BoxInt } else { Opcode::BoxFloat };
                    self.optimiser.remember(opcode, &[number], Detail::None, value);
                }
            }
        }
        for (opcode, args, detail, result) in &self.head.definitions {
            let args: Operands = args.iter().map(|&arg| self.value(arg)).collect();
            let result = self.value(*result);
            self.optimiser.remember(*opcode, &args, *detail, result);
        }
        for &(object, index, field, value) in &self.head.contents {
            let place =
                Place { object: self.value(object), index: index.map(|index| self.value(index)), field };
            let value = self.value(value);
            self.optimiser.heap.insert(place, value, None);
        }
    }

    fn end(mut self) -> Option<Trace> {
        let (head, jump) = (self.head, self.optimiser.terminator());
        (self.optimiser.origin, self.optimiser.carried, self.optimiser.latest_exit) =
            (jump.origin, None, None);
        for (&cell, &arg) in head.arguments.iter().zip(&jump.args) {
            self.meet(cell, self.optimiser.value_of(arg))?;
        }
        for relied in &head.heap {
            let index = match relied.index {
                Some(index) => Some(self.part(index)?),
                None => None,
            };
            let place = Place { object: self.part(relied.object)?, index, field: relied.field };
            let contents =
                if relied.exists { self.optimiser.load(place) } else { self.optimiser.cached(place)? };
            self.meet(relied.value, contents)?;
        }
        let optimiser = &mut self.optimiser;
        // Forcing the value of a parameter may have forced an object that was claimed before it.
        if self.objects.iter().any(|&object| optimiser.as_virtual(optimiser.resolve(object)).is_none()) {
            return None;
        }
        let params = head.params.iter().map(|cell| self.ends[cell.0]);
        let values = self.handed_back.iter().copied().map(Some).chain(params);
        let args: Operands = values.map(|value| Some(optimiser.resolve(value?))).collect::<Option<_>>()?;
        optimiser.append(Op::new(Opcode::Rejoin, &args, Detail::None));
        Some(self.optimiser.finish())
    }

    fn part(&mut self, part: Part) -> Option<OpId> {
        match part {
            Part::Term(term) => Some(self.value(term)),
            Part::Cell(cell) => Some(self.optimiser.resolve(self.ends[cell.0]?)),
        }
    }

    /// Makes sure that a value is fit for a cell.
    fn meet(&mut self, cell: CellId, end: OpId) -> Option<()> {
        let end = self.optimiser.resolve(end);
        self.ends[cell.0] = Some(end);
        match *self.head.demands[cell.0].as_ref()? {
            Demand::Equal(term) => {
                let wanted = self.value(term);
                self.require_equal(end, wanted)
            }
            Demand::Same(other) => {
                let wanted = self.part(Part::Cell(other))?;
                self.require_equal(end, wanted)
            }
            Demand::Param(facts) => self.require(end, facts).map(drop),
            Demand::Replacement { carried, .. } if end == self.value(Term::Carried(carried)) => Some(()),
            Demand::Replacement { facts, carried, number } => {
                let end = self.require(end, facts)?;
                self.handed_back[carried] = end;
                if let Some((number_facts, carried)) = number {
                    let number = unbox(&mut self.optimiser, facts.kind?, end);
                    let number = self.require(number, number_facts)?;
                    carried.into_iter().for_each(|carried| self.handed_back[carried] = number);
                }
                Some(())
            }
            Demand::Boxed { kind, number } => {
                self.optimiser.guard_kind(end, kind, Some(self.exit)).ok()?;
                let unboxed = unbox(&mut self.optimiser, kind, end);
                self.meet(number, unboxed)
            }
            Demand::Object { shape, length, ref slots } => {
                let object = self.optimiser.as_virtual(end)?;
                let held: Vec<_> = object.slots.iter().map(|slot| (slot.position, slot.value)).collect();
                let is_expected = |(position, _): &(_, _)| slots.iter().any(|slot| slot.0 == *position);
                if (object.shape, object.length) != (shape, length)
                    || self.objects.contains(&end)
                    || !held.iter().all(is_expected)
                {
                    return None;
                }
                self.objects.push(end);
                slots.iter().try_for_each(|&(position, part)| {
                    let end = held.iter().find(|slot| slot.0 == position).map(|slot| slot.1);
                    let end = end.unwrap_or_else(|| self.optimiser.constant(position.field.repr.ty(), 0));
                    self.meet(part, end)
                })
            }
        }
    }

    /// Gives the value, made real.
    fn require(&mut self, value: OpId, Facts { kind, bounds }: Facts) -> Option<OpId> {
        let value = self.optimiser.force(value);
        if let Some(kind) = kind {
            self.optimiser.guard_kind(value, kind, Some(self.exit)).ok()?;
        }
        if bounds.low > i64::MIN {
            let low = self.optimiser.word(bounds.low);
            self.require_that(Opcode::Le, low, value)?;
        }
        if bounds.high < i64::MAX {
            let high = self.optimiser.word(bounds.high);
            self.require_that(Opcode::Le, value, high)?;
        }
        Some(self.optimiser.resolve(value))
    }

    fn require_equal(&mut self, left: OpId, right: OpId) -> Option<()> {
        if left == right {
            return Some(());
        }
        let [left, right] = [left, right].map(|value| match self.optimiser.ops[value.index()].ty {
            Type::Float => self.optimiser.unary(Opcode::FloatToBits, value),
            _ => value,
        });
        self.require_that(Opcode::Eq, left, right)
    }

    fn require_that(&mut self, comparison: Opcode, left: OpId, right: OpId) -> Option<()> {
        let condition = self.optimiser.binary(comparison, left, right);
        self.optimiser.guard(condition, true, Some(self.exit)).ok()
    }
}
