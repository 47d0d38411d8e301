//! Recording loads, stores, allocations and calls.
//!
//! Offsets come from the addresses of this run, and a field's alias is its object's kind with its offset.

use std::any::TypeId;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use tracewright_jit::ir::{
    Alias, Callee, CalleeId, Detail, Effects, Field, Op, OpId, Opcode, Repr, Shape, Trace, Type,
};
use tracewright_jit::runtime::{object, value};

use super::{Recorder, Shadow};
use crate::heap;
use crate::hints::{Declared, Dependency, Function, Hinted, Part, Written};
use crate::observe::Load;

/// The mutable places that a trace uses. What its callees are declared to write is spelt out in these terms alone.
#[derive(Default)]
pub(crate) struct Vocabulary {
    aliases: HashSet<Alias>,
    parts: HashSet<Part>,
}

#[derive(Default)]
pub(super) struct Memory {
    /// The immutable fields loaded or stored so far, by object and offset.
    immutable: HashMap<(OpId, i32), OpId>,
    vocabulary: Vocabulary,
    callees: HashMap<(*const Hinted, usize), CalleeId>,
    writes: Vec<(CalleeId, Vec<Written>)>,
    dependencies: Vec<Dependency>,
    /// The new object whose fields are being stored.
    initialising: Option<OpId>,
}

impl Memory {
    /// Resolves declared writes against the fields that the trace uses.
    pub fn finish(&mut self, trace: &mut Trace) -> (Vec<Dependency>, Vocabulary) {
        for (callee, writes) in &self.writes {
            let is_written = |alias: &Alias| {
                let (kind, offset) = ((alias.0 >> 32) as u32, alias.0 as u32 as usize);
                writes.iter().any(|written| written.covers(kind, offset, &self.vocabulary.parts))
            };
            let mut aliases: Vec<Alias> =
                self.vocabulary.aliases.iter().copied().filter(is_written).collect();
            aliases.sort_unstable();
            trace.callees[callee.index()].effects = Effects::Writes(aliases);
        }
        (std::mem::take(&mut self.dependencies), std::mem::take(&mut self.vocabulary))
    }
}

impl Recorder {
    /// The object that holds the field at `address`, given the shadow of a reference to that field.
    pub(crate) fn owner(&mut self, shadow: Shadow, address: usize) -> OpId {
        shadow.op().unwrap_or_else(|| {
            self.constant(heap::object_containing(address).expect("a field is in an object") as u64)
        })
    }

    fn kind_and_offset(&self, owner: OpId, address: usize) -> (u32, usize) {
        // SAFETY: the twin holds a reference into this object.
        (unsafe { value::kind(self.word(owner)) }, address - self.word(owner) as usize)
    }

    /// Describes the field, or the first item, at `address`.
    pub(crate) fn field(&mut self, owner: OpId, address: usize, repr: Repr, mutable: bool) -> Field {
        let (kind, offset) = self.kind_and_offset(owner, address);
        let field = Field {
            alias: Alias(u64::from(kind) << 32 | offset as u64),
            offset: offset as i32,
            repr,
            mutable,
        };
        self.note_field(field);
        self.tell(|observer| observer.field_used(field.alias, address));
        field
    }

    pub(super) fn note_field(&mut self, field: Field) {
        if field.mutable {
            self.memory.vocabulary.aliases.insert(field.alias);
        }
    }

    /// Has the trace's calls say what they write of another trace's places too.
    pub(crate) fn inherit(&mut self, vocabulary: &Vocabulary) {
        self.memory.vocabulary.aliases.extend(&vocabulary.aliases);
        self.memory.vocabulary.parts.extend(&vocabulary.parts);
    }

    pub(crate) fn note_part(&mut self, ty: TypeId, shadow: Shadow, address: usize) {
        let owner = self.owner(shadow, address);
        let (kind, offset) = self.kind_and_offset(owner, address);
        if self.memory.vocabulary.parts.insert(Part { ty, kind, offset }) {
            self.tell(|observer| observer.part_used(Part { ty, kind, offset }));
        }
    }

    /// The key of an immutable field, or item with a constant index.
    fn immutable_key(&self, owner: OpId, field: Field, index: Option<OpId>) -> Option<(OpId, i32)> {
        let index = index.map_or(Some(0), |index| self.op(index).as_constant())?;
        let offset = i32::try_from(index * u64::from(field.repr.size())).ok()?;
        (!field.mutable).then_some((owner, field.offset.checked_add(offset)?))
    }

    /// Loads a field or an item, which holds `word`. A mutable one is logged.
    pub(crate) fn load(&mut self, owner: OpId, field: Field, index: Option<OpId>, word: u64) -> OpId {
        let key = self.immutable_key(owner, field, index);
        if let Some(&known) = key.and_then(|key| self.memory.immutable.get(&key)) {
            return known;
        }
        let op = match index {
            Some(index) => Op::new(Opcode::LoadItem, &[owner, index], Detail::Field(field)),
            None => Op::new(Opcode::Load, &[owner], Detail::Field(field)),
        };
        let id = self.emit(op, word);
        self.memory.immutable.extend(key.map(|key| (key, id)));
        if field.mutable {
            self.log(&[id]);
            let (object, offset, size) =
                (self.word(owner) as usize, field.offset as usize, field.repr.size() as usize);
            self.tell(|observer| observer.loaded(Load { object, offset, size, is_items: index.is_some() }));
        }
        id
    }

    /// Stores to an object that has only just been allocated, and so is zero there.
    pub(crate) fn initialise(&mut self, owner: OpId, field: Field, index: Option<OpId>, value: OpId) {
        let key = self.immutable_key(owner, field, index);
        self.memory.immutable.extend(key.map(|key| (key, value)));
        if self.op(value).as_constant() != Some(0) {
            self.emit_store(owner, field, index, value);
        }
    }

    pub(crate) fn store(&mut self, owner: OpId, field: Field, index: Option<OpId>, value: OpId) {
        self.emit_store(owner, field, index, value);
        self.log(&[]);
        self.commit();
    }

    pub(crate) fn emit_store(&mut self, owner: OpId, field: Field, index: Option<OpId>, value: OpId) {
        let op = match index {
            Some(index) => Op::new(Opcode::StoreItem, &[owner, index, value], Detail::Field(field)),
            None => Op::new(Opcode::Store, &[owner, value], Detail::Field(field)),
        };
        self.emit(op, 0);
    }

    /// Allocates an object, or an array if there is a length. It is at `address` in this run.
    pub(crate) fn allocate(&mut self, shape: Shape, length: Option<OpId>, address: u64) -> OpId {
        let opcode = if length.is_some() { Opcode::NewArray } else { Opcode::New };
        let id = self.emit_value(Op::new(opcode, length.as_slice(), Detail::Shape(shape)), address);
        self.memory.immutable.extend(length.map(|length| ((id, object::PAYLOAD), length)));
        id
    }

    pub(crate) fn begin_initialising(&mut self, object: OpId) {
        self.memory.initialising = Some(object);
    }

    /// Whether `new!` has just recorded an allocation, whose fields must follow.
    #[inline]
    pub fn is_initialising(&self) -> bool {
        self.memory.initialising.is_some()
    }

    /// Logs the finished object.
    pub fn end_initialising(&mut self) {
        let object = self.memory.initialising.take();
        self.log(object.as_slice());
    }

    pub(crate) fn depend_on(&mut self, dependency: Dependency) {
        // As a constant, the address keeps the object alive.
        self.constant(dependency.address as u64);
        self.tell(|observer| observer.folded(self.place(), dependency.address));
        self.memory.dependencies.push(dependency);
    }

    /// Records a call of an elidable or opaque function that has just been made, and gives the operations of its result
    /// unless it is folded.
    pub(crate) fn record_call(
        &mut self,
        function: Function,
        shadows: &[Shadow],
        arguments: &[u64],
        results: &[u64],
    ) -> Option<SmallVec<[OpId; 8]>> {
        let is_folded = matches!(function.declared, Declared::Elidable)
            && shadows.iter().all(|&word| self.is_constant(word));
        let mut ids = self.emit_stand_in(function, is_folded, shadows, arguments, results);
        if is_folded {
            ids = Some(results.iter().map(|&word| self.constant(word)).collect());
        }
        let ids = ids.unwrap_or_else(|| {
            let operands = self.operands(shadows, arguments);
            self.emit_residual(function.hinted, function.shim as usize, function.declared, &operands, results)
        });
        self.log_call(&ids, function.declared);
        (!is_folded).then_some(ids)
    }

    /// Calls an observer's stand-in for a function, if one wants that.
    fn emit_stand_in(
        &mut self,
        function: Function,
        is_folded: bool,
        shadows: &[Shadow],
        arguments: &[u64],
        results: &[u64],
    ) -> Option<SmallVec<[OpId; 8]>> {
        let stand_in = self.observers().iter().find_map(|observer| observer.stand_in(function, is_folded))?;
        let mut operands = self.operands(shadows, arguments);
        operands.insert(0, self.constant(stand_in.key));
        if is_folded {
            operands.extend(results.iter().map(|&word| self.constant(word)));
        }
        let address = match operands.len() > Callee::MAX_ARGS {
            true => stand_in.with_address as usize,
            false => stand_in.with_words as usize,
        };
        // The optimiser would drop or share the calls of an elidable one.
        let declared = if let Declared::Elidable = function.declared {
            Declared::Writes(|_| ())
        } else {
            function.declared
        };
        Some(self.emit_residual(function.hinted, address, declared, &operands, results))
    }

    /// Calls the shim at `address`, whose result is `words` in this run.
    fn emit_residual(
        &mut self,
        hinted: &'static Hinted,
        address: usize,
        declared: Declared,
        arguments: &[OpId],
        words: &[u64],
    ) -> SmallVec<[OpId; 8]> {
        let callee = self.callee(hinted, address, declared);
        if matches!(declared, Declared::Anything) {
            self.expose(self.level() + 1);
        }
        let mut arguments = self.as_words(arguments);
        if arguments.len() > Callee::MAX_ARGS {
            arguments = smallvec::smallvec![self.emit(Op::new(Opcode::Pack, &arguments, Detail::None), 0)];
        }
        let depth = if matches!(declared, Declared::Anything) { self.level() as u32 } else { 0 };
        self.emit_call(Op::new(Opcode::Call, &arguments, Detail::Call { callee, depth }), words)
    }

    pub(super) fn callee(&mut self, hinted: &'static Hinted, address: usize, declared: Declared) -> CalleeId {
        let next = CalleeId(self.trace.callees.len() as u32);
        // The linker may give one address to functions that were declared differently.
        let callee = *self.memory.callees.entry((hinted, address)).or_insert(next);
        if callee == next {
            self.tell(|observer| observer.callee_used(hinted, address));
            let effects =
                if matches!(declared, Declared::Elidable) { Effects::Elidable } else { Effects::Anything };
            self.trace.callees.push(Callee { name: hinted.name.into(), address, effects });
            if let Declared::Writes(list) = declared {
                let mut writes = Vec::new();
                list(&mut writes);
                self.memory.writes.push((callee, writes));
            }
        }
        callee
    }

    /// A call that runs the innermost activation, by a function that takes the address of `words`.
    pub(crate) fn packed_call(&mut self, hinted: &'static Hinted, address: usize, words: &[OpId]) -> Op {
        let (callee, words) = (self.callee(hinted, address, hinted.declared), self.as_words(words));
        let pack = self.emit(Op::new(Opcode::Pack, &words, Detail::None), 0);
        Op::new(Opcode::Call, &[pack], Detail::Call { callee, depth: self.level() as u32 })
    }

    /// Logs the results of a call, and commits if it may have had an effect.
    pub(super) fn log_call(&mut self, results: &[OpId], declared: Declared) {
        self.log(results);
        match declared {
            Declared::Elidable => {}
            Declared::Writes(_) => self.commit(),
            Declared::Anything => {
                self.commit_and_revalidate();
                self.check_for_foreign_writes();
            }
        }
    }

    pub(crate) fn as_words(&mut self, values: &[OpId]) -> SmallVec<[OpId; 8]> {
        values.iter().map(|&id| self.convert(id, Type::Word)).collect()
    }

    /// Appends a call, and gives an operation for each word of its result.
    pub(crate) fn emit_call(&mut self, op: Op, words: &[u64]) -> SmallVec<[OpId; 8]> {
        let call = self.emit(op, words.first().copied().unwrap_or(0));
        let result = |(index, &word): (usize, &u64)| match index {
            0 => call,
            _ => self.emit(Op::new(Opcode::Result, &[call], Detail::Bits(index as u64)), word),
        };
        words.iter().enumerate().map(result).collect()
    }
}
