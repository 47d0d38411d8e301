//! Code that resembles what is refused, and is fine.

use tracewright::*;

#[derive(Clone, Copy, PartialEq, PartialOrd, Traced)]
enum Level {
    Low,
    High,
}

#[derive(Clone, Copy, Traced)]
struct Pair<T> {
    left: T,
    right: T,
}

#[traced]
impl<T: Traced> Pair<T> {
    // `Gc` has an `eq`, but this type is never behind one.
    fn eq(&self) -> T {
        let Pair { left, right: _ } = self;
        *left
    }

    fn swap(&mut self) {
        *self = Pair { left: self.right, right: self.left };
    }
}

#[derive(Object)]
struct Reader {
    next: Mut<i64>,
}

#[traced]
impl Reader {
    // `Traced::read` takes no `self`, so it hides nothing.
    fn read(&self) -> i64 {
        self.next.get()
    }
}

#[traced]
fn is_ordered(mut pair: Pair<Level>) -> bool {
    pair.swap();
    assert_ne!(pair.left as u8, 9, "a level is small");
    cfg!(all()) && pair.eq() < pair.right
}

fn main() {
    uses_words();
    hides_a_word();
    assert_eq!(new!(Reader { next: 1 }).read(), 1);
    assert!(is_ordered(Pair { left: Level::High, right: Level::Low }));
}

/// These share their names with a function of the prelude, a type, an attribute, a macro and a dependency.
mod words {
    macro_rules! words {
        ($($name:ident)*) => {$(
            #[tracewright::traced]
            pub fn $name() {}
        )*};
    }

    words!(drop char repr print syn);
}

use words::*;

#[traced]
fn uses_words() {
    drop();
    char();
    repr();
    print();
    syn();
}

fn hides_a_word() {
    #[traced]
    fn print() {}

    #[traced]
    fn caller() {
        print();
    }

    caller();
}
