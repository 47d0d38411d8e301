//! Inline caches. The VM decides what an operation means for a map and a name; this module remembers.
//!
//! A decision holds while the class's version lasts. Each site keeps its latest one, and each map keeps a
//! small table of them that all sites share. Traces use neither: there the decision is a constant, until
//! the site has seen too many maps and calls the interpreter's path.
//!
//! A major collection empties both kinds of cache, so that they keep no class and no former field alive.

use super::{Map, Slot};
use crate::heap::new_cache;
use crate::{Array, Gc, Object, Str, Traced, TracedFn, Value, is_constant, new, specialise, traced};

const MIN_SHARED: usize = 8;
/// A map's table starts again when it would outgrow this, so computed names cannot fill memory.
const MAX_SHARED: usize = 1024;

pub(super) type Decisions = Gc<Array<Option<Gc<Decision>>>>;

/// Works out what an operation on a name means for the objects of a map.
///
/// Its result may depend only on the map, on the order of the map's class and on
/// [`Class::binding`](super::Class::binding). It must not run guest code.
pub type Rule = TracedFn<(Gc<Map>, Gc<Str>), Plan>;

/// The result of a [`Rule`]: an action of the VM's choosing and the operands that it needs.
#[derive(Clone, Copy, Traced)]
pub struct Plan {
    action: u8,
    slot: Slot,
    value: Value,
    next: Option<Gc<Map>>,
}

impl Plan {
    /// A plan with no operands.
    pub fn new(action: u8) -> Plan {
        Plan { action, slot: Slot { index: 0 }, value: Value::EMPTY, next: None }
    }

    /// Sets [`Decision::slot`].
    pub fn with_slot(self, slot: Slot) -> Plan {
        Plan { slot, ..self }
    }

    /// Sets [`Decision::value`].
    pub fn with_value(self, value: Value) -> Plan {
        Plan { value, ..self }
    }

    /// Sets [`Decision::next`].
    pub fn with_next(self, next: Gc<Map>) -> Plan {
        Plan { next: Some(next), ..self }
    }
}

/// A remembered [`Plan`].
#[derive(Object)]
pub struct Decision {
    map: Gc<Map>,
    version: u64,
    /// What the VM chose to do.
    pub action: u8,
    /// The slot to read or write.
    pub slot: Slot,
    /// A method, a property, a cell or anything else that the action needs.
    pub value: Value,
    /// The map to move to; by default the same one.
    pub next: Gc<Map>,
    name: Gc<Str>,
    rule: Rule,
}

impl Decision {
    #[inline(always)]
    fn holds_for(&self, map: Gc<Map>) -> bool {
        self.map == map && self.version == map.class.version.get()
    }
}

#[traced]
impl Map {
    /// What `rule` says of this map and `name`, from the cache that all sites share.
    #[inline(always)]
    pub fn decide(&self, name: Gc<Str>, rule: Rule) -> Gc<Decision> {
        match self.constant_decision(name, rule) {
            Some(decision) => decision,
            None => self.shared_decision(name, rule),
        }
    }

    #[inline(always)]
    fn constant_decision(&self, name: Gc<Str>, rule: Rule) -> Option<Gc<Decision>> {
        if !is_constant(name) {
            return None;
        }
        let map = specialise(Gc::of(self))?;
        if map.class.versioned { Some(map.decision_at(map.class.version.get(), name, rule)) } else { None }
    }

    #[elidable]
    pub(super) fn decision_at(&self, _version: u64, name: Gc<Str>, rule: Rule) -> Gc<Decision> {
        self.shared_decision(name, rule)
    }

    #[opaque(writes())]
    #[inline]
    fn shared_decision(&self, name: Gc<Str>, rule: Rule) -> Gc<Decision> {
        match self.decisions.get().and_then(|table| table.get(probe(table, name, rule))) {
            Some(decision) if decision.version == self.class.version.get() => decision,
            _ => self.apply(name, rule),
        }
    }
}

impl Map {
    #[cold]
    fn apply(&self, name: Gc<Str>, rule: Rule) -> Gc<Decision> {
        let map = Gc::of(self);
        let plan = rule.call((map, name));
        let decision = new!(Decision {
            map: map,
            version: self.class.version.get(),
            action: plan.action,
            slot: plan.slot,
            value: plan.value,
            next: plan.next.unwrap_or(map),
            name: name,
            rule: rule,
        });
        if self.class.versioned {
            self.remember(self.table_with_room(), decision);
        }
        decision
    }

    /// The table, kept at most half full so that probes are short and always end.
    fn table_with_room(&self) -> Decisions {
        let old = self.decisions.get();
        if let Some(table) = old {
            let has_room = || (self.decision_count.get() as usize) < table.len() / 2;
            if !has_room() {
                // A collection may have emptied the table.
                self.decision_count.set((0..table.len()).filter_map(|index| table.get(index)).count() as u32);
            }
            if has_room() {
                return table;
            }
        }
        let old = old.filter(|table| table.len() < MAX_SHARED);
        let table = new_cache(old.map_or(MIN_SHARED, |old| old.len() * 2));
        self.decisions.set(Some(table));
        self.decision_count.set(0);
        let kept = old.into_iter().flat_map(|old| (0..old.len()).filter_map(move |index| old.get(index)));
        kept.filter(|decision| decision.holds_for(Gc::of(self)))
            .for_each(|decision| self.remember(table, decision));
        table
    }

    fn remember(&self, table: Decisions, decision: Gc<Decision>) {
        let index = probe(table, decision.name, decision.rule);
        if table.get(index).is_none() {
            self.decision_count.set(self.decision_count.get() + 1);
        }
        table.set(index, Some(decision));
    }
}

/// The index of the decision for a name and rule, or of the gap where it belongs.
#[inline(always)]
fn probe(table: Decisions, name: Gc<Str>, rule: Rule) -> usize {
    let mask = table.len() - 1;
    // Names are compared by address, and never move. The product spreads those that were made one after another.
    let mut index = (Gc::address(name) >> 4).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> mask.leading_zeros();
    while table.get(index).is_some_and(|decision| decision.name != name || decision.rule != rule) {
        index = (index + 1) & mask;
    }
    index
}

/// The inline caches for the attribute instructions of one piece of code.
#[derive(Clone, Copy, Traced)]
pub struct AttributeCaches {
    latest: Decisions,
}

#[traced]
impl AttributeCaches {
    /// Makes caches for the sites `0..sites`. A site must always go with the same name and rule.
    #[opaque(writes())]
    pub fn new(sites: usize) -> AttributeCaches {
        AttributeCaches { latest: new_cache(sites) }
    }

    /// What `rule` says of `map` and `name`.
    ///
    /// The interpreter pays two comparisons when the site saw the same map last time. A trace pays one guard
    /// on the map and gets a constant, or one call once the site has seen many maps.
    #[inline(always)]
    pub fn decide(self, site: usize, map: Gc<Map>, name: Gc<Str>, rule: Rule) -> Gc<Decision> {
        match map.constant_decision(name, rule) {
            Some(decision) => decision,
            // A trace comes here only where the maps keep changing, so the site's own cache would keep missing.
            None if is_constant(site) => map.shared_decision(name, rule),
            None => self.cached(site, map, name, rule),
        }
    }

    #[opaque(writes())]
    #[inline(always)]
    fn cached(self, site: usize, map: Gc<Map>, name: Gc<Str>, rule: Rule) -> Gc<Decision> {
        match self.latest.get(site) {
            Some(decision) if decision.holds_for(map) => decision,
            _ => self.refill(site, map, name, rule),
        }
    }

    #[native]
    #[inline(never)]
    fn refill(self, site: usize, map: Gc<Map>, name: Gc<Str>, rule: Rule) -> Gc<Decision> {
        let decision = map.shared_decision(name, rule);
        if map.class.versioned {
            self.latest.set(site, Some(decision));
        }
        decision
    }
}
