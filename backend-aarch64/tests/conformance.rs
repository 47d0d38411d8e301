//! The shared suite, as AArch64 code.
#![cfg(target_arch = "aarch64")]

tracewright_conformance::suite!(|runtime| Box::new(tracewright_aarch64::AArch64::new(runtime).unwrap()));
