//! Calls that Rust resolves to a function without a hint, while a twin would find another of that name.
#![allow(warnings)]

use tracewright::*;

#[derive(Object)]
struct List {
    length: Mut<i64>,
}

#[traced]
impl List {
    fn size(&self) -> i64 {
        self.length.get()
    }

    fn eq(&self, _: &Gc<List>) -> bool {
        true
    }

    fn depth(&self) -> i64 {
        debug_assert!(self.depth() == 0);
        0
    }
}

#[traced]
fn same(number: i64) -> i64 {
    number
}

mod a_trait_on_the_pointer {
    use super::*;

    trait Measure {
        fn size(&self) -> i64 {
            0
        }

        fn depth(&self) -> i64 {
            0
        }
    }

    impl Measure for Gc<List> {}

    #[traced]
    fn calls(list: Gc<List>) {
        list.size(); // error
        list.eq(&list); // error
        list.depth(); // error
        (*list).size();
        List::size(&list);
    }

    #[traced]
    fn calls_within_calls(list: Gc<List>) {
        same(list.size()); // error
        promote(list).size(); // error
        Some(list).map(|list| list.size()); // error
    }

    const CLOSURE: TracedFn<(Gc<List>,), i64> = traced_fn!(|list| list.size()); // error
}

mod a_trait_that_takes_its_receiver_sooner {
    use super::*;

    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Traced)]
    struct Span {
        end: i64,
    }

    trait Measure {
        fn size(&self) -> i64 {
            0
        }

        fn last(&self) -> i64 {
            0
        }
    }

    impl Measure for Span {}

    #[traced]
    impl Span {
        fn max(&self, other: Span) -> Span {
            other
        }

        fn size(&mut self) -> i64 {
            self.end
        }

        fn last(self) -> i64 {
            self.end
        }
    }

    #[traced]
    fn calls(mut span: Span, borrowed: &Span) {
        span.max(span); // error
        span.size(); // error
        borrowed.last(); // error
        span.last();
    }

    #[traced]
    trait Count {
        fn count(&self) -> i64;
    }

    trait Guess {
        fn count(self) -> i64;
    }

    #[traced]
    fn calls_by_a_bound<T: Traced + Count + Guess>(item: T) {
        item.count(); // error
    }
}

mod an_inherent_method {
    use super::*;

    #[traced]
    trait Shape: Traced {
        fn sides(&self) -> i64;

        fn corners(&self) -> i64 {
            0
        }

        fn scaled<T: Traced>(&self, by: T) -> T {
            by
        }

        #[elidable]
        fn dimensions() -> i64 {
            2
        }
    }

    #[derive(Clone, Copy, Traced)]
    struct Line {}

    impl Line {
        fn sides(&self) -> i64 {
            2
        }

        fn scaled<T>(&self, by: T) -> T {
            by
        }

        fn dimensions() -> i64 {
            1
        }
    }

    #[traced]
    impl Line {
        #[native]
        fn corners(&self) -> i64 {
            2
        }
    }

    #[traced]
    impl Shape for Line {
        fn sides(&self) -> i64 {
            self.corners() // error
        }

        fn scaled<T: Traced>(&self, by: T) -> T {
            by
        }
    }

    #[traced]
    trait Power: Traced {
        fn pow(self, _exponent: u32) -> Self {
            self
        }
    }

    #[traced]
    impl<T: Traced> Power for T {}

    #[traced]
    fn calls(line: Line, number: i64) {
        line.sides(); // error
        line.scaled(2); // error
        Line::dimensions(); // error
        number.pow(2); // error
        Shape::sides(&line);
        <Line as Shape>::dimensions();
    }
}

mod a_nearer_function {
    use super::*;

    fn same(_: i64) -> i64 {
        0
    }

    #[traced]
    fn calls() {
        same(1); // error
        self::same(1); // error
        super::same(1);
    }

    #[traced]
    fn calls_a_nested_function() {
        fn calls() {}
        calls(); // error
    }

    macro_rules! caller {
        ($callee:ident) => {
            #[traced]
            fn from_a_macro() {
                $callee(1);
            }
        };
    }

    caller!(same); // error
}

mod the_frameworks_functions {
    use super::*;

    fn intern(_: &'static str) -> Gc<Str> {
        Str::new(b"")
    }

    trait Backwards {
        fn len(&self) -> usize {
            0
        }

        fn iter(&self) -> std::ops::Range<i64> {
            0..0
        }
    }

    impl Backwards for Gc<Frozen<i64>> {}

    #[traced(unroll)]
    fn calls(items: Gc<Frozen<i64>>, others: Gc<Array<i64>>) {
        intern("name"); // error
        items.len(); // error
        for item in items.iter() {} // error
        others.len();
        for item in others.iter() {}
    }
}

fn main() {}
