//! What a failed guard hands back to the front end.

use super::{Field, OpId, Opcode, Shape, Trace, VirtualId};

/// The state at a guard. Its meaning is the front end's, which finds it again by `tag`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exit {
    pub tag: u32,
    /// Passes keep the length and order of this list.
    pub state: Vec<Source>,
    /// Allocations that were removed and must be made on leaving. They may form cycles.
    pub virtuals: Vec<Virtual>,
    /// To be made in order, once the virtuals are complete.
    pub stores: Vec<DelayedStore>,
    /// If a bridge from here may `rejoin` the loop, the values from before the label that the body needs.
    pub carried: Option<Vec<OpId>>,
    /// What is known here of live values, for a bridge to assume.
    pub facts: Vec<(OpId, Fact)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Value(OpId),
    Virtual(VirtualId),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Virtual {
    /// The result of `box_int`.
    Int(OpId),
    /// The result of `box_float`.
    Float(OpId),
    /// The result of `new` or, with a length, of `new_array`. Whatever is not listed is zero.
    Object {
        shape: Shape,
        length: Option<u64>,
        fields: Vec<(Field, Source)>,
        items: Vec<(Field, u64, Source)>,
    },
}

/// A store of a word to a field, which the trace has left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DelayedStore {
    pub object: Source,
    pub field: Field,
    pub value: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    Kind(u32),
    /// Inclusive signed bounds.
    Range(i64, i64),
}

impl Exit {
    /// Visits every value that it needs, constants and repeats included.
    #[inline]
    pub fn each_value(&self, mut visit: impl FnMut(OpId)) {
        let mut source = |source: Source| {
            if let Source::Value(value) = source {
                visit(value);
            }
        };
        self.state.iter().for_each(|&each| source(each));
        self.carried.iter().flatten().for_each(|&value| source(Source::Value(value)));
        self.stores.iter().flat_map(|store| [store.object, store.value]).for_each(&mut source);
        for each in &self.virtuals {
            match each {
                Virtual::Int(number) | Virtual::Float(number) => source(Source::Value(*number)),
                Virtual::Object { fields, items, .. } => {
                    fields.iter().for_each(|field| source(field.1));
                    items.iter().for_each(|item| source(item.2));
                }
            }
        }
    }

    /// The same values, as a list.
    pub fn values(&self) -> impl Iterator<Item = OpId> + use<> {
        let mut values = Vec::with_capacity(self.state.len());
        self.each_value(|value| values.push(value));
        values.into_iter()
    }

    /// Replaces every value that it names, those of the facts included.
    pub fn renumber(&mut self, new_id: impl Fn(OpId) -> OpId) {
        let source = |source: &mut Source| {
            if let Source::Value(value) = source {
                *value = new_id(*value);
            }
        };
        self.state.iter_mut().for_each(source);
        self.stores.iter_mut().flat_map(|store| [&mut store.object, &mut store.value]).for_each(source);
        self.carried.iter_mut().flatten().for_each(|value| *value = new_id(*value));
        for fact in &mut self.facts {
            fact.0 = new_id(fact.0);
        }
        for each in &mut self.virtuals {
            match each {
                Virtual::Int(number) | Virtual::Float(number) => *number = new_id(*number),
                Virtual::Object { fields, items, .. } => {
                    for field in fields.iter_mut() {
                        source(&mut field.1);
                    }
                    for item in items.iter_mut() {
                        source(&mut item.2);
                    }
                }
            }
        }
    }

    /// The values that are not constants, once each and ascending. A back end hands them over in this
    /// order, and they are the inputs of a bridge.
    pub fn live(&self, trace: &Trace) -> Vec<OpId> {
        let mut live = Vec::with_capacity(self.state.len());
        self.each_value(|value| {
            if trace[value].opcode != Opcode::Const {
                live.push(value);
            }
        });
        live.sort_unstable();
        live.dedup();
        live
    }
}
