//! Impls through which native code could run one function, and a twin another.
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

#[derive(Object)]
struct List {
    length: Mut<i64>,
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
