//! The heap that random traces run on: its types, a few old objects, callees, and how to compare two heaps.

use fastrand::Rng;
use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Write;
use tracewright_jit::ir::Returned;
use tracewright_jit::ir::*;
use tracewright_jit::mock::Mock;
use tracewright_jit::runtime::{object, value};

/// What a word stands for. The IR does not tell integers from tagged values, but comparing them must.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Int,
    Float,
    Value,
}

impl Sort {
    pub fn of(field: Field) -> Sort {
        match field.repr {
            Repr::Ref => Sort::Value,
            Repr::F64 => Sort::Float,
            _ => Sort::Int,
        }
    }
}

/// A type of object.
pub struct Layout {
    pub shape: Shape,
    pub fields: &'static [Field],
    pub items: Option<Field>,
}

const fn field(alias: u64, offset: i32, repr: Repr, mutable: bool) -> Field {
    Field { alias: Alias(alias), offset, repr, mutable }
}

const fn array(kind: u64, items: Field) -> Layout {
    Layout {
        shape: Shape { header: kind, size: 16, item_size: items.repr.size() },
        fields: &[],
        items: Some(items),
    }
}

pub const LENGTH: Field = field(0, object::PAYLOAD, Repr::I64, false);
pub const COUNTER: Field = field(3, 24, Repr::I64, true);
const FLAGS: Field = field(0, object::FLAGS, Repr::U8, true);
const LINK: Field = field(1, 8, Repr::Ref, true);
pub const NODE: u32 = 16;

/// By kind, from [`NODE`] on.
pub static LAYOUTS: [Layout; 6] = [
    Layout {
        shape: Shape { header: NODE as u64, size: 48, item_size: 0 },
        fields: &[
            LINK,
            field(2, 16, Repr::Ref, true),
            COUNTER,
            field(4, 32, Repr::F64, true),
            field(5, 40, Repr::U8, true),
            field(6, 42, Repr::I16, true),
            field(7, 44, Repr::U32, true),
        ],
        items: None,
    },
    Layout {
        shape: Shape { header: 17, size: 32, item_size: 0 },
        fields: &[
            field(9, 16, Repr::Ref, false),
            field(8, 8, Repr::I64, false),
            field(10, 24, Repr::Ref, true),
        ],
        items: None,
    },
    array(18, field(11, 16, Repr::Ref, true)),
    array(19, field(12, 16, Repr::I32, true)),
    array(20, field(13, 16, Repr::F64, true)),
    array(21, field(14, 16, Repr::Ref, false)),
];

pub fn layout(kind: u32) -> Option<&'static Layout> {
    LAYOUTS.get(kind.checked_sub(NODE)? as usize)
}

pub fn integer(random: &mut Rng) -> i64 {
    match random.u8(..10) {
        0..6 => random.i64(-2..9),
        6 => random.i64(-300..300),
        7 => random.i64(..) >> random.u32(..64),
        _ => {
            let bit = [7, 8, 15, 31, 32, 53, 62, 63][random.usize(..8)];
            (1i64 << bit).wrapping_mul(if random.bool() { 1 } else { -1 }).wrapping_add(random.i64(-2..=2))
        }
    }
}

pub fn float(random: &mut Rng) -> f64 {
    const FLOATS: [f64; 12] =
        [0.0, -0.0, 1.0, -1.0, 2.0, 0.25, 0.1, -7.5, 1e300, 5e-324, f64::INFINITY, f64::NAN];
    FLOATS[random.usize(..FLOATS.len())]
}

fn read(object: u64, field: Field, index: u64) -> u64 {
    let mut bytes = [0; 8];
    // SAFETY: callers name a field or item of an object in the mock heap.
    unsafe { address(object, field, index).copy_to(bytes.as_mut_ptr(), field.repr.size() as usize) };
    field.repr.normalise(u64::from_le_bytes(bytes))
}

fn write(object: u64, field: Field, index: u64, word: u64) {
    // SAFETY: as for `read`.
    unsafe {
        address(object, field, index).copy_from(word.to_le_bytes().as_ptr(), field.repr.size() as usize)
    };
}

fn address(object: u64, field: Field, index: u64) -> *mut u8 {
    (object + field.offset as u64 + index * u64::from(field.repr.size())) as *mut u8
}

pub fn kind(word: u64) -> u32 {
    // SAFETY: callers pass tagged values, and the mock frees nothing.
    unsafe { value::kind(word) }
}

/// Every field and item of an object.
fn places(object: u64) -> impl Iterator<Item = (Field, u64)> {
    let layout = layout(kind(object)).expect("a pointer is to an object of the world");
    let items = layout
        .items
        .into_iter()
        .flat_map(move |items| (0..read(object, LENGTH, 0)).map(move |at| (items, at)));
    layout.fields.iter().map(|&field| (field, 0)).chain(items)
}

thread_local! {
    /// What `observe` has seen in this run.
    static LOG: RefCell<String> = const { RefCell::new(String::new()) };
    /// The objects that have survived a collection in this run.
    static OLD: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

/// Acts as a minor collection would: what `roots` or an old object reaches becomes old, with its barrier armed.
/// It logs each young object that an old one was given without the barrier.
fn collect(roots: &[u64]) {
    let mut old = OLD.take();
    let held = |object| {
        let places = layout(kind(object)).into_iter().flat_map(move |_| places(object));
        places.filter(|place| place.0.repr == Repr::Ref).map(move |(field, index)| read(object, field, index))
    };
    let is_young = |old: &[u64], word| value::is_pointer(word) && !old.contains(&word);
    let is_armed = |object: &u64| read(*object, FLAGS, 0) & u64::from(object::UNLOGGED) != 0;
    if old.iter().copied().filter(is_armed).flat_map(held).any(|word| is_young(&old, word)) {
        LOG.with_borrow_mut(|log| *log += "a missed barrier\n");
    }
    let mut pending: Vec<u64> = old.iter().copied().flat_map(held).chain(roots.iter().copied()).collect();
    while let Some(word) = pending.pop() {
        if is_young(&old, word) {
            old.push(word);
            pending.extend(held(word));
        }
    }
    old.iter().for_each(|&object| write(object, FLAGS, 0, object::UNLOGGED.into()));
    OLD.set(old);
}

extern "C" fn mix(left: u64, right: u64) -> Returned {
    let sum = left.wrapping_add(right);
    Mock::with_context(|context| context.results[2].set(sum >> 2));
    Returned((left ^ right) % 7, sum >> 1)
}

extern "C" fn bump(node: u64, amount: u64) -> Returned {
    collect(&[node]);
    write(node, COUNTER, 0, read(node, COUNTER, 0).wrapping_add(amount));
    Returned(read(node, COUNTER, 0), 0)
}

extern "C" fn scramble(word: u64) -> Returned {
    collect(&[word]);
    if layout(kind(word)).is_some() {
        for (field, index) in places(word).filter(|place| place.0.mutable) {
            write(word, field, index, if field.repr == Repr::Ref { 7 } else { 3 });
        }
    }
    if kind(word) != NODE {
        return Returned(word, 0);
    }
    // Only a call can give a trace an object that is younger than all of its own.
    let Shape { header, size, .. } = LAYOUTS[0].shape;
    let copy = Mock::allocate(header, size as usize);
    places(word).for_each(|(field, index)| write(copy, field, index, read(word, field, index)));
    Returned(copy, 0)
}

extern "C" fn observe(words: *const [u64; 2]) -> Returned {
    let mut picture = Picture::default();
    // SAFETY: the traces pass a pack of two tagged values.
    let words = unsafe { *words };
    collect(&words);
    words.into_iter().for_each(|word| picture.word(Sort::Value, word));
    LOG.with_borrow_mut(|log| *log += &picture.finish());
    Returned(0, 0)
}

pub const MIX: CalleeId = CalleeId(0);
pub const BUMP: CalleeId = CalleeId(1);
pub const SCRAMBLE: CalleeId = CalleeId(2);
pub const OBSERVE: CalleeId = CalleeId(3);

pub fn callees() -> Vec<Callee> {
    let callee = |name: &'static str, address: *const (), effects| Callee {
        name: name.into(),
        address: address as usize,
        effects,
    };
    vec![
        callee("mix", mix as *const (), Effects::Elidable),
        callee("bump", bump as *const (), Effects::Writes(vec![COUNTER.alias])),
        callee("scramble", scramble as *const (), Effects::Anything),
        callee("observe", observe as *const (), Effects::Writes(Vec::new())),
    ]
}

/// The objects that exist before a trace runs. Each run starts with the same contents at the same addresses.
pub struct World<'a> {
    pub mock: &'a Mock,
    pub objects: Vec<u64>,
    /// How many of an object's fields are in use.
    pub field_count: usize,
    /// One in this many tagged values is no object.
    immediate_odds: u8,
    boxes: [u64; 2],
    contents: Vec<(u64, Field, u64, u64)>,
}

impl<'a> World<'a> {
    pub fn new(mock: &'a Mock, random: &mut Rng) -> World<'a> {
        let boxes =
            [boxed(mock, value::INT, i64::MAX as u64 - 1), boxed(mock, value::FLOAT, 1e300f64.to_bits())];
        // Aliasing and loop-carried objects are rare unless there are few types, objects and fields.
        let types: &[usize] =
            [&[0][..], &[0], &[1], &[2], &[0, 1, 2], &[0, 1, 2, 3, 4, 5]][random.usize(..6)];
        let count = random.usize(1..4) * types.len();
        let layouts = types.iter().cycle().take(count).map(|&index| &LAYOUTS[index]);
        let objects: Vec<u64> =
            layouts.map(|each| allocate(mock, each.shape, each.items.map(|_| random.u64(1..5)))).collect();
        let (field_count, immediate_odds) =
            ([1, 3, 3, 7][random.usize(..4)], [1, 2, 2, 10][random.usize(..4)]);
        let mut world = World { mock, objects, field_count, immediate_odds, boxes, contents: Vec::new() };
        for object in world.objects.clone() {
            for (field, index) in places(object) {
                let word = world.word(Sort::of(field), random);
                world.contents.push((object, field, index, word));
            }
        }
        world.reset();
        world
    }

    pub fn word(&self, sort: Sort, random: &mut Rng) -> u64 {
        match (sort, random.u8(..self.immediate_odds), random.u8(..8)) {
            (Sort::Int, ..) => integer(random) as u64,
            (Sort::Float, ..) => float(random).to_bits(),
            (_, 0, 0) => random.u64(..2) * 4,
            (_, 0, 1..6) => value::tag_int(integer(random)).unwrap_or(self.boxes[0]),
            (_, 0, _) => value::tag_float(float(random)).unwrap_or(self.boxes[1]),
            _ => self.objects[random.usize(..self.objects.len())],
        }
    }

    pub fn reset(&self) {
        self.contents.iter().for_each(|&(object, field, index, word)| write(object, field, index, word));
        OLD.set([&self.objects[..], &self.boxes].concat());
        collect(&[]);
        self.mock.take_remembered();
        LOG.take();
    }

    /// Builds an exit's virtuals and makes its stores as the front end would, and gives its state.
    pub fn rebuild(&self, exit: &Exit, word_of: impl Fn(OpId) -> u64) -> Vec<u64> {
        let made: Vec<u64> = (exit.virtuals.iter())
            .map(|each| match *each {
                Virtual::Int(number) => boxed(self.mock, value::INT, word_of(number)),
                Virtual::Float(number) => boxed(self.mock, value::FLOAT, word_of(number)),
                Virtual::Object { shape, length, .. } => allocate(self.mock, shape, length),
            })
            .collect();
        let word = |source| match source {
            Source::Value(value) => word_of(value),
            Source::Virtual(id) => made[id.index()],
        };
        for (each, &object) in exit.virtuals.iter().zip(&made) {
            if let Virtual::Object { fields, items, .. } = each {
                fields.iter().for_each(|&(field, held)| write(object, field, 0, word(held)));
                items.iter().for_each(|&(field, index, held)| write(object, field, index, word(held)));
            }
        }
        for store in &exit.stores {
            write(word(store.object), store.field, 0, word(store.value));
            write(word(store.object), FLAGS, 0, 0);
        }
        exit.state.iter().map(|&source| word(source)).collect()
    }

    /// All that a run has left behind, in a form that does not depend on addresses.
    pub fn describe(&self, words: impl Iterator<Item = (Sort, u64)>) -> String {
        let mut picture = Picture::default();
        self.objects.iter().for_each(|&object| _ = picture.number(object));
        words.for_each(|(sort, word)| picture.word(sort, word));
        collect(&[]);
        format!("{}calls saw: {}", picture.finish(), LOG.take())
    }
}

fn allocate(mock: &Mock, shape: Shape, length: Option<u64>) -> u64 {
    let object = mock.object(shape.header, (u64::from(shape.size) + length.unwrap_or(0) * 8) as usize);
    length.into_iter().for_each(|length| write(object, LENGTH, 0, length));
    object
}

fn boxed(mock: &Mock, kind: u32, bits: u64) -> u64 {
    let object = mock.object(kind.into(), object::BOX_SIZE);
    write(object, LENGTH, 0, bits);
    object
}

/// Text for a graph of objects, numbered as they are met. Boxes show only their number, and all NaNs are one.
#[derive(Default)]
struct Picture {
    text: String,
    numbers: HashMap<u64, usize>,
    objects: Vec<u64>,
}

impl Picture {
    fn number(&mut self, object: u64) -> usize {
        *self.numbers.entry(object).or_insert_with(|| {
            self.objects.push(object);
            self.objects.len() - 1
        })
    }

    fn word(&mut self, sort: Sort, word: u64) {
        let payload = |untagged| if value::is_pointer(word) { read(word, LENGTH, 0) } else { untagged };
        _ = match (sort, (sort == Sort::Value).then(|| kind(word))) {
            (Sort::Float, _) => write!(self.text, "{:?} ", f64::from_bits(word)),
            (_, Some(value::INT)) => write!(self.text, "int:{} ", payload((word as i64 >> 1) as u64) as i64),
            (_, Some(value::FLOAT)) => {
                write!(self.text, "float:{:?} ", f64::from_bits(payload(value::untag_float(word).to_bits())))
            }
            (_, Some(NODE..)) => {
                let number = self.number(word);
                write!(self.text, "#{number} ")
            }
            _ => write!(self.text, "{} ", word as i64),
        };
    }

    fn finish(mut self) -> String {
        let mut next = 0;
        while let Some(&object) = self.objects.get(next) {
            _ = write!(self.text, "\n  #{next} of kind {}: ", kind(object));
            places(object).for_each(|(field, index)| self.word(Sort::of(field), read(object, field, index)));
            next += 1;
        }
        self.text + "\n"
    }
}
