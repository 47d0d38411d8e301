//! Programs that ask for too much, run with 2 GB of address space, and random programs.

use tracewright_tests::confined::{run_confined, run_within};
use tracewright_tests::fuzz::programs::{self, CONVERGE};

const VM: &str = env!("CARGO_BIN_EXE_miniconverge");

/// The bodies of a function `f`.
const EXCESSES: [&str; 6] = [
    "[0] * 1000000000000",
    "l := []\nwhile 1:\n  l.append([1] * 1000)",
    "l := null\nwhile 1:\n  l := [l, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]",
    "s := \"a\"\nwhile 1:\n  s += s",
    "f()",
    "l := []\nfor 0.iter_to(1000000):\n  l := [l]\nl.to_str()",
];

fn program(excess: &str, main: &str) -> String {
    format!("import Exceptions, Sys\nfunc f():\n  {}\nfunc main():\n  {main}\n", excess.replace('\n', "\n  "))
}

#[test]
fn an_excess_ends_in_a_vm_exception() {
    for excess in EXCESSES {
        let (status, _, message) = run_confined(VM, "cv", &program(excess, "f()"));
        assert!(status == Some(1) && message.starts_with("VM_Exception"), "{excess}\n{status:?}: {message}");
    }
    assert_eq!(run_confined(VM, "cv", &program(&"(".repeat(1_000_000), "f()")).0, Some(1));
}

#[test]
fn a_quarter_of_a_gigabyte_is_room_to_work_in() {
    let main = "try:\n    f()\n  catch Exceptions::VM_Exception:\n    Sys::println(\"caught\")";
    for excess in [EXCESSES[1], EXCESSES[4]] {
        let outcome = run_within(256, VM, "cv", &program(excess, main));
        assert_eq!(outcome, (Some(0), "caught\n".to_owned(), String::new()), "{excess}");
    }
}

#[test]
fn a_program_that_catches_the_exception_goes_on() {
    let main = "try:\n    f()\n  catch Exceptions::VM_Exception:\n    l := []\n    \
                for l.append([0.iter_to(1000000)])\n    Sys::println(l.len())";
    for excess in EXCESSES {
        let outcome = run_confined(VM, "cv", &program(excess, main));
        assert_eq!(outcome, (Some(0), "1000000\n".to_owned(), String::new()), "{excess}");
    }
}

#[test]
fn random_programs_agree_with_the_jit_off_and_on() {
    let reach = programs::run(&CONVERGE, VM, None, 0..300).unwrap_or_else(|failure| panic!("{failure}"));
    assert!(reach.is_enough(), "{reach}");
}
