//! All that a front end needs of a trace once it has been compiled, in a small part of the memory.
//!
//! Few guards ever fail, so an exit is kept as bytes until one does. Its five parts are
//! *lists* of variable-length numbers. Neighbouring exits have the same outer frames, so a list is stored as the length
//! that it shares with the previous exit's, and then the rest.

use super::{
    Class, DelayedStore, Detail, Exit, ExitId, Fact, Field, Op, OpId, Opcode, Shape, Source, Trace, Type,
    Virtual, VirtualId,
};

/// Every exit whose number is a multiple of this shares nothing, so unpacking starts there.
const RUN: usize = 32;

type Lists = [Vec<u8>; 5];

/// The guards of a trace, with their exits.
#[derive(Default)]
pub struct PackedGuards {
    guards: Vec<Guard>,
    bytes: Vec<u8>,
    /// Where each run starts in `bytes`.
    runs: Vec<u32>,
    /// The constants and the floats that exits name, in order.
    constants: Vec<(OpId, u64)>,
    floats: Vec<OpId>,
    /// The lists name these by their positions.
    shapes: Vec<Shape>,
    fields: Vec<Field>,
}

struct Guard {
    id: OpId,
    opcode: Opcode,
    origin: u32,
    exit: ExitId,
    /// The latest call before it, or the first operation.
    call: OpId,
}

/// One guard. Its exit's values are numbered afresh: first the live ones, in the order of [`Exit::live`], and then the
/// constants.
pub struct UnpackedGuard {
    /// It has no operands.
    pub op: Op,
    pub exit: Exit,
    pub live: Vec<Type>,
    pub constants: Vec<(Type, u64)>,
    /// How many of the live values were made before the latest call.
    pub before_call: usize,
}

fn put(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn take(bytes: &mut &[u8]) -> u64 {
    let length = 1 + bytes.iter().take_while(|&&byte| byte >= 0x80).count();
    let digits = bytes.split_off(..length).expect("a number is complete");
    digits.iter().rev().fold(0, |number, &digit| number << 7 | u64::from(digit & 0x7F))
}

fn put_source(bytes: &mut Vec<u8>, source: Source) {
    match source {
        Source::Value(id) => put(bytes, u64::from(id.0) << 1),
        Source::Virtual(id) => put(bytes, u64::from(id.0) << 1 | 1),
    }
}

fn take_source(bytes: &mut &[u8]) -> Source {
    let number = take(bytes);
    let index = (number >> 1) as u32;
    if number & 1 == 0 { Source::Value(OpId(index)) } else { Source::Virtual(VirtualId(index)) }
}

fn put_fact(bytes: &mut Vec<u8>, (id, fact): (OpId, Fact)) {
    let numbers = match fact {
        Fact::Kind(kind) => &[u64::from(id.0) << 1, kind.into()][..],
        Fact::Range(low, high) => &[u64::from(id.0) << 1 | 1, low as u64, high as u64],
    };
    numbers.iter().for_each(|&number| put(bytes, number));
}

fn take_fact(bytes: &mut &[u8]) -> (OpId, Fact) {
    let (head, first) = (take(bytes), take(bytes));
    let fact =
        if head & 1 == 0 { Fact::Kind(first as u32) } else { Fact::Range(first as i64, take(bytes) as i64) };
    (OpId((head >> 1) as u32), fact)
}

fn take_all<T>(mut bytes: &[u8], take_one: impl Fn(&mut &[u8]) -> T) -> Vec<T> {
    std::iter::from_fn(|| (!bytes.is_empty()).then(|| take_one(&mut bytes))).collect()
}

fn position_in<T: PartialEq>(table: &mut Vec<T>, item: T) -> u64 {
    table.iter().rposition(|known| *known == item).unwrap_or_else(|| {
        table.push(item);
        table.len() - 1
    }) as u64
}

impl PackedGuards {
    pub fn of(trace: &Trace) -> PackedGuards {
        let mut packed = PackedGuards::default();
        let mut is_named = vec![false; trace.ops.len()];
        let (mut previous, mut lists) = (Lists::default(), Lists::default());
        for (number, exit) in trace.exits.iter().enumerate() {
            if number % RUN == 0 {
                packed.runs.push(packed.bytes.len() as u32);
                previous.iter_mut().for_each(Vec::clear);
            }
            exit.each_value(|value| is_named[value.index()] = true);
            lists.iter_mut().for_each(Vec::clear);
            exit.state.iter().for_each(|&source| put_source(&mut lists[0], source));
            exit.virtuals.iter().for_each(|recipe| packed.put_recipe(&mut lists[1], recipe));
            exit.facts.iter().for_each(|&fact| put_fact(&mut lists[2], fact));
            exit.stores.iter().for_each(|&store| packed.put_store(&mut lists[3], store));
            if let Some(carried) = &exit.carried {
                put(&mut lists[4], carried.len() as u64);
                carried.iter().for_each(|value| put(&mut lists[4], value.0.into()));
            }
            put(&mut packed.bytes, exit.tag.into());
            for (list, previous) in lists.iter().zip(&previous) {
                let shared = list.iter().zip(previous).take_while(|(new, old)| new == old).count();
                put(&mut packed.bytes, shared as u64);
                put(&mut packed.bytes, (list.len() - shared) as u64);
                packed.bytes.extend(&list[shared..]);
            }
            std::mem::swap(&mut previous, &mut lists);
        }
        let mut call = OpId(0);
        for (id, op) in trace.iter() {
            if is_named[id.index()] {
                packed.constants.extend(op.as_constant().map(|bits| (id, bits)));
                packed.floats.extend((op.ty == Type::Float).then_some(id));
            }
            packed.guards.extend(op.exit.map(|exit| Guard {
                id,
                opcode: op.opcode,
                origin: op.origin,
                exit,
                call,
            }));
            if op.opcode.info().class == Class::Call {
                call = id;
            }
        }
        packed.guards.shrink_to_fit();
        packed.bytes.shrink_to_fit();
        packed
    }

    fn put_recipe(&mut self, bytes: &mut Vec<u8>, recipe: &Virtual) {
        match recipe {
            Virtual::Int(number) => [0, number.0.into()].into_iter().for_each(|it| put(bytes, it)),
            Virtual::Float(number) => [1, number.0.into()].into_iter().for_each(|it| put(bytes, it)),
            Virtual::Object { shape, length, fields, items } => {
                put(bytes, 2 + position_in(&mut self.shapes, *shape));
                put(bytes, length.map_or(0, |length| length + 1));
                put(bytes, fields.len() as u64);
                for &(field, source) in fields {
                    put(bytes, position_in(&mut self.fields, field));
                    put_source(bytes, source);
                }
                put(bytes, items.len() as u64);
                for &(field, index, source) in items {
                    put(bytes, position_in(&mut self.fields, field));
                    put(bytes, index);
                    put_source(bytes, source);
                }
            }
        }
    }

    fn take_recipe(&self, bytes: &mut &[u8]) -> Virtual {
        let field = |bytes: &mut &[u8]| self.fields[take(bytes) as usize];
        match take(bytes) {
            0 => Virtual::Int(OpId(take(bytes) as u32)),
            1 => Virtual::Float(OpId(take(bytes) as u32)),
            shape => Virtual::Object {
                shape: self.shapes[shape as usize - 2],
                length: take(bytes).checked_sub(1),
                fields: (0..take(bytes)).map(|_| (field(bytes), take_source(bytes))).collect(),
                items: (0..take(bytes)).map(|_| (field(bytes), take(bytes), take_source(bytes))).collect(),
            },
        }
    }

    fn put_store(&mut self, bytes: &mut Vec<u8>, store: DelayedStore) {
        put_source(bytes, store.object);
        put(bytes, position_in(&mut self.fields, store.field));
        put_source(bytes, store.value);
    }

    fn take_store(&self, bytes: &mut &[u8]) -> DelayedStore {
        DelayedStore {
            object: take_source(bytes),
            field: self.fields[take(bytes) as usize],
            value: take_source(bytes),
        }
    }

    fn exit(&self, id: ExitId) -> Exit {
        let mut bytes = &self.bytes[self.runs[id.index() / RUN] as usize..];
        let (mut lists, mut tag) = (Lists::default(), 0);
        for _ in 0..=id.index() % RUN {
            tag = take(&mut bytes) as u32;
            for list in &mut lists {
                list.truncate(take(&mut bytes) as usize);
                let length = take(&mut bytes) as usize;
                list.extend(bytes.split_off(..length).expect("a list is complete"));
            }
        }
        Exit {
            tag,
            state: take_all(&lists[0], take_source),
            virtuals: take_all(&lists[1], |bytes| self.take_recipe(bytes)),
            stores: take_all(&lists[3], |bytes| self.take_store(bytes)),
            carried: take_all(&lists[4], |bytes| {
                (0..take(bytes)).map(|_| OpId(take(bytes) as u32)).collect()
            })
            .pop(),
            facts: take_all(&lists[2], take_fact),
        }
    }

    /// # Panics
    /// If the operation has no exit.
    pub fn unpack(&self, id: OpId) -> UnpackedGuard {
        let index =
            self.guards.binary_search_by_key(&id, |guard| guard.id).expect("the operation has an exit");
        let Guard { opcode, origin, exit, call, .. } = self.guards[index];
        let mut exit = self.exit(exit);
        let mut values: Vec<OpId> = exit.values().collect();
        values.sort_unstable();
        values.dedup();
        let bits =
            |id| self.constants.binary_search_by_key(&id, |it| it.0).ok().map(|at| self.constants[at].1);
        let ty = |id| if self.floats.binary_search(&id).is_ok() { Type::Float } else { Type::Word };
        let (constants, live): (Vec<OpId>, Vec<OpId>) = values.iter().partition(|&&id| bits(id).is_some());
        exit.facts.retain(|(id, _)| live.binary_search(id).is_ok());
        exit.renumber(|id| {
            let as_constant = |_| live.len() + constants.partition_point(|&other| other < id);
            OpId(live.binary_search(&id).unwrap_or_else(as_constant) as u32)
        });
        UnpackedGuard {
            op: Op { origin, ..Op::new(opcode, &[], Detail::None) },
            exit,
            before_call: live.partition_point(|&id| id < call),
            live: live.into_iter().map(ty).collect(),
            constants: constants.into_iter().filter_map(|id| Some((ty(id), bits(id)?))).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Alias, Repr};
    use super::*;

    #[test]
    fn every_exit_comes_back_whole_and_shares_its_outer_frames() {
        let mut trace = Trace::default();
        let inputs: Vec<OpId> = (0..300).map(|_| trace.push(Op::input(Type::Word))).collect();
        let (float, constant) =
            (trace.push(Op::input(Type::Float)), trace.push(Op::constant(Type::Word, u64::MAX)));
        let field = Field { alias: Alias(1 << 40), offset: 16, repr: Repr::Ref, mutable: true };
        let shape = Shape { header: 7, size: 16, item_size: 8 };
        let mut guards = Vec::new();
        for number in 0..100 {
            let own = [Source::Value(inputs[number]), Source::Value(constant), Source::Virtual(VirtualId(1))];
            let items = vec![(field, number as u64, Source::Virtual(VirtualId(0)))];
            let exit = trace.push_exit(Exit {
                tag: number as u32,
                state: inputs.iter().map(|&input| Source::Value(input)).chain(own).collect(),
                virtuals: vec![
                    Virtual::Float(float),
                    Virtual::Object { shape, length: Some(100), fields: vec![(field, own[0])], items },
                ],
                stores: vec![DelayedStore { object: own[0], field, value: own[2] }],
                carried: (number % 3 > 0).then(|| inputs[..number % 3 - 1].to_vec()),
                facts: vec![(inputs[0], Fact::Kind(9)), (inputs[number], Fact::Range(-5, i64::MAX))],
            });
            guards.push(
                trace.push(Op { exit: Some(exit), ..Op::new(Opcode::Guard, &inputs[..1], Detail::None) }),
            );
        }
        let packed = PackedGuards::of(&trace);
        for (&guard, exit) in guards.iter().zip(&trace.exits) {
            let unpacked = packed.unpack(guard);
            assert_eq!(&unpacked.exit, exit);
            assert_eq!(unpacked.live[299..], [Type::Word, Type::Float]);
            assert_eq!(unpacked.constants, [(Type::Word, u64::MAX)]);
        }
        assert!(packed.bytes.len() < 100 * 100, "{}", packed.bytes.len());
    }
}
