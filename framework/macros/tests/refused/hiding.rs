//! Ways in which native code could run one function, and a twin another.
#![allow(warnings)]

use std::ops::Deref;
use tracewright::*;

#[traced]
trait Shape {
    fn sides(&self) -> i64 {
        0
    }
}

#[derive(Clone, Copy, Traced)]
struct Square {}

impl Shape for Square { // error
    fn sides(&self) -> i64 {
        4
    }
}

#[derive(Clone, Copy, Traced)]
struct Triangle {}

#[traced]
impl Shape for Triangle {
    #[native]
    fn sides(&self) -> i64 { // error
        3
    }
}

#[derive(Clone, Copy, Traced)]
struct Line {}

impl Line {
    fn sides(&self) -> i64 {
        2
    }
}

#[traced]
impl Shape for Line {
    fn sides(&self) -> i64 { // error
        1
    }
}

#[derive(Object)]
struct List {
    length: Mut<i64>,
}

trait Measure {
    fn size(&self) -> i64 {
        0
    }
}

impl Measure for Gc<List> {}

#[traced]
impl List {
    fn size(&self) -> i64 { // error
        self.length.get()
    }

    fn eq(&self, other: &List) -> bool { // error
        self.length.get() == other.length.get()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Traced)]
struct Span {
    end: i64,
}

impl Measure for Span {}

#[traced]
impl Span {
    fn max(&self, other: Span) -> Span { // error
        other
    }

    fn size(&mut self) -> i64 { // error
        self.end
    }
}

#[derive(Clone, Copy, Traced)]
struct Wrapper<T> { // error
    inner: T,
}

impl<T> Deref for Wrapper<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

#[derive(Object)]
struct Proxy { // error
    list: Gc<List>,
}

impl Deref for Proxy {
    type Target = List;

    fn deref(&self) -> &List {
        &self.list
    }
}

#[derive(Object)] // error
struct File {
    descriptor: i32,
}

impl Drop for File {
    fn drop(&mut self) {}
}

fn main() {}
