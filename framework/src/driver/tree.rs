//! What the driver keeps of compiled code. All of it is owned by heap objects, and so goes with its site.
//!
//! A site that has been hot, or jumped to, has an [`Anchor`]. An anchor has at most one valid [`Tree`]: a trace
//! and its bridges, which are invalidated together. A tree is kept alive by the native stack while it runs, and
//! only then does it keep its constants alive. At other times it merely [retains](Retained) their memory.

use std::any::TypeId;
use std::cell::{Cell, OnceCell, RefCell};
use std::hash::BuildHasher;
use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;
use tracewright_jit::backend::{CodeId, Stop};
use tracewright_jit::ir::TargetId;
use tracewright_jit::runtime::{MAX_WORDS, REGISTER_INPUTS};

use super::Frame;
use super::engine::engine;
use super::frame::is_kept;
use super::rejoining::OpenLoop;
use crate::frame::Site;
use crate::heap::{self, Gc, Mut, Native, Pins, Retained, Storable, Value};
use crate::hints::Dependent;
use crate::object::Map;
use crate::observe::tell;
use crate::record::Goal;
use crate::twin::{Traced, flatten};
use crate::vm::{mutator, options};
use crate::{Object, new};

/// The most times that the wait before tracing a site or a guard again is doubled.
pub(super) const MAX_SETBACKS: u32 = 30;
/// The most of those that invalidation causes. By then compiling costs little beside the wait, and a program
/// that changes something now and then must not lose its machine code for good.
const MAX_INVALIDATION_SETBACKS: u32 = 11;

const VISITS_PER_ASKING: i32 = 16;
/// So many recordings for one site's trees may be in progress before others are put off.
const OPEN_RECORDINGS: u32 = 16;

/// A frame's green words, with zeros for its others, after a word that stands for its type.
pub(super) type Position = SmallVec<[u64; 8]>;

pub(super) fn position_of<F: Frame>(frame: F) -> Position {
    Anchor::position::<F>(&flatten(frame))
}

/// What the driver knows of a frame's type where it has no type parameter.
pub(super) struct FrameType {
    id: TypeId,
    pub complete: fn(Stop, Pins) -> u64,
}

/// A back end's target, which is freed with this.
pub(super) struct Target {
    id: TargetId,
}

impl Drop for Target {
    fn drop(&mut self) {
        engine().forget_anchor(self.id);
    }
}

/// The entry to a site's code, and the layout of the inputs that it takes.
#[derive(Object)]
pub(super) struct Anchor {
    pub(super) site: Gc<Site>,
    /// The frame's words, with zeros for those that are not green.
    green: Native<SmallVec<[u64; 6]>>,
    slot_count: u16,
    /// What the mutator said when the inputs were chosen. More slots may be live once this changes.
    had_followed_steps: bool,
    /// The objects among the green words.
    alive: Retained,
    /// Where in a snapshot each input comes from: the words that are not green, and the live slots.
    inputs: Native<SmallVec<[u32; 8]>>,
    pub(super) frame_type: Native<FrameType>,
    target: Native<Rc<Target>>,
    /// A copy of its number, which is quicker to reach.
    target_id: u32,
    tree: Mut<Option<Gc<Tree>>>,
    /// Set if this site was made to continue other traces.
    family: Mut<Option<Gc<Family>>>,
    /// The recordings that came to nothing, and the trees that were invalidated.
    pub(super) setbacks: Mut<u32>,
    /// The recordings that were dropped for leaving the loop.
    pub(super) retries: Mut<u32>,
    /// The trees that were dropped because their loop took an unusual path.
    pub(super) resamplings: Mut<u32>,
    /// Its trace is being compiled in the background.
    pub(super) is_awaited: Mut<bool>,
    /// The recordings in progress for its trees, and how many have been asked for.
    recordings: Mut<u32>,
    askings: Mut<u32>,
}

#[cold]
fn misused_site<F: Frame>(frame: F) -> ! {
    panic!(
        "one `Site` has been used for two positions, the second at {}. A site always goes with the same type of \
         frame, the same #[green] fields and the same number of slots. Give each loop and each function a site of \
         its own, and mark as #[green] only what is the same whenever that place is reached",
        frame.location()
    )
}

impl Anchor {
    pub(super) fn position<F: Frame>(words: &[u64]) -> Position {
        let green = |index: usize| if F::GREEN >> index & 1 == 1 { words[index] } else { 0 };
        let ty = foldhash::fast::FixedState::default().hash_one(TypeId::of::<F>());
        std::iter::once(ty).chain((0..F::WORDS).map(green)).collect()
    }

    /// The anchor of a site, if it has one.
    #[inline]
    pub(super) fn of(site: Gc<Site>) -> Option<Gc<Anchor>> {
        let anchor = site.anchor.get().downcast::<Anchor>()?;
        (anchor.had_followed_steps == mutator().has_followed_steps.get()).then_some(anchor)
    }

    /// The anchor of the site at which `frame` stands.
    #[inline]
    pub(super) fn at<F: Frame>(site: Gc<Site>, frame: F) -> Gc<Anchor> {
        let anchor = Anchor::of(site).unwrap_or_else(|| Anchor::new(site, frame));
        let (green, words) = (anchor.green.peek(), flatten(frame));
        let is_same = |index: usize| F::GREEN >> index & 1 == 0 || green.get(index) == Some(&words[index]);
        if anchor.frame_type.id != TypeId::of::<F>() || !(0..F::WORDS).all(is_same) {
            misused_site(frame);
        }
        anchor
    }

    #[cold]
    fn new<F: Frame>(site: Gc<Site>, frame: F) -> Gc<Anchor> {
        let count = frame.slots().count();
        let red = (0..F::WORDS as u32).filter(|index| F::GREEN >> index & 1 == 0);
        let live =
            (0..count).filter(|&slot| is_kept(frame, slot)).map(|slot| F::WORDS as u32 + u32::from(slot));
        let mut inputs: SmallVec<[u32; 8]> = red.chain(live).collect();
        // A target takes its first inputs in registers. Those go to the last slots, which are mostly temporaries in
        // use. The variables then have the same index at each site of a function, so a jump need not move them.
        if inputs.len() > REGISTER_INPUTS {
            inputs.rotate_right(REGISTER_INPUTS);
        }
        let results = F::Output::WORDS + if F::SHARES_SLOTS { count.into() } else { 0 };
        let setbacks = if inputs.len().max(results) > MAX_WORDS { u32::MAX } else { 0 };

        let engine = engine();
        let id = engine.backend.new_target(inputs.len().min(MAX_WORDS));
        let anchor = new!(Anchor {
            site,
            green: Anchor::position::<F>(&flatten(frame))[1..].into(),
            slot_count: count,
            had_followed_steps: mutator().has_followed_steps.get(),
            alive: (),
            inputs,
            frame_type: FrameType { id: TypeId::of::<F>(), complete: super::resume::complete_as::<F> },
            target: Rc::new(Target { id }),
            target_id: id.0,
            tree: None,
            family: None,
            setbacks,
            retries: 0,
            resamplings: 0,
            is_awaited: false,
            recordings: 0,
            askings: 0,
        });
        anchor.alive.extend(anchor, anchor.green.peek());
        heap::keep_alive(frame);
        engine.note_anchor(id, anchor);
        site.anchor.set(Value::object(anchor));
        anchor
    }

    #[inline]
    pub(super) fn target(&self) -> TargetId {
        TargetId(self.target_id)
    }

    /// They last as long as the site, which the frame that stands at it keeps alive.
    #[inline]
    pub(super) fn inputs(&self) -> &[u32] {
        self.inputs.peek()
    }

    /// A snapshot in which all but the green words are zero.
    pub(super) fn template(&self) -> SmallVec<[u64; 32]> {
        let mut template = SmallVec::from_slice(self.green.peek());
        template.resize(template.len() + usize::from(self.slot_count), 0);
        template
    }

    /// Whether compiled code can pass the inputs and take the results.
    pub(super) fn is_reachable(&self) -> bool {
        self.setbacks.get() != u32::MAX
    }

    #[inline]
    pub(super) fn has_code(&self) -> bool {
        self.tree.get().is_some()
    }

    /// Whether the site was made to continue traces that were cut.
    #[inline]
    pub(super) fn continues_others(&self) -> bool {
        self.family.get().is_some()
    }

    /// Makes the site's trees part of a family, if it was made to continue that family's traces.
    pub(super) fn join(&self, family: Gc<Family>) {
        if family.cuts.borrow().values().any(|&site| site == Gc::address(self.site)) {
            self.family.set(Some(family));
        }
    }

    pub(super) fn install(&self, tree: Gc<Tree>) {
        self.tree.set(Some(tree));
        self.site.countdown.set(-1);
    }

    /// While its trace is awaited, the site asks for it every few visits.
    pub(super) fn set_awaited(&self, is_awaited: bool) {
        self.is_awaited.set(is_awaited);
        self.site.countdown.set(VISITS_PER_ASKING);
    }

    /// Lets the site be interpreted for a while: twice as long after each setback.
    pub(super) fn wait(&self) {
        let patience = i64::from(Site::patience()) << self.setbacks.get().min(MAX_SETBACKS);
        self.site.countdown.set(patience.try_into().unwrap_or(i32::MAX));
    }

    /// Whether another recording may start. Thousands of fibers may each be suspended in the middle of one, so past a
    /// few, each takes twice as many askings as the last.
    pub(super) fn admits_recording(&self) -> bool {
        self.askings.set(self.askings.get().wrapping_add(1));
        self.askings.get().trailing_zeros() >= self.recordings.get().saturating_sub(OPEN_RECORDINGS)
    }

    pub(super) fn start_recording(&self) {
        self.recordings.set(self.recordings.get() + 1);
    }

    pub(super) fn end_recording(&self) {
        self.recordings.set(self.recordings.get() - 1);
    }

    pub(super) fn note_setback(&self) {
        self.setbacks.set(self.setbacks.get().saturating_add(1));
    }

    /// Lets go of a tree that has been invalidated, and so of its constants.
    fn discard_tree(&self) {
        self.tree.set(None);
        if self.setbacks.get() < MAX_INVALIDATION_SETBACKS {
            self.note_setback();
        }
        self.wait();
    }
}

/// Whether a tree's assumptions still hold.
pub(super) struct Validity {
    is_valid: Cell<bool>,
    /// How many of its runs have been [forced](super::exposed), and have not yet stopped.
    holds: Cell<i32>,
    /// It is valid and has no holds. Compiled code reads this flag after each call that may clear it.
    goes_on: Cell<bool>,
    is_installed: Cell<bool>,
    target: Rc<Target>,
}

impl Dependent for Validity {
    fn invalidate_for(&self, address: usize) {
        tell(|observer| observer.changed(address));
        self.invalidate();
    }
}

impl Validity {
    pub fn invalidate(&self) {
        if self.discard() {
            engine().count(|stats| stats.invalidations += 1);
        }
    }

    /// Takes the tree from its site, and tells whether it was there.
    pub fn discard(&self) -> bool {
        let was_reachable = self.retire();
        if was_reachable {
            engine().anchor(self.target.id).discard_tree();
        }
        was_reachable
    }

    /// Makes the code unreachable, and tells whether it was reachable.
    fn retire(&self) -> bool {
        let was_reachable = self.is_valid.replace(false) && self.is_installed.get();
        self.goes_on.set(false);
        if was_reachable {
            engine().backend.clear_target(self.target.id);
        }
        was_reachable
    }

    pub(super) fn change_holds(&self, change: i32) {
        self.holds.set(self.holds.get() + change);
        self.goes_on.set(self.is_valid.get() && self.holds.get() == 0);
    }

    pub(super) fn flag_address(&self) -> u64 {
        self.goes_on.as_ptr() as u64
    }
}

/// A tree's compiled traces, which are freed with this.
struct Codes {
    ids: RefCell<Vec<CodeId>>,
    validity: Rc<Validity>,
}

impl Drop for Codes {
    fn drop(&mut self) {
        self.validity.retire();
        self.ids.get_mut().iter().for_each(|&id| engine().free_code(id));
    }
}

/// A trace and its bridges.
#[derive(Object)]
pub(super) struct Tree {
    pub anchor: Gc<Anchor>,
    pub family: Gc<Family>,
    pub constants: Retained,
    /// How many of its guards have been hot inside callees that are no longer inlined.
    pub regrets: Mut<u32>,
    /// Set with its first trace, if bridges may rejoin that.
    pub open_loop: Native<OnceCell<OpenLoop>>,
    codes: Native<Codes>,
}

impl Tree {
    pub fn new(anchor: Gc<Anchor>) -> Gc<Tree> {
        let family = anchor.family.get().unwrap_or_else(|| {
            new!(Family {
                root: anchor.site,
                bridges: 0,
                waypoints: RefCell::default(),
                arrivals: RefCell::default(),
                cuts: RefCell::default(),
                alive: ()
            })
        });
        let target = anchor.target.peek().clone();
        let validity = Rc::new(Validity {
            is_valid: Cell::new(true),
            holds: Cell::new(0),
            goes_on: Cell::new(true),
            is_installed: Cell::new(false),
            target,
        });
        let codes = Codes { ids: RefCell::default(), validity };
        new!(Tree { anchor, family, constants: (), regrets: 0, open_loop: OnceCell::new(), codes })
    }

    /// The tree that a recording is for.
    pub fn of(goal: &Goal) -> Gc<Tree> {
        goal.tree.downcast().expect("the driver has set the goal")
    }

    #[inline]
    pub fn validity(&self) -> &Rc<Validity> {
        &self.codes.peek().validity
    }

    #[inline]
    pub fn is_valid(&self) -> bool {
        self.validity().is_valid.get()
    }

    /// Takes on the constants of a trace that is about to be added.
    pub fn adopt_constants(tree: Gc<Tree>, constants: &[u64], keys: &[u64]) {
        tree.constants.extend(tree, constants);
        // SAFETY: the address is that of this tree.
        tree.constants
            .add_keys(keys, |tree| unsafe { Gc::<Tree>::from_address(tree) }.validity().invalidate());
        // A map that died with its last object would be made anew for the next, which would fail the guard.
        for &key in keys.iter().filter(|&&key| heap::object_containing(key as usize) == Some(key as usize)) {
            // SAFETY: the word is the address of an object.
            if let Some(map) = unsafe { Value::from_word(key) }.downcast::<Map>() {
                map.pin();
            }
        }
    }

    /// The number of its traces.
    pub fn size(&self) -> usize {
        self.codes.peek().ids.borrow().len()
    }

    pub fn add(&self, id: CodeId) {
        self.codes.peek().ids.borrow_mut().push(id);
        self.validity().is_installed.set(true);
    }
}

/// A tree, and the trees that go on from where its traces were cut.
#[derive(Object)]
pub(super) struct Family {
    /// The site of its first tree.
    pub root: Gc<Site>,
    pub bridges: Mut<u32>,
    /// The addresses of the other sites that each round of its loop passes.
    pub waypoints: Native<RefCell<SmallVec<[usize; 4]>>>,
    /// The hash of each position that has been recorded, with that of the one position that it has been
    /// reached from, unless there have been several.
    arrivals: Native<RefCell<HashMap<u64, Option<u64>>>>,
    /// The address of the site that was made for each position.
    cuts: Native<RefCell<HashMap<Position, usize>>>,
    /// The sites of the cuts, and the objects in their positions.
    alive: Retained,
}

impl Family {
    /// Notes a step from `previous`, and tells whether other paths join it at `position`. If it `is_own_way` of taking
    /// that step, any earlier arrival is another path.
    pub fn note_arrival(&self, position: &Position, previous: &Position, is_own_way: bool) -> bool {
        let hash = |position| foldhash::fast::FixedState::default().hash_one(position);
        let mut arrivals = self.arrivals.borrow_mut();
        let is_same_way = |&only: &u64| only == hash(previous) && !is_own_way;
        let only = arrivals.entry(hash(position)).and_modify(|only| *only = only.filter(is_same_way));
        only.or_insert(Some(hash(previous))).is_none()
    }

    /// The site of a position for which the VM has none.
    pub fn cut(family: Gc<Family>, position: Position) -> Gc<Site> {
        // SAFETY: the family retains its sites.
        let known = family.cuts.borrow().get(&position).map(|&site| unsafe { Gc::from_address(site) });
        known.unwrap_or_else(|| {
            let site = Site::new();
            // A cut is reached only from compiled code, so it waits no longer for a trace than a guard does for a
            // bridge.
            site.countdown.set(site.countdown.get().min(options().bridge_threshold as i32));
            family.alive.extend(family, &[&position[..], &[site.to_word()]].concat());
            family.cuts.borrow_mut().insert(position, Gc::address(site));
            site
        })
    }
}
