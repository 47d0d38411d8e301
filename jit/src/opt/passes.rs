//! The set of passes that are switched on.

/// One switchable part of the optimiser, in the order of [`Passes::NAMES`].
#[derive(Clone, Copy, Debug)]
pub(super) enum Pass {
    Fold,
    Strength,
    Cse,
    Ranges,
    Guards,
    Heap,
    Escape,
    Peel,
    Dce,
}

/// Which passes run. Any set gives a correct trace, and with none only assumptions are dropped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Passes(u16);

impl Passes {
    pub const NAMES: &[&str] =
        &["fold", "strength", "cse", "ranges", "guards", "heap", "escape", "peel", "dce"];
    pub const ALL: Passes = Passes((1 << Passes::NAMES.len()) - 1);
    pub const NONE: Passes = Passes(0);

    /// These passes less the named one, if there is a pass of that name.
    pub fn without(self, name: &str) -> Option<Passes> {
        Passes::bit(name).map(|bit| Passes(self.0 & !bit))
    }

    /// These passes and the named one, if there is a pass of that name.
    pub fn with(self, name: &str) -> Option<Passes> {
        Passes::bit(name).map(|bit| Passes(self.0 | bit))
    }

    pub(super) fn has(self, pass: Pass) -> bool {
        self.0 & 1 << pass as u16 != 0
    }

    fn bit(name: &str) -> Option<u16> {
        Passes::NAMES.iter().position(|&each| each == name).map(|index| 1 << index)
    }
}

impl Default for Passes {
    fn default() -> Passes {
        Passes::ALL
    }
}

impl std::fmt::Debug for Passes {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_set().entries(Passes::NAMES.iter().filter(|name| self.with(name) == Some(*self))).finish()
    }
}
