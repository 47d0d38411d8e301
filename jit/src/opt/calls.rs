//! Calls: elidable ones are folded or shared, and the others end what is known of the fields that they write.
//!
//! A call is emitted together with its `result`s, since nothing may come between them.

use super::passes::Pass;
use super::pipeline::{Calls, Optimiser, Trust};
use crate::eval;
use crate::ir::*;
use crate::runtime::value;
use smallvec::SmallVec;

/// A callee's address, and its arguments with each `pack` spelt out. Callees that have no address, as in
/// a trace written by hand, are told apart by their index.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key(Result<usize, CalleeId>, SmallVec<[OpId; 6]>);

/// The `result`s of a call in the source, each with its index.
type Results = SmallVec<[(OpId, u64); 4]>;

impl Optimiser<'_> {
    pub fn call(&mut self, id: OpId, op: &Op) -> OpId {
        let source = self.source;
        let args = self.forced_operands(op);
        let results = self.results_of(id);
        let mut key = None;
        let mut effects = &Effects::Anything;
        if let Detail::Call { callee, .. } = op.detail {
            effects = &source[callee].effects;
            if *effects == Effects::Elidable {
                let elided = self.fold_call(&source[callee], &args, &results);
                let key = key.insert(self.key(callee, &args));
                if let Some(value) = elided.or_else(|| self.share_call(key, &results)) {
                    return value;
                }
            }
        }
        self.settle_all();
        match effects {
            Effects::Elidable => {}
            Effects::Writes(aliases) => aliases.iter().for_each(|&alias| self.heap.forget(alias)),
            Effects::Anything => self.heap.forget_all(),
        }
        let call = self.append(Op { args, ..*op });
        for (result, index) in results {
            self.origin = source[result].origin;
            let value = self.append(Op::new(Opcode::Result, &[call], Detail::Bits(index)));
            self.remember(Opcode::Result, &[call], Detail::Bits(index), value);
            self.values[result.index()] = value;
        }
        match key {
            Some(key) if self.has(Pass::Cse) => _ = self.elidable_calls.insert(key, call),
            _ => self.polled = false,
        }
        call
    }

    /// The `result`s that follow a call. Unused ones are included, since a later call that is shared with this one
    /// may use them.
    fn results_of(&self, call: OpId) -> Results {
        let following = self.source.ops.iter().zip(0..).skip(call.index() + 1);
        following
            .take_while(|(op, _)| matches!(op.opcode, Opcode::Const | Opcode::Result))
            .filter_map(|(op, id)| match (op.opcode, op.detail) {
                (Opcode::Result, Detail::Bits(index)) => Some((OpId(id), index)),
                _ => None,
            })
            .collect()
    }

    /// The words that an argument stands for: those of a `pack`, or itself.
    fn unpacked(&self, arg: OpId) -> Option<impl Iterator<Item = OpId>> {
        let op = &self.ops[arg.index()];
        (op.opcode == Opcode::Pack).then(|| op.args.iter().map(|&word| self.resolve(word)))
    }

    fn key(&self, callee: CalleeId, args: &[OpId]) -> Key {
        const BRACKET: OpId = OpId(u32::MAX);
        let mut words = SmallVec::new();
        for &arg in args {
            match self.unpacked(arg) {
                Some(packed) => words.extend([BRACKET].into_iter().chain(packed).chain([BRACKET])),
                None => words.push(arg),
            }
        }
        Key(Some(self.source[callee].address).filter(|&address| address != 0).ok_or(callee), words)
    }

    fn share_call(&mut self, key: &Key, results: &Results) -> Option<OpId> {
        let &call = self.elidable_calls.get(key)?;
        for &(result, index) in results {
            self.values[result.index()] = self.find(Opcode::Result, &[call], Detail::Bits(index))?;
        }
        Some(call)
    }

    fn fold_call(&mut self, callee: &Callee, args: &[OpId], results: &Results) -> Option<OpId> {
        if !self.has(Pass::Fold) || self.trust < Trust::Everything || callee.address == 0 {
            return None;
        }
        let mut words = SmallVec::<[u64; Callee::MAX_ARGS]>::new();
        for &arg in args {
            words.push(match self.unpacked(arg) {
                Some(packed) => {
                    let packed = packed.map(|word| self.bits_of(word)).collect::<Option<Vec<_>>>()?;
                    self.session.arena.alloc_slice_copy(&packed).as_ptr() as u64
                }
                None => self.bits_of(arg)?,
            });
        }
        let (runtime, keep) = match self.session.calls {
            Calls::Made { runtime, keep } => (runtime, keep),
            Calls::Left { was_needed } => {
                was_needed.set(true);
                return None;
            }
        };
        // SAFETY: a runtime's context outlives it.
        let context = unsafe { &*runtime.context };
        // SAFETY: the caller of `optimise` promises that the callee is as described and takes these constants.
        let first = unsafe { eval::call(callee.address, &words, context) };
        let further: SmallVec<[u64; 4]> =
            results.iter().map(|each| context.results[each.1 as usize].get()).collect();
        for (&(result, _), word) in results.iter().zip(further) {
            self.values[result.index()] = self.kept(word, keep);
        }
        Some(self.kept(first, keep))
    }

    fn kept(&mut self, word: u64, keep: &dyn Fn(u64)) -> OpId {
        if value::is_pointer(word) {
            keep(word);
        }
        self.constant(Type::Word, word)
    }
}
