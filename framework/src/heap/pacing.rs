//! When to collect, and whether to collect the old objects too.

/// The least that is allocated between collections: little enough to stay in the cache.
const MIN_BUDGET: usize = 1 << 20;
/// The most, unless the heap or the roots are so large that this much would not repay a collection.
const MAX_BUDGET: usize = 2 << 20;
/// The same while the program *churns*: over one part in [`CHURN`] of what it allocates dies old. More room saves it time.
const MAX_CHURNING_BUDGET: usize = 6 << 20;
const CHURN: usize = 5;
/// The most for a heap of any size. It bounds the pause of a minor collection.
const MAX_LARGE_BUDGET: usize = 16 << 20;
/// A collection that finds more objects to finalise than this brings the next one forward.
const MANY_FINALISERS: usize = 1000;
/// The least growth of the old generation that earns a major collection.
const MIN_GROWTH: usize = 4 << 20;
/// A major collection of fewer old objects than this is over too soon to be worth dividing.
const MIN_INCREMENTAL: usize = 24 << 20;
/// What is allocated between two steps of a major collection.
const STEP: usize = 256 << 10;
/// A step visits one pointer for this many bytes allocated, so the heap grows by about a tenth while it is marked.
const BYTES_PER_WORK: usize = 2;
/// The same for what one large allocation takes beyond [`STEP`], so that the step costs about as much as filling it.
const LARGE_BYTES_PER_WORK: usize = 32;
/// The least work in a step, so that looks for resources alone bring a collection to its end.
const MIN_WORK: usize = 256;
const MOST_SETBACKS: usize = 3;
/// The most that is zeroed at once, so that it is still in the first-level cache when it is used.
const MAX_RUN: usize = 4 << 10;
/// Rust-owned memory counts this much less towards a minor collection. Each promotes the objects that are in use, whose
/// memory then waits for a major one, so collecting after every few large objects would promote most of them.
const EXTERNAL_DISCOUNT: usize = 4;

/// How a major collection is made.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Major {
    AtOnce,
    InSteps,
}

/// What a collection found.
pub(super) struct Outcome {
    pub is_major: bool,
    /// It was a look for resources, which says nothing of how much survives between ordinary collections.
    pub is_look: bool,
    pub old_bytes: usize,
    pub promoted_bytes: usize,
    pub root_bytes: usize,
    pub written_bytes: usize,
    /// How many finalisers are due after it.
    pub finalisers: usize,
}

pub(super) struct Pacing {
    /// The bytes handed out since the last collection, and how many may be before the next.
    allocated: usize,
    budget: usize,
    /// What `allocated` was at the last step of a major collection, and what it may be before the collector next runs.
    stepped: usize,
    stop: usize,
    /// Rust-owned memory noted since the last major collection began. It may belong to old objects.
    external: usize,
    major_threshold: usize,
    allocated_since_major: usize,
    /// The size of the old objects when the latest major collection began, and what its steps have answered for since.
    old_at_start: usize,
    allocated_in_steps: usize,
    /// How often a minor collection has found too much more to mark for the major one to end.
    setbacks: usize,
    /// The most that the heap has lately been expected to grow to. It decays with each major collection.
    expected_size: usize,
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
            stepped: 0,
            stop: MIN_BUDGET,
            external: 0,
            major_threshold: MIN_GROWTH,
            allocated_since_major: 0,
            old_at_start: 0,
            allocated_in_steps: 0,
            setbacks: 0,
            expected_size: 0,
            is_churning: false,
            stress: None,
        }
    }

    pub fn set_stress(&mut self, seed: u64) {
        self.stress = Some(Stress { random: seed, total: 0, since_major: 0 });
        (self.budget, self.stop) = (0, 0);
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
        self.allocated > self.stop
    }

    pub fn wants_minor(&self) -> bool {
        self.allocated > self.budget
    }

    /// Decides when the collector next runs.
    pub fn plan_stop(&mut self, is_stepping: bool) {
        let step = match &mut self.stress {
            _ if !is_stepping => self.budget,
            Some(stress) => stress.below(2 * self.budget + 1),
            None => STEP,
        };
        self.stop = self.budget.min(self.allocated.saturating_add(step));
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

    /// Makes a minor collection due.
    pub fn spend_budget(&mut self) {
        self.allocated = self.allocated.max(self.budget + 1);
    }

    pub fn charge_external(&mut self, bytes: usize) {
        self.charge(bytes / EXTERNAL_DISCOUNT);
        self.external = self.external.saturating_add(bytes);
    }

    pub fn refund_external(&mut self, bytes: usize) {
        self.external = self.external.saturating_sub(bytes);
    }

    /// `limit` is the most that the heap may hold.
    pub fn wants_major(&mut self, old_bytes: usize, limit: usize) -> Option<Major> {
        let is_due = old_bytes.saturating_add(self.external) > self.major_threshold;
        let (is_due, is_large) = match &mut self.stress {
            Some(stress) => {
                let may_be_due = stress.since_major >= (old_bytes / 2).min(stress.total / 8);
                (is_due || may_be_due && stress.below(8) == 0, !is_due && stress.below(2) == 0)
            }
            None => (is_due, old_bytes >= MIN_INCREMENTAL),
        };
        // Near the limit there is no room to go on allocating meanwhile.
        is_due.then_some(if is_large && old_bytes < limit / 3 * 2 { Major::InSteps } else { Major::AtOnce })
    }

    /// `old_bytes` include what the first pause of the major collection has promoted.
    pub fn begin_major(&mut self, old_bytes: usize) {
        (self.external, self.old_at_start, self.allocated_in_steps) = (0, old_bytes, 0);
        (self.stepped, self.setbacks) = (self.allocated.saturating_sub(STEP), 0);
    }

    /// Notes that the program's stores have kept the marking from ending. The steps grow, so as to overtake them.
    pub fn note_setback(&mut self) {
        self.setbacks = MOST_SETBACKS.min(self.setbacks + 1);
    }

    /// Lets the next major collection give back all that the heap is not about to need.
    pub fn forget_expected_size(&mut self) {
        self.expected_size = 0;
    }

    /// How much the next step of a major collection is to do.
    pub fn take_work(&mut self) -> usize {
        let bytes = self.allocated - std::mem::replace(&mut self.stepped, self.allocated);
        self.allocated_in_steps = self.allocated_in_steps.saturating_add(bytes);
        let work = match &mut self.stress {
            Some(stress) => 1 + stress.below(8 + self.old_at_start / 256),
            None => {
                MIN_WORK
                    + bytes.min(STEP) / BYTES_PER_WORK
                    + bytes.saturating_sub(STEP) / LARGE_BYTES_PER_WORK
            }
        };
        // Stores make more work, and large objects pay for little. So that every collection ends, the steps double
        // whenever the heap could have grown by another quarter.
        let quarters = self.allocated_in_steps.saturating_add(self.external) / (self.old_at_start / 4 + 4096);
        work.saturating_mul(1 << quarters.clamp(self.setbacks, 32))
    }

    /// Notes that the sweep of a major collection has freed `freed_bytes` of the old objects, and left `old_bytes`.
    pub fn end_major(&mut self, old_bytes: usize, freed_bytes: usize, limit: usize) {
        self.is_churning = freed_bytes > std::mem::take(&mut self.allocated_since_major) / CHURN;
        // What was promoted meanwhile has not been shown to be alive, so it counts as growth.
        let live = self.old_at_start.saturating_sub(freed_bytes);
        let growth = if self.is_churning { live / 8 * 5 } else { live / 2 };
        // Near the limit, garbage must not take the room of an allocation that cannot wait for a collection.
        let most = (limit.saturating_sub(live) / 2).max(live / 8);
        self.major_threshold = (live + most.min(growth)).max(old_bytes + MIN_GROWTH);
        // The live objects of many programs come and go. Pages that were given back at each ebb would all fault again.
        // One budget's worth may cross the threshold, another be allocated before that is seen, and a third meanwhile.
        let size = self.major_threshold + 3 * self.budget.max(MIN_BUDGET);
        self.expected_size = size.max(self.expected_size / 8 * 7);
        if let Some(stress) = &mut self.stress {
            stress.since_major = 0;
        }
    }

    /// The free memory that will be wanted again before the next major collection.
    pub fn expected_growth(&self, old_bytes: usize) -> usize {
        self.expected_size.saturating_sub(old_bytes)
    }

    pub fn collected(&mut self, outcome: &Outcome) {
        let allocated = std::mem::take(&mut self.allocated);
        self.allocated_since_major = self.allocated_since_major.saturating_add(allocated);
        self.stepped = 0;
        let read_bytes = outcome.root_bytes + outcome.written_bytes;
        if let Some(stress) = &mut self.stress {
            // The intervals grow with `total`. Counting all of one large object would make them long at once.
            let progress = allocated.min(self.budget + 1024);
            stress.total += progress;
            stress.since_major += if outcome.is_major { 0 } else { progress };
            self.budget = stress.below(256 + stress.total / 4096 + read_bytes / 16);
        } else if outcome.finalisers > MANY_FINALISERS {
            // Such objects survive one collection however late it comes, and one thread must then finalise them all.
            self.budget = MIN_BUDGET.max(outcome.root_bytes * 2);
        } else if !outcome.is_major && !outcome.is_look {
            // More time between collections lets more objects die, and spreads the cost of the roots.
            let work = outcome.promoted_bytes + read_bytes / 4;
            if work > self.budget / 16 {
                self.budget *= 2;
            } else if work < self.budget / 64 {
                self.budget -= self.budget / 8;
            }
            let most = if self.is_churning { MAX_CHURNING_BUDGET } else { MAX_BUDGET };
            let for_heap = (outcome.old_bytes / 6).max(outcome.written_bytes * 2).min(MAX_LARGE_BUDGET);
            let most = most.max(for_heap).max(outcome.root_bytes * 2);
            self.budget = self.budget.clamp(MIN_BUDGET, most);
        }
    }
}
