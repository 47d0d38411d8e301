//! The shared suite, as x86-64 code.
#![cfg(target_arch = "x86_64")]

tracewright_conformance::suite!(|runtime| Box::new(tracewright_x86_64::X86_64::new(runtime).unwrap()));
