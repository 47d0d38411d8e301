//! The types and functions that generated cases use. A case's every effect ends up in its [`World`].

use tracewright::{
    Array, Buffer, Flow, Frame, Frozen, Gc, Mut, Object, Quasi, Site, Traced, TracedFn, Value, elidable, new,
    opaque, run, traced,
};

#[derive(Clone, Copy, PartialEq, PartialOrd, Traced)]
pub enum Colour {
    Red = -3,
    Green = 0,
    Blue = 100,
}

#[derive(Clone, Copy, Traced)]
pub struct Point {
    pub x: i32,
    pub y: u16,
    pub pair: (i64, u8),
}

#[derive(Clone, Copy, Traced)]
pub enum Shape {
    Empty,
    One(i64),
    Two(u8, i64),
    Named { width: i16, area: f64 },
}

#[derive(Object)]
pub struct Node {
    pub point: Point,
    pub colour: Colour,
    pub count: Mut<u32>,
    pub next: Mut<Option<Gc<Node>>>,
}

#[derive(Object)]
pub struct World {
    log: Mut<u64>,
    pub wide: Mut<i64>,
    pub byte: Mut<u8>,
    pub short: Mut<i16>,
    pub float: Mut<f64>,
    pub flag: Mut<bool>,
    pub colour: Mut<Colour>,
    pub value: Mut<Value>,
    pub node: Mut<Gc<Node>>,
    pub rare: Quasi<i64>,
    /// These three, and `shapes`, have four items.
    pub words: Gc<Array<i64>>,
    pub bytes: Gc<Array<i8>>,
    pub table: Gc<Frozen<u32>>,
    pub shapes: Gc<Frozen<Shape>>,
    pub stack: Gc<Buffer<i64>>,
    guest_site: Gc<Site>,
}

pub const LIMIT: i64 = 7;
pub const ORIGIN: Point = Point { x: -1, y: 2, pair: (3, 4) };

impl World {
    pub(super) fn new() -> Gc<World> {
        new!(World {
            log: 0,
            wide: 5,
            byte: 250,
            short: -2,
            float: 1.5,
            flag: false,
            colour: Colour::Red,
            value: Value::int(1),
            node: new!(Node { point: ORIGIN, colour: Colour::Blue, count: 0, next: None }),
            rare: 0,
            words: Array::from_slice(&[0, -1, i64::MAX, 9]),
            bytes: Array::from_slice(&[-128, 0, 1, 127]),
            table: Frozen::from_slice(&[0, 1, 1 << 31, u32::MAX]),
            shapes: Frozen::from_fn(4, |index| classify(index as i64)),
            stack: Buffer::with_capacity(3),
            guest_site: Site::new(),
        })
    }

    /// A hash of everything in it.
    pub(super) fn digest(&self) -> u64 {
        let fields = [
            self.wide.get() as u64,
            self.byte.get().into(),
            self.short.get() as u64,
            self.float.get().observe(),
            self.flag.get().into(),
            self.colour.get().observe(),
            self.value.get().observe(),
            self.node.get().observe(),
            self.rare.get() as u64,
        ];
        let items = self.words.iter().chain(self.bytes.iter().map(i64::from)).chain(self.stack.iter());
        fields.into_iter().chain(items.map(|item| item as u64)).fold(self.log.get(), mix)
    }
}

#[traced]
pub fn mix(hash: u64, word: u64) -> u64 {
    (hash ^ word ^ hash >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1)
}

/// One NaN for all, as the bits of a computed one are unspecified.
#[traced]
pub fn tidy(number: f64) -> f64 {
    if number.is_nan() { f64::NAN } else { number }
}

/// A hash of a value, for what `as u64` does not cover.
#[traced]
pub trait Observe: Traced {
    fn observe(self) -> u64;
}

macro_rules! observe {
    ($($type:ty => |$value:ident| $hash:expr;)*) => {$(
        #[traced]
        impl Observe for $type {
            fn observe(self) -> u64 {
                let $value = self;
                $hash
            }
        }
    )*};
}

observe! {
    f64 => |number| tidy(number).to_bits();
    Colour => |colour| colour as u64;
    (i64, u8) => |pair| mix(pair.0 as u64, pair.1 as u64);
    Point => |point| mix(mix(point.x as u64, point.y as u64), point.pair.observe());
    Option<i64> => |option| if let Some(number) = option { mix(1, number as u64) } else { 0 };
    Result<i64, u8> => |result| match result {
        Ok(number) => mix(1, number as u64),
        Err(error) => error as u64,
    };
    Shape => |shape| match shape {
        Shape::Empty => 0,
        Shape::One(number) => mix(1, number as u64),
        Shape::Two(byte, number) => (number, byte).observe(),
        Shape::Named { width, area } => mix(width as u64, area.observe()),
    };
    Gc<Node> => |node| {
        let next = if let Some(next) = node.next.get() { next.count.get() as u64 + 1 } else { 0 };
        mix(mix(node.point.observe(), node.colour.observe()), mix(node.count.get() as u64, next))
    };
    Option<Gc<Node>> => |option| if let Some(node) = option { node.observe() } else { 0 };
    Value => |value| {
        let number = if let Some(number) = value.as_float() { number.observe() } else { value.as_int().observe() };
        mix(number, value.downcast::<Node>().observe()) ^ value.family() as u64
    };
}

#[traced]
impl Point {
    pub fn shift(&mut self, by: i32) -> i32 {
        let old = self.x;
        self.x = self.x.wrapping_add(by);
        self.pair.1 ^= by as u8;
        old
    }

    pub fn sum(&self) -> i64 {
        self.pair.0.wrapping_add(self.x as i64)
    }

    #[elidable]
    pub fn mirrored(&self) -> Point {
        Point { x: self.y.into(), y: self.x as u16, ..*self }
    }
}

#[traced]
impl Node {
    #[opaque(writes(Node::count))]
    pub fn tick(&self) -> u32 {
        self.count.set(self.count.get().wrapping_add(1));
        self.count.get()
    }
}

#[traced]
pub fn exchange<T: Traced>(new: T, place: &mut T) -> T {
    let old = *place;
    *place = new;
    old
}

/// An effect that tells if it is repeated, dropped or moved.
#[opaque(writes(World::log))]
pub fn note(world: Gc<World>, word: u64) {
    world.log.set(mix(world.log.get(), word));
}

#[opaque]
pub fn stir(world: Gc<World>, number: i64) -> i64 {
    note(world, world.digest());
    world.wide.set(world.wide.get() ^ number);
    world.words.set(number as usize % 4, number);
    world.node.get().tick();
    world.byte.get().into()
}

#[opaque(writes(World::log, Array<i64>))]
pub fn attempt(world: Gc<World>, number: i64) -> Result<i64, u8> {
    note(world, number as u64);
    world.words.set(1, number);
    if number % 3 == 0 { Err(number as u8) } else { Ok(number / 3) }
}

#[elidable]
pub fn classify(number: i64) -> Shape {
    match number & 3 {
        0 => Shape::Empty,
        1 => Shape::One(number >> 2),
        2 => Shape::Two(number as u8, !number),
        _ => Shape::Named { width: number as i16, area: number as f64 },
    }
}

/// It takes more words than fit in registers.
#[elidable]
pub fn blend(point: Point, shape: Shape, number: f64) -> (i64, u8) {
    (mix(point.observe(), shape.observe()) as i64, number as u8)
}

/// What [`call_guest`] calls.
pub type Guest = TracedFn<(Gc<World>, i64), i64>;

#[derive(Clone, Copy, Traced)]
struct GuestCall {
    world: Gc<World>,
    function: Guest,
    number: i64,
    #[green]
    is_second_step: bool,
}

#[traced]
impl Frame for GuestCall {
    type Output = i64;

    fn step(&mut self) -> Flow<i64> {
        self.number = self.function.call((self.world, self.number));
        if exchange(true, &mut self.is_second_step) { Flow::Done(self.number) } else { Flow::Next }
    }

    fn overflow() -> i64 {
        0
    }
}

/// Applies a function twice in a frame of its own, so that guards fail within an inlined call.
#[traced]
pub fn call_guest(world: Gc<World>, function: Guest, number: i64) -> i64 {
    run(world.guest_site, GuestCall { world, function, number, is_second_step: false })
}
