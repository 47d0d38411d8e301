//! When to collect, and whether to collect the old objects too.

/// The least that is allocated between collections: little enough to stay in the cache.
const MIN_BUDGET: usize = 1 << 20;
/// The most, unless the heap or the roots are so large that this much would not repay a collection.
const MAX_BUDGET: usize = 2 << 20;
/// The same while the program *churns*: over one part in [`CHURN`] of what it allocates dies old. More room saves it time.
const MAX_CHURNING_BUDGET: usize = 8 << 20;
const CHURN: usize = 5;
/// A collection that finds more objects to finalise than this brings the next one forward.
const MANY_FINALISERS: usize = 1000;
/// The least growth of the old generation that earns a major collection.
const MIN_GROWTH: usize = 4 << 20;
/// The most that is zeroed at once, so that it is still in the first-level cache when it is used.
const MAX_RUN: usize = 4 << 10;
/// Rust-owned memory counts this much less towards a minor collection. Each promotes the objects that are in use, whose
/// memory then waits for a major one, so collecting after every few large objects would promote most of them.
const EXTERNAL_DISCOUNT: usize = 4;

/// What a collection found.
pub(super) struct Outcome {
    pub is_major: bool,
    /// It was a look for resources, which says nothing of how much survives between ordinary collections.
    pub is_look: bool,
    pub old_bytes: usize,
    pub promoted_bytes: usize,
    pub freed_old_bytes: usize,
    pub root_bytes: usize,
    /// How many finalisers are due after it.
    pub finalisers: usize,
    /// The most that the heap may hold.
    pub limit: usize,
}

pub(super) struct Pacing {
    /// The bytes handed out since the last collection, and how many may be before the next.
    allocated: usize,
    budget: usize,
    /// Rust-owned memory noted since the last major collection. It may belong to old objects.
    external: usize,
    major_threshold: usize,
    allocated_since_major: usize,
    is_churning: bool,
    stress: Option<Stress>,
}

/// Collections at random intervals. Those lengthen as the program goes on, so that a short program is
/// collected every few objects, and the number of collections grows only with the logarithm of a long one.
struct Stress {
    random: u64,
    total: usize,
    since_major: usize,
}

impl Stress {
    /// A number below `bound`, by SplitMix64.
    fn below(&mut self, bound: usize) -> usize {
        self.random = self.random.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ mixed >> 31) as usize % bound
    }
}

impl Pacing {
    pub const fn new() -> Pacing {
        Pacing {
            allocated: 0,
            budget: MIN_BUDGET,
            external: 0,
            major_threshold: MIN_GROWTH,
            allocated_since_major: 0,
            is_churning: false,
            stress: None,
        }
    }

    pub fn set_stress(&mut self, seed: u64) {
        self.stress = Some(Stress { random: seed, total: 0, since_major: 0 });
        self.budget = 0;
    }

    /// The bytes handed out since the last collection.
    pub fn allocated(&self) -> usize {
        self.allocated
    }

    pub fn is_stressed(&self) -> bool {
        self.stress.is_some()
    }

    #[inline(always)]
    pub fn is_due(&self) -> bool {
        self.allocated > self.budget
    }

    /// The longest run to hand out now. Under stress, several fit in one budget.
    #[inline(always)]
    pub fn run_limit(&self) -> usize {
        MAX_RUN.min(self.budget / 8)
    }

    #[inline(always)]
    pub fn charge(&mut self, bytes: usize) {
        self.allocated = self.allocated.saturating_add(bytes);
    }

    pub fn charge_external(&mut self, bytes: usize) {
        self.charge(bytes / EXTERNAL_DISCOUNT);
        self.external = self.external.saturating_add(bytes);
    }

    pub fn refund_external(&mut self, bytes: usize) {
        self.external = self.external.saturating_sub(bytes);
    }

    pub fn wants_major(&mut self, old_bytes: usize) -> bool {
        old_bytes.saturating_add(self.external) > self.major_threshold
            || self.stress.as_mut().is_some_and(|stress| {
                stress.since_major >= (old_bytes / 2).min(stress.total / 8) && stress.below(8) == 0
            })
    }

    /// The free memory that will be wanted again before the next major collection.
    pub fn expected_growth(&self, old_bytes: usize) -> usize {
        self.major_threshold.saturating_sub(old_bytes) + self.budget.max(MIN_BUDGET)
    }

    pub fn collected(&mut self, outcome: &Outcome) {
        let allocated = std::mem::take(&mut self.allocated);
        self.allocated_since_major = self.allocated_since_major.saturating_add(allocated);
        if outcome.is_major {
            self.external = 0;
            self.is_churning =
                outcome.freed_old_bytes > std::mem::take(&mut self.allocated_since_major) / CHURN;
            let growth = if self.is_churning { outcome.old_bytes } else { outcome.old_bytes / 2 };
            // Near the limit, garbage must not take the room of an allocation that cannot wait for a collection.
            let most = (outcome.limit.saturating_sub(outcome.old_bytes) / 2).max(outcome.old_bytes / 8);
            self.major_threshold = outcome.old_bytes + MIN_GROWTH.max(most.min(growth));
        }
        if let Some(stress) = &mut self.stress {
            // The intervals grow with `total`. Counting all of one large object would make them long at once.
            let progress = allocated.min(self.budget + 1024);
            stress.total += progress;
            stress.since_major = if outcome.is_major { 0 } else { stress.since_major + progress };
            self.budget = stress.below(256 + stress.total / 4096 + outcome.root_bytes / 16);
        } else if outcome.finalisers > MANY_FINALISERS {
            // Such objects survive one collection however late it comes, and one thread must then finalise them all.
            self.budget = MIN_BUDGET.max(outcome.root_bytes * 2);
        } else if !outcome.is_major && !outcome.is_look {
            // More time between collections lets more objects die, and spreads the cost of the roots.
            let work = outcome.promoted_bytes + outcome.root_bytes / 4;
            if work > self.budget / 16 {
                self.budget *= 2;
            } else if work < self.budget / 64 {
                self.budget -= self.budget / 8;
            }
            let most = if self.is_churning { MAX_CHURNING_BUDGET } else { MAX_BUDGET };
            let most = most.max(outcome.old_bytes / 6).max(outcome.root_bytes * 2);
            self.budget = self.budget.clamp(MIN_BUDGET, most);
        }
    }
}
