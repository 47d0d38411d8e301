//! Translates each exit of the source trace into one of the output.
//!
//! A virtual object or a box in the exit becomes a *recipe* (a [`Virtual`]), from which it is allocated if the
//! guard fails. What is known of the other values becomes *facts*, which a bridge may assume.
//!
//! Neighbouring guards mostly share an exit. They share its translation too, until a value in it changes.

use super::bounds::Bounds;
use super::delay::Delayed;
use super::pipeline::{Known, Optimiser, Role, Stage};
use crate::ir::*;

/// The latest exit that was translated, kept for the next guard to reuse. It is dropped when one of its virtual
/// objects changes, as its recipes are then out of date.
#[derive(Clone, Copy)]
pub(super) struct Translation {
    pub source: ExitId,
    pub output: ExitId,
    /// The earliest translation with the same recipes. Those from there to `output` differ only in their facts.
    pub first: ExitId,
    /// Whether more has been learnt of its values since, so that a new translation would have better facts.
    is_dated: bool,
}

/// An exit in the making.
struct Draft {
    id: ExitId,
    exit: Exit,
    /// The boxes and virtual objects that it names, in the order of their recipes.
    pending: Vec<OpId>,
    /// How many recipes the source exit has. They keep their numbers.
    inherited: usize,
}

impl Optimiser<'_> {
    /// Adds a guard that leaves by an exit of the source. Call this before learning from the guard's condition, or
    /// the exit's facts would claim what has just failed.
    pub fn append_guard(&mut self, op: Op, exit: Option<ExitId>) -> OpId {
        let exit = exit.map(|source| match self.latest_exit {
            Some(latest) if latest.source == source && !latest.is_dated => latest.output,
            _ => self.translate(source),
        });
        self.append(Op { exit, ..op })
    }

    /// To be called when something is learnt of a value.
    pub fn note_change(&mut self, value: OpId) {
        let is_mentioned = self.is_in_latest_exit(value);
        if let Some(latest) = &mut self.latest_exit {
            latest.is_dated |= is_mentioned;
        }
    }

    /// To be called when a virtual object is written or forced.
    pub fn note_mutation(&mut self, object: OpId) {
        if self.is_in_latest_exit(object) {
            self.latest_exit = None;
        }
    }

    fn is_in_latest_exit(&self, value: OpId) -> bool {
        self.latest_exit
            .zip(self.known(value).mention)
            .is_some_and(|(latest, (exit, _))| latest.output == exit)
    }

    fn translate(&mut self, source: ExitId) -> ExitId {
        let original = &self.source[source];
        let id = ExitId(self.exits.len() as u32);
        let carried =
            self.carried.as_ref().map(|values| values.iter().map(|&value| self.resolve(value)).collect());
        let exit = Exit { tag: original.tag, carried, ..Exit::default() };
        let mut draft = Draft { id, exit, pending: Vec::new(), inherited: original.virtuals.len() };
        draft.exit.state =
            original.state.iter().map(|&each| self.translate_source(&mut draft, each)).collect();
        for each in &original.virtuals {
            let recipe = self.translate_recipe(&mut draft, each);
            draft.exit.virtuals.push(recipe);
        }
        // What this stage has delayed came before the guard, and so before what the source's exit stores.
        for index in 0..self.delayed.len() {
            let Delayed { place, value, .. } = self.delayed[index];
            let [object, value] =
                [place.object, value].map(|each| self.mention(&mut draft, self.resolve(each)));
            draft.exit.stores.push(DelayedStore { object, field: place.field, value });
        }
        for &DelayedStore { object, field, value } in &original.stores {
            let [object, value] = [object, value].map(|each| self.translate_source(&mut draft, each));
            draft.exit.stores.push(DelayedStore { object, field, value });
        }
        while let Some(&value) = draft.pending.get(draft.exit.virtuals.len() - draft.inherited) {
            let recipe = self.recipe(&mut draft, value);
            draft.exit.virtuals.push(recipe);
        }
        self.exits.push(draft.exit);
        let first =
            self.latest_exit.filter(|latest| latest.source == source).map_or(id, |latest| latest.first);
        self.latest_exit = Some(Translation { source, output: id, first, is_dated: false });
        id
    }

    fn translate_source(&mut self, draft: &mut Draft, source: Source) -> Source {
        match source {
            Source::Value(value) => self.mention(draft, self.value_of(value)),
            Source::Virtual(_) => source,
        }
    }

    fn translate_recipe(&mut self, draft: &mut Draft, recipe: &Virtual) -> Virtual {
        let mut recipe = recipe.clone();
        match &mut recipe {
            Virtual::Int(number) | Virtual::Float(number) => {
                *number = self.mention_number(draft, self.value_of(*number))
            }
            Virtual::Object { fields, items, .. } => {
                for held in
                    fields.iter_mut().map(|each| &mut each.1).chain(items.iter_mut().map(|each| &mut each.2))
                {
                    *held = self.translate_source(draft, *held);
                }
            }
        }
        recipe
    }

    fn mention(&mut self, draft: &mut Draft, value: OpId) -> Source {
        let known = &mut self.known[value.index()];
        if matches!(known.role, Role::Plain | Role::Constant) {
            return Source::Value(self.mention_number(draft, value));
        }
        Source::Virtual(match known.mention {
            Some((exit, id)) if exit == draft.id => id,
            _ => {
                let id = VirtualId((draft.inherited + draft.pending.len()) as u32);
                known.mention = Some((draft.id, id));
                draft.pending.push(value);
                id
            }
        })
    }

    /// Names a value that the exit needs as it is.
    fn mention_number(&mut self, draft: &mut Draft, value: OpId) -> OpId {
        let known = &mut self.known[value.index()];
        if known.role == Role::Plain && known.mention.is_none_or(|(exit, _)| exit != draft.id) {
            known.mention = Some((draft.id, VirtualId(0)));
            if self.stage == Stage::Last
                && let Some(fact) = fact(known)
            {
                draft.exit.facts.push((value, fact));
            }
        }
        value
    }

    fn recipe(&mut self, draft: &mut Draft, value: OpId) -> Virtual {
        let Role::Virtual(object) = self.known(value).role else {
            let number = self.known(value).unboxed.expect("a box knows its number");
            let number = self.mention_number(draft, self.resolve(number));
            return if self.ops[number.index()].ty == Type::Float {
                Virtual::Float(number)
            } else {
                Virtual::Int(number)
            };
        };
        let object = object as usize;
        let (mut fields, mut items) = (Vec::new(), Vec::new());
        for slot in 0..self.objects[object].slots.len() {
            let slot = self.objects[object].slots[slot];
            let held = self.mention(draft, self.resolve(slot.value));
            match slot.position.index {
                Some(index) => items.push((slot.position.field, index, held)),
                None => fields.push((slot.position.field, held)),
            }
        }
        Virtual::Object {
            shape: self.objects[object].shape,
            length: self.objects[object].length,
            fields,
            items,
        }
    }
}

/// A bridge pays for each fact, so a range counts only if it settles a sign or lies well within a word.
fn fact(known: &Known) -> Option<Fact> {
    let Bounds { low, high, .. } = known.bounds;
    let is_useful = low >= 0 || (low >= i64::MIN / 2 && high <= i64::MAX / 2);
    known.kind.map(Fact::Kind).or(is_useful.then_some(Fact::Range(low, high)))
}
