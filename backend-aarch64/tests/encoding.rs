//! What any host can check of AArch64 code without running it.
//!
//! A file in `encodings/` is a trace, `---`, and the words of its main path with GNU objdump's reading of each.

use tracewright_aarch64::{AArch64, Assembler};
use tracewright_conformance::{World, fuzz};
use tracewright_jit::backend::GuardId;
use tracewright_jit::codegen::Machine;
use tracewright_jit::ir::{OpId, Trace};
use tracewright_jit::mock::Mock;
use tracewright_jit::{Backend, Runtime, backend, text};

fn backend(runtime: Runtime) -> Box<dyn Backend> {
    Box::new(AArch64::new(runtime).unwrap())
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

#[test]
fn traces_give_the_listed_instructions() {
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/encodings")).unwrap() {
        let path = file.unwrap().path();
        let contents = std::fs::read_to_string(&path).unwrap();
        let (source, listing) = contents.split_once("---").unwrap();
        let mock = Mock::new();
        let backend = backend(mock.runtime());
        let trace = Trace { entry: Some(backend.new_target(2)), ..text::parse(source).unwrap() };
        let code = backend::CodeId(0);
        backend.compile(code, &trace, backend::Attach::Entry { keep_alive: 0 }).unwrap();
        let actual = words(&backend.machine_code(code).unwrap().1);
        for (index, line) in listing.trim().lines().enumerate() {
            assert_eq!(format!("{:08x}", actual[index]), line[..8], "{line} in {}", path.display());
        }
    }
}

/// Every immediate must fit its field, and debug builds check each register allocation.
#[test]
fn random_trees_assemble() {
    let codes = fuzz::assemble_random_trees(backend);
    assert!(codes.len() > 1000 && codes.iter().all(|code| code.len() % 4 == 0));
}

#[test]
fn branches_are_retargeted_within_their_reach_only() {
    // Each with no distance, with the furthest forwards and the furthest backwards, and its reach.
    for (branch, forwards, backwards, reach) in [
        (0x1400_0000, 0x15FF_FFFF, 0x1600_0000, 128 << 20), // b
        (0x9400_0000, 0x95FF_FFFF, 0x9600_0000, 128 << 20), // bl
        (0x5400_0001, 0x547F_FFE1, 0x5480_0001, 1 << 20),   // b.ne
        (0xB400_0003, 0xB47F_FFE3, 0xB480_0003, 1 << 20),   // cbz x3
        (0x3708_0003, 0x370B_FFE3, 0x370C_0003, 32 << 10),  // tbnz w3, 1
    ] {
        let here = 1 << 30;
        let aimed = [here + reach - 4, here - reach, here + reach, here - reach - 4];
        let expected = [Some(forwards), Some(backwards), None, None];
        assert_eq!(aimed.map(|target| Assembler::retarget(branch, here, target)), expected);
        assert_eq!(Assembler::retarget(backwards, here, here), Some(branch));
    }
}

/// The guard's own branch and its stub's are patched for a near bridge, and only the stub's for a far one.
#[test]
fn a_far_bridge_is_entered_through_its_stub() {
    for (stores_between, expected) in [(1, 2), (300_000, 1)] {
        let world = World::new(backend);
        let code = world.define(world.backend.new_target(1), "a = input\nguard a -> []\nfinish a");
        world.function(&format!("a = input\n{}finish a", "store a, 1, i64+8#1\n".repeat(stores_between)));
        let (address, before) = world.backend.machine_code(code).unwrap();
        let bridge = world.bridge(GuardId { code, op: OpId(1) }, "finish 1");
        let (target, _) = world.backend.machine_code(bridge).unwrap();
        let after = words(&world.backend.machine_code(code).unwrap().1);
        let pairs = words(&before).into_iter().zip(after).zip((address..).step_by(4));
        let changed: Vec<_> = pairs.filter(|((old, new), _)| old != new).collect();
        assert_eq!(changed.len(), expected);
        assert!(changed.iter().all(|&((old, new), at)| Assembler::retarget(old, at, target) == Some(new)));
    }
}
