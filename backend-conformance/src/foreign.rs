//! Calls of C functions, and memory that is in no object.

use std::ffi::{CStr, c_char, c_int};

use crate::world::{Constructor, compare, lines, names};

unsafe extern "C" {
    fn snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
}

/// Each argument has a weight of its own, so none can take another's place.
#[rustfmt::skip]
extern "C" fn weigh(
    a: u64, s: f64, t: f64, b: u64, c: u64, u: f64, v: f64, w: f64, d: u64, x: f64, e: u64, f: u64, y: f64, z: f64,
) -> f64 {
    let all = [a as f64, s, t, b as f64, c as f64, u, v, w, d as f64, x, e as f64, f as f64, y, z];
    all.iter().fold(0.0, |sum, each| 3.0 * sum + each)
}

extern "C" fn truncate(number: f64, addend: u64) -> u64 {
    number as u64 + addend
}

/// Every register for arguments, with constants among them, and words and floats that outlive the calls.
pub fn calls_of_c(constructor: Constructor) {
    compare(constructor, |world| {
        let target = world.function(&format!(
            "callee c anything\nfirst = input\nsecond = input\n{}{}\
             r = call_c_float c(first, a5, f7, f6, a4, 9, f5, 0.5, f3, a2, f2, a1, a0, f1, f0) depth 2\n\
             n = call_c c(second, r, a0)\nsum = fadd r, f0\nbits = float_to_bits sum\nfinish bits, n, {}",
            lines(8, |k| format!("a{k} = input")),
            lines(8, |k| format!("f{k} = int_to_float a{k}")),
            names("a", 0..8),
        ));
        let inputs = [weigh as *const () as u64, truncate as *const () as u64, 1, 2, 3, 4, 5, 6, 7, 8];
        let weight = weigh(6, 8.0, 7.0, 5, 9, 6.0, 0.5, 4.0, 3, 3.0, 2, 1, 2.0, 1.0);
        let expected = [&[(weight + 1.0).to_bits(), truncate(weight, 1)], &inputs[2..]].concat();
        assert_eq!(world.run(target, &inputs, 10).finished(), expected);
    });
}

/// Apple's AArch64 passes such arguments on the stack, so there no trace makes these calls.
pub fn variadic_calls(constructor: Constructor) {
    if cfg!(all(target_vendor = "apple", target_arch = "aarch64")) {
        return;
    }
    compare(constructor, |world| {
        let target = world.function(
            "callee c anything\nf = input\nb = input\nt = input\nn = call_c c(f, b, 32, t, 1.5, 7, 2.25)\nfinish 0",
        );
        let mut buffer = [0_u8; 32];
        let inputs = [snprintf as *const () as u64, buffer.as_mut_ptr() as u64, c"%g %d %g".as_ptr() as u64];
        world.run(target, &inputs, 1).finished();
        assert_eq!(CStr::from_bytes_until_nul(&buffer), Ok(c"1.5 7 2.25"));
    });
}

/// At an address that is not aligned.
pub fn raw_memory(constructor: Constructor) {
    compare(constructor, |world| {
        let target = world.function(
            "p = input\nw = input\nstore_raw p, w, i64+0#2\nstore_raw p, 0x8001, u16+0#2\n\
             a = load_raw p, i16+0#2\nb = load_raw p, u32+0#2\nf = load_raw p, f64+0#2\n\
             store_raw p, 2.5, f64+0#2\nc = float_to_bits f\nfinish a, b, c",
        );
        let mut words = [0_u64; 3];
        let found = world.run(target, &[words.as_mut_ptr() as u64 + 3, 0x1122_3344_5566_7788], 3).finished();
        assert_eq!(found, [-0x7FFF_i64 as u64, 0x5566_8001, 0x1122_3344_5566_8001]);
        assert_eq!(words, [2.5_f64.to_bits() << 24, 2.5_f64.to_bits() >> 40, 0]);
    });
}

/// What differs between the stacks that one trace may run on.
pub fn stack_words(constructor: Constructor) {
    compare(constructor, |world| {
        let target = world.function("a = depth_limit\nb = records\nfinish a, b");
        for (limit, records) in [(1000, 0x8000), (50, 0x9000)] {
            world.mock.context().depth_limit.set(limit);
            world.mock.context().records.set(records);
            assert_eq!(world.run(target, &[], 2).finished(), [limit, records]);
        }
    });
}
