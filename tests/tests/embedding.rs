//! The ways of `docs/authors/embedding.md` to put a VM in a Rust program, on the tree-walking test VM.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::mpsc::channel;
use std::thread;

use tracewright::*;
use tracewright_tests::tree_vm::{Unwind, call, parse};

const SUM: &str = "(do (while (< b a) (do (set c (+ c b)) (set b (+ b 1)))) c)";

#[test]
fn a_vm_on_its_own_thread_keeps_its_code_between_requests() {
    let (requests, inbox) = channel::<(&str, i64)>();
    let (outbox, replies) = channel();
    let vm = thread::spawn(|| {
        launch(Options::default(), move || {
            let mut functions = HashMap::new();
            for (source, argument) in inbox {
                let function = functions.entry(source).or_insert_with(|| Root::new(parse(source)));
                outbox.send(call(function.get(), argument)).unwrap();
                heap::collect();
            }
            stats()
        })
    });
    for _ in 0..3 {
        requests.send((SUM, 1000)).unwrap();
        assert_eq!(replies.recv(), Ok(Ok(499_500)));
    }
    requests.send(("(% 1 a)", 0)).unwrap();
    assert_eq!(replies.recv(), Ok(Err(Unwind::DivisionByZero)));
    drop(requests);
    assert_eq!(vm.join().unwrap().loops, 1);
}

#[derive(Object)]
struct HostFunction {
    body: Native<Box<dyn Fn(i64) -> i64>>,
}

#[traced]
impl HostFunction {
    #[opaque]
    fn call(&self, argument: i64) -> i64 {
        self.body.lend()(argument)
    }
}

#[test]
fn a_vm_on_the_hosts_thread_shares_its_data() {
    let host = || {
        let seen = Rc::new(RefCell::new(Vec::new()));
        let mut options = Options::default();
        options.parse("off").unwrap();
        launch_here(options, || {
            let seen = seen.clone();
            let body = move |count| {
                seen.borrow_mut().push(count);
                call(parse(SUM), count).unwrap()
            };
            let body: Box<dyn Fn(i64) -> i64> = Box::new(body);
            assert_eq!(new!(HostFunction { body }).call(1000), 499_500);
        });
        (seen.take(), stats().loops)
    };
    assert_eq!(thread::spawn(host).join().unwrap(), (vec![1000], 0));
}

#[test]
#[should_panic(expected = "this thread already has a VM")]
fn options_are_not_silently_ignored() {
    launch(Options::default(), || launch_here(Options::default(), || ()));
}

#[derive(Clone, Copy, Traced)]
struct Constant<const N: u8>;

#[traced]
impl<const N: u8> Frame for Constant<N> {
    type Output = u8;

    fn step(&mut self) -> Flow<u8> {
        Flow::Done(N)
    }

    fn overflow() -> u8 {
        0
    }
}

#[test]
#[should_panic(expected = "one `Site` has been used for two positions")]
fn a_site_does_not_run_the_code_of_another_type_of_frame() {
    testing::run_with("threshold=1", || {
        let site = Site::new();
        (0..9).for_each(|_| assert_eq!((run(site, Constant::<1>), run(site, Constant::<2>)), (1, 2)));
    });
}
