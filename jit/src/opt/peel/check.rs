//! Checks that a loop's body ends in the state that it assumed, and generalises the state where it does not.

use super::state::{CellId, Form, State, number_kind, unbox};
use crate::ir::*;
use crate::opt::bounds::Bounds;
use crate::opt::escape::Position;
use crate::opt::pipeline::Optimiser;

pub(super) enum Verdict {
    /// The body ends in the state that it assumed. `args` are the operands of `repeat`, and `ends` the values of the cells.
    Holds {
        args: Vec<OpId>,
        ends: Vec<Option<OpId>>,
    },
    Generalised,
    /// An object cannot stay virtual, and is now allocated in the preamble. The state must be guessed again.
    Forced,
}

impl State {
    pub fn check<'a>(
        &mut self,
        preamble: &mut Optimiser<'a>,
        body: &mut Optimiser<'a>,
        params: &[CellId],
    ) -> Verdict {
        let ends = vec![None; self.cells.len()];
        let mut checker = Checker {
            state: self,
            preamble,
            body,
            ends,
            objects: Vec::new(),
            unstable: Vec::new(),
            holds: true,
        };
        checker.roots();
        let Checker { ends, objects, mut unstable, holds, .. } = checker;
        // Forcing the value of a parameter may have forced an object that was matched before it.
        let escaped = objects.iter().filter(|(_, end)| body.as_virtual(body.resolve(*end)).is_none());
        unstable.extend(escaped.map(|(cell, _)| self[*cell].first));
        if !unstable.is_empty() {
            for object in unstable {
                preamble.force(object);
            }
            return Verdict::Forced;
        }
        let args = params.iter().map(|cell| ends[cell.0].map(|end| body.resolve(end))).collect::<Option<_>>();
        match args {
            Some(args) if holds => Verdict::Holds { args, ends },
            _ => Verdict::Generalised,
        }
    }
}

struct Checker<'c, 'a> {
    state: &'c mut State,
    preamble: &'c mut Optimiser<'a>,
    body: &'c mut Optimiser<'a>,
    /// The value of each cell when the body ends. Cells that are dropped from the state have none.
    ends: Vec<Option<OpId>>,
    /// The cells that are virtual objects, with their values when the body ends.
    objects: Vec<(CellId, OpId)>,
    /// The preamble's objects that cannot stay virtual.
    unstable: Vec<OpId>,
    holds: bool,
}

impl Checker<'_, '_> {
    fn roots(&mut self) {
        for (cell, &arg) in self.state.arguments.clone().into_iter().zip(&self.body.terminator().args) {
            self.cell(cell, self.body.value_of(arg));
        }
        for cached in std::mem::take(&mut self.state.heap) {
            match cached.place(&self.ends).and_then(|place| self.body.cached(place)) {
                Some(end) => {
                    self.cell(cached.value, end);
                    self.state.heap.push(cached);
                }
                None => self.holds = false,
            }
        }
    }

    fn cell(&mut self, cell: CellId, end: OpId) {
        let (first, end) = (self.state[cell].first, self.body.resolve(end));
        self.ends[cell.0] = Some(end);
        let is_unchanged = self.body.resolve(first) == end;
        self.state[cell].form = match self.state[cell].form {
            Form::Invariant if is_unchanged => return,
            Form::Same(other) if self.ends[other.0].is_some_and(|other| self.body.resolve(other) == end) => {
                return;
            }
            Form::Same(_) if self.preamble.as_virtual(first).is_some() => return self.unstable.push(first),
            Form::Same(_) if is_unchanged => Form::Invariant,
            Form::Invariant | Form::Same(_) => self.covering(first, end),
            Form::Param { kind, low, high } => {
                let end = self.body.force(end);
                let known = self.body.known(end);
                if (kind.is_none() || kind == known.kind)
                    && low <= known.bounds.low
                    && known.bounds.high <= high
                {
                    return;
                }
                self.widened(kind, Bounds::between(low, high), end)
            }
            Form::Boxed { kind, number } if self.body.known(end).kind == Some(kind) => {
                let end = unbox(self.body, kind, end);
                return self.cell(number, end);
            }
            Form::Boxed { .. } => self.widened(None, Bounds::ANY, end),
            Form::Object { .. } => return self.object(cell, end),
        };
        self.holds = false;
    }

    fn object(&mut self, cell: CellId, end: OpId) {
        let Form::Object { shape, length, mut slots } = self.state[cell].form.clone() else { return };
        let is_claimed = self.objects.iter().any(|claimed| claimed.1 == end);
        let object =
            self.body.as_virtual(end).filter(|object| object.shape == shape && object.length == length);
        let held: Option<Vec<(Position, OpId)>> =
            object.map(|object| object.slots.iter().map(|slot| (slot.position, slot.value)).collect());
        let clashes = |&(position, _): &(Position, OpId)| {
            slots.iter().any(|slot| slot.0 != position && slot.0.overlaps(position))
        };
        let Some(held) = held.filter(|held| !is_claimed && !held.iter().any(clashes)) else {
            return self.unstable.push(self.state[cell].first);
        };
        self.objects.push((cell, end));
        for &(position, part) in &slots {
            let end = held.iter().find(|slot| slot.0 == position).map(|slot| slot.1);
            let end = end.unwrap_or_else(|| self.body.constant(position.field.repr.ty(), 0));
            self.cell(part, end);
        }
        for (position, end) in held {
            if slots.iter().all(|slot| slot.0 != position) {
                let zero = self.preamble.constant(position.field.repr.ty(), 0);
                let form = self.covering(zero, self.body.resolve(end));
                slots.push((position, self.state.push(zero, form)));
                self.holds = false;
            }
        }
        self.state[cell].form = Form::Object { shape, length, slots };
    }

    /// A form for a cell that starts as `first` in the preamble and has become `end` in the body.
    fn covering(&mut self, first: OpId, end: OpId) -> Form {
        let known = *self.preamble.known(first);
        match number_kind(self.body, end).filter(|&kind| known.kind == Some(kind)) {
            Some(kind) => {
                let (first, end) = (unbox(self.preamble, kind, first), unbox(self.body, kind, end));
                let form = self.widened(None, self.preamble.bounds(first), end);
                Form::Boxed { kind, number: self.state.push(first, form) }
            }
            None => self.widened(known.kind, known.bounds, end),
        }
    }

    /// A parameter whose kind and bounds also admit `end`. A bound that one round has moved would probably move in
    /// each, so it is dropped at once. Only "not negative" is kept if it still holds.
    fn widened(&self, kind: Option<u32>, bounds: Bounds, end: OpId) -> Form {
        let end = self.body.known(end);
        let low = [bounds.low, bounds.low.min(0)].into_iter().find(|&low| low <= end.bounds.low);
        let high = if end.bounds.high <= bounds.high { bounds.high } else { i64::MAX };
        Form::Param { kind: kind.filter(|_| kind == end.kind), low: low.unwrap_or(i64::MIN), high }
    }
}
