//! Turns the live values of a failed guard back into its state, making the objects that were optimised away.
//!
//! A bridge starts with the same allocations as operations, so that its own optimiser removes them again.

use tracewright_jit::ir::{
    Detail, Exit, Fact, Field, Op, OpId, Opcode, Source, Type, UnpackedGuard, Virtual,
};
use tracewright_jit::runtime::object;

use super::Recorder;
use crate::heap::{self, Pins, Value};

/// A guard, and its live values' words followed by its virtuals' addresses.
pub(crate) struct Failure<'a> {
    exit: &'a Exit,
    live: &'a [Type],
    constants: &'a [(Type, u64)],
    words: &'a Pins,
}

impl<'a> Failure<'a> {
    pub fn new(guard: &'a UnpackedGuard, words: &'a Pins) -> Failure<'a> {
        Failure { exit: &guard.exit, live: &guard.live, constants: &guard.constants, words }
    }

    /// The position of a source among the words, or else the constant that it is.
    #[inline]
    fn position(&self, source: Source) -> Result<usize, (Type, u64)> {
        match source {
            Source::Value(id) if id.index() < self.live.len() => Ok(id.index()),
            Source::Value(id) => Err(self.constants[id.index() - self.live.len()]),
            Source::Virtual(id) => Ok(self.live.len() + id.index()),
        }
    }

    /// The word of a source before the virtuals have been allocated, unless it is an object among them.
    pub fn unless_removed(&self, source: Source) -> Option<u64> {
        let Source::Virtual(id) = source else { return Some(self.word(source)) };
        let recipe = &self.exit.virtuals[id.index()];
        (!matches!(recipe, Virtual::Object { .. })).then(|| self.allocate(recipe))
    }

    /// Before the virtuals have been allocated: adds the word of each of `sources`, or what it holds if it is one.
    pub fn reach(&self, mut sources: Vec<Source>, words: &mut Vec<u64>) {
        let mut is_seen = vec![false; self.exit.virtuals.len()];
        while let Some(source) = sources.pop() {
            match source {
                Source::Value(_) => words.push(self.word(source)),
                Source::Virtual(id) if std::mem::replace(&mut is_seen[id.index()], true) => {}
                Source::Virtual(id) => {
                    if let Virtual::Object { fields, items, .. } = &self.exit.virtuals[id.index()] {
                        sources.extend(
                            fields.iter().map(|field| field.1).chain(items.iter().map(|item| item.2)),
                        );
                    }
                }
            }
        }
    }

    #[inline]
    pub fn word(&self, source: Source) -> u64 {
        match self.position(source) {
            Ok(position) => self.words.get(position),
            Err((_, bits)) => bits,
        }
    }

    fn allocate(&self, object: &Virtual) -> u64 {
        match *object {
            Virtual::Int(number) => Value::int(self.word(Source::Value(number)) as i64).identity(),
            Virtual::Float(number) => {
                Value::float(f64::from_bits(self.word(Source::Value(number)))).identity()
            }
            Virtual::Object { shape, length, .. } => {
                let items = length.unwrap_or(0) as usize * shape.item_size as usize;
                let address = heap::allocate_sized(shape.header, shape.size as usize + items) as u64;
                if let Some(length) = length {
                    // SAFETY: the shape of an array has room for its length.
                    unsafe { *((address + object::PAYLOAD as u64) as *mut u64) = length };
                }
                address
            }
        }
    }

    /// Each store that completes the virtuals: the object's position, the field, any index, and the value.
    fn stores(&self) -> impl Iterator<Item = (usize, Field, Option<u64>, Source)> {
        let objects =
            self.exit.virtuals.iter().zip(self.live.len()..).filter_map(|(each, position)| match each {
                Virtual::Object { fields, items, .. } => Some((position, fields, items)),
                _ => None,
            });
        objects.flat_map(|(position, fields, items)| {
            let fields = fields.iter().map(move |&(field, value)| (position, field, None, value));
            fields
                .chain(items.iter().map(move |&(field, index, value)| (position, field, Some(index), value)))
        })
    }

    pub fn materialise(&self) {
        // All are allocated before any is filled, as they may form cycles. Until then they are zero.
        for object in &self.exit.virtuals {
            self.words.push(self.allocate(object));
        }
        for (position, field, index, value) in self.stores() {
            self.write(self.words.get(position), field, index.unwrap_or(0), value);
        }
        for store in &self.exit.stores {
            self.write(self.word(store.object), store.field, 0, store.value);
        }
    }

    fn write(&self, object: u64, field: Field, index: u64, value: Source) {
        let (object, size) = (object as usize, field.repr.size() as usize);
        let address = object + field.offset as usize + index as usize * size;
        // SAFETY: the trace would have made this store, to an object of this shape. Only a large array has cards, and the
        // host is little-endian.
        unsafe {
            (address as *mut u8).copy_from_nonoverlapping(self.word(value).to_le_bytes().as_ptr(), size);
            heap::write_barrier(object);
        }
    }
}

impl Recorder {
    /// Loads the state of an exit for replay, once its virtuals have been allocated.
    pub(crate) fn rebuild(&mut self, failure: &Failure) {
        let exit = failure.exit;
        self.replayed.with(|state| state.extend(exit.state.iter().map(|&source| failure.word(source))));
        if self.recording {
            self.record_bridge_inputs(failure);
        }
    }

    /// Loads the state at the start of a trace: these words, of which `inputs` vary.
    pub(crate) fn record_entry(&mut self, words: &[u64], inputs: &[u32]) {
        self.replayed.with(|state| state.extend(words));
        let mut state = vec![None; words.len()];
        for &position in inputs {
            let input = Op::input(tracewright_jit::ir::Type::Word);
            state[position as usize] = Some(self.emit(input, words[position as usize]));
        }
        self.log.state =
            state.iter().zip(words).map(|(id, &word)| id.unwrap_or_else(|| self.constant(word))).collect();
    }

    fn record_bridge_inputs(&mut self, failure: &Failure) {
        let input = |(position, &ty): (usize, &Type)| self.emit(Op::input(ty), failure.words.get(position));
        let mut values: Vec<OpId> = failure.live.iter().enumerate().map(input).collect();
        let find = |recorder: &mut Recorder, values: &[OpId], source: Source| match failure.position(source) {
            Ok(position) => values[position],
            Err((ty, bits)) => recorder.typed_constant(ty, bits),
        };
        for &(id, fact) in &failure.exit.facts {
            self.assume(values[id.index()], fact);
        }
        for object in &failure.exit.virtuals {
            let word = failure.words.get(values.len());
            let mut boxed = |opcode, number| {
                let number = find(self, &values, Source::Value(number));
                self.emit_value(Op::new(opcode, &[number], Detail::None), word)
            };
            let id = match *object {
                Virtual::Int(number) => boxed(Opcode::BoxInt, number),
                Virtual::Float(number) => boxed(Opcode::BoxFloat, number),
                Virtual::Object { shape, length, .. } => {
                    let length = length.map(|length| self.constant(length));
                    self.allocate(shape, length, word)
                }
            };
            values.push(id);
        }
        for (position, field, index, value) in failure.stores() {
            let (index, value) = (index.map(|index| self.constant(index)), find(self, &values, value));
            self.note_field(field);
            self.initialise(values[position], field, index, value);
        }
        for store in &failure.exit.stores {
            let [object, value] = [store.object, store.value].map(|source| find(self, &values, source));
            self.note_field(store.field);
            self.emit_store(object, store.field, None, value);
        }
        let carried =
            |ids: &Vec<OpId>| ids.iter().map(|&id| find(self, &values, Source::Value(id))).collect();
        self.goal().carried = failure.exit.carried.as_ref().map(carried);
        self.log.state = failure.exit.state.iter().map(|&source| find(self, &values, source)).collect();
    }

    /// Tells the optimiser what holds without a guard.
    pub(crate) fn assume(&mut self, value: OpId, fact: Fact) {
        match fact {
            Fact::Kind(kind) => self.guard_kind(value, kind, true),
            Fact::Range(low, high) => {
                let (low, high) = (self.constant(low as u64), self.constant(high as u64));
                for operands in [[low, value], [value, high]] {
                    let holds = self.pure(Opcode::Le, &operands);
                    self.emit(Op::new(Opcode::Guard, &[holds], Detail::None), 0);
                }
            }
        }
    }
}
