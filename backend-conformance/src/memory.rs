//! Loads, stores, allocation, the write barrier, and what a collector would see.

use crate::operations::{Form, operands};
use crate::processor;
use crate::world::{Constructor, KEEP_ALIVE, World, bytes_at, compare, lines, names, word_at, write_at};
use std::cell::Cell;
use std::rc::Rc;
use tracewright_jit::ir::Returned;
use tracewright_jit::ir::{Repr, Type};
use tracewright_jit::runtime::{object, value};

fn forms(word: u64) -> [Form; 3] {
    [Form::Register, Form::Slot, Form::Constant(word)]
}

/// Each form of three operands.
fn combinations(words: [u64; 3]) -> impl Iterator<Item = [Form; 3]> {
    (0..27).map(move |number| {
        [forms(words[0])[number / 9], forms(words[1])[number / 3 % 3], forms(words[2])[number % 3]]
    })
}

/// A store changes exactly its bytes, and a load extends them, at near, far, odd and negative offsets.
pub fn fields_and_items(constructor: Constructor) {
    const REPRS: [(&str, Repr); 9] = [
        ("i8", Repr::I8),
        ("u8", Repr::U8),
        ("i16", Repr::I16),
        ("u16", Repr::U16),
        ("i32", Repr::I32),
        ("u32", Repr::U32),
        ("i64", Repr::I64),
        ("f64", Repr::F64),
        ("ref", Repr::Ref),
    ];
    compare(constructor, |world| {
        // One base is on the stack, which is far from the context.
        let mut far = [0u64; 1 << 14];
        let bases = [world.mock.object(16, 1 << 17), std::hint::black_box(&mut far).as_mut_ptr() as u64]
            .map(|start| start + 1024);
        let places = [(8, 0), (16, 3), (120, 1), (-16, 0), (-520, 5), (4096, 600), (70_000, -2i64)];
        let stored = [0, 5, 0xFEDC_BA98_F654_B291, -3i64 as u64];
        for (case, ((name, repr), (offset, index))) in
            REPRS.iter().flat_map(|repr| places.map(|place| (repr, place))).enumerate()
        {
            let (base, word) = (bases[case % 2], stored[case % 4]);
            let size = repr.size() as usize;
            let address = base.wrapping_add_signed(offset + index * size as i64);
            let shifted = offset + index * size as i64;
            for [a, b, c] in combinations([base, index as u64, word]) {
                for (store, load) in [
                    (format!("store_item a, b, c, {name}+{offset}#1"), format!("load a, {name}+{shifted}#1")),
                    (format!("store a, c, {name}+{shifted}#1"), format!("load_item a, b, {name}+{offset}#1")),
                    (
                        format!("i = add b, 2\nstore_item a, i, c, {name}+{}#1", offset - 2 * size as i64),
                        format!("load_item a, b, {name}+{offset}#1"),
                    ),
                ] {
                    let as_word = if *repr == Repr::F64 { "float_to_bits" } else { "or 0," };
                    let text = operands(&[(a, Type::Word), (b, Type::Word), (c, repr.ty())])
                        + &format!("{store}\nx = {load}\ny = {as_word} x\nfinish y");
                    write_at(address - 8, [0x54u8; 24]);
                    // The barrier reads these flags.
                    write_at(base + object::FLAGS as u64, 0x54u8);
                    let loaded = world.call(world.function(&text), &[base, index as u64, word]);
                    let mut expected = [0x54; 24];
                    expected[8..8 + size].copy_from_slice(&word.to_le_bytes()[..size]);
                    assert_eq!(
                        (loaded, bytes_at(address - 8, 24)),
                        (repr.normalise(word), expected.to_vec()),
                        "{text}"
                    );
                }
            }
        }
    });
}

/// Objects are zeroed, distinct and headed, whether their run has room, is empty or does not exist.
pub fn allocation(constructor: Constructor) {
    compare(constructor, |world| {
        let mut ranges = Vec::new();
        let mut check = |text: &str, length: u64, header: u64, bytes: u64| {
            let target = world.function(text);
            for _ in 0..7 {
                let words = world.run(target, &[length], 2).finished();
                let mut expected = vec![0; bytes as usize];
                expected[..8].copy_from_slice(&header.to_le_bytes());
                if text.contains("new_array") {
                    expected[8..16].copy_from_slice(&length.to_le_bytes());
                }
                assert_eq!((bytes_at(words[0], bytes as usize), words[1]), (expected, length), "{text}");
                ranges.push((words[0], words[0] + bytes));
            }
        };
        for header in [16, 0x8765_4321, 0x0000_2A00_0000_0011] {
            for size in [8, 16, 24, 136, 256, 264, 5000] {
                check(&format!("a = input\no = new shape({header}, {size})\nfinish o, a"), 77, header, size);
            }
            for (size, item_size) in [(16, 1), (16, 8), (24, 8), (32, 12)] {
                for (length, form) in
                    [0, 1, 7, 30, 31, 254, 5000].into_iter().flat_map(|n| forms(n).map(|form| (n, form)))
                {
                    let text = operands(&[(form, Type::Word)])
                        + &format!("o = new_array a, shape({header}, {size}, {item_size})\nfinish o, a");
                    check(&text, length, header, size + length * item_size);
                }
            }
        }
        ranges.sort_unstable();
        assert!(ranges.windows(2).all(|pair| pair[0].1 <= pair[1].0), "objects overlap");
    });
}

fn set_flags(holder: u64, flags: u8) {
    write_at(holder + object::FLAGS as u64, flags);
}

/// Storing a pointer remembers an unlogged object once, and marks the one right card.
pub fn barrier_and_cards(constructor: Constructor) {
    const CARDS: usize = 64;
    compare(constructor, |world| {
        let holder = world.mock.object(16, CARDS << object::CARD_SHIFT);
        let pointer = world.mock.object(16, 16);
        let huge = 1 << 62;
        for (index, flags) in
            [0, 61, 62, 700].into_iter().flat_map(|index| (0..4).map(move |flags| (index, flags)))
        {
            let offset = 16 + index * 8;
            for (word, value) in [
                (pointer, "v = or c, 0"),
                (huge, "v = box_int c"),
                (1e50f64.to_bits(), "f = bits_to_float c\nv = box_float f"),
            ] {
                for [a, b, c] in combinations([holder, index, word]).step_by(2) {
                    for store in [
                        "store_item a, b, v, ref+16#1".to_owned(),
                        format!("store a, v, ref+{offset}#1"),
                        "store a, 5, ref+8#2\nstore_item a, b, v, ref+16#1".to_owned(),
                        format!(
                            "store a, 5, ref+8#2\nstore a, v, ref+{offset}#1\nstore a, v, ref+{offset}#1"
                        ),
                    ] {
                        let text = operands(&[a, b, c].map(|form| (form, Type::Word)))
                            + &format!("{value}\n{store}\nfinish a, b, c");
                        write_at(holder - CARDS as u64, [0u8; CARDS]);
                        set_flags(holder, flags);
                        let inputs = [holder, index, word];
                        assert_eq!(world.run(world.function(&text), &inputs, 3).finished(), inputs);
                        let mut cards = [0; CARDS];
                        cards[CARDS - 1 - (offset as usize >> object::CARD_SHIFT)] =
                            u8::from(flags & object::CARDS != 0);
                        let remembered = if flags & object::UNLOGGED != 0 { vec![holder] } else { vec![] };
                        assert_eq!(bytes_at(holder - CARDS as u64, CARDS), cards, "flags {flags} in\n{text}");
                        assert_eq!(world.mock.take_remembered(), remembered, "flags {flags} in\n{text}");
                    }
                }
            }
        }
    });
}

extern "C" fn make_old(holder: u64) -> Returned {
    set_flags(holder, object::UNLOGGED);
    Returned(0, 0)
}

/// Neither being new nor having passed the barrier excuses an object once a collection may have made it old.
pub fn barrier_after_a_collection(constructor: Constructor) {
    for chance in
        ["call age(o)", "x = new shape(16, 5000)", "x = new_array n, shape(16, 16, 8)", "x = box_int huge"]
    {
        compare(constructor, |world| {
            let mailbox = world.mock.object(16, 24);
            world.mock.on_allocate(move || {
                if word_at(mailbox + 8) != 0 {
                    make_old(word_at(mailbox + 8));
                }
            });
            let kept = if chance.starts_with('x') { "x" } else { "0" };
            let target = world.function(&format!(
                "callee age {} anything
                 p = input\nn = input\nhuge = input
                 o = new shape(16, 48)\nstore {mailbox}, o, i64+8#1\nstore o, p, ref+8#2
                 {chance}\nstore o, p, ref+16#3\nfinish o, {kept}",
                make_old as *const () as usize
            ));
            let holder = world.call(target, &[mailbox, 1000, 1 << 62]);
            assert_eq!(world.mock.take_remembered(), [holder], "after {chance}");
        });
    }
}

/// During any slow path, each live word and the word kept alive are on the stack or in callee-saved registers.
pub fn slow_paths_keep_values_visible(constructor: Constructor) {
    const LIVE: usize = 30;
    let slow_paths = [
        "new shape(16, 32)",
        "new_array 3, shape(16, 16, 8)",
        "new_array n, shape(16, 16, 8)",
        "box_int huge",
        "box_float 1e50",
    ];
    for (round, slow_path) in slow_paths.into_iter().enumerate() {
        let world = World::new(constructor);
        // Each round has its own words, so that none is found among the leavings of the round before.
        let seed = 0x5EC2_E700_0000_0000 + ((round as u64) << 32);
        let (top, looks) = (std::hint::black_box(&raw const world) as usize, Rc::new(Cell::new(0)));
        let counter = looks.clone();
        world.mock.on_allocate(move || {
            let roots = processor::roots(top);
            assert!(roots.contains(&KEEP_ALIVE));
            assert!((1..=LIVE as u64).all(|number| roots.contains(&(seed + number))), "in {slow_path}");
            counter.set(counter.get() + 1);
            processor::scramble();
        });
        let target = world.function(&format!(
            "a = input\nn = input\nhuge = input\n{}x = {slow_path}\n{}finish {}, {}, x",
            lines(LIVE, |k| format!("w{k} = add a, {}\nf{k} = int_to_float w{k}", k + 1)),
            lines(LIVE, |k| format!("g{k} = float_to_bits f{k}")),
            names("w", 0..LIVE),
            names("g", 0..LIVE),
        ));
        let words = world.run(target, &[seed, 9, 1 << 62], 2 * LIVE + 1).finished();
        let expected = (1..=LIVE as u64).map(|number| seed + number);
        assert_eq!(
            words[..2 * LIVE],
            expected.clone().chain(expected.map(|word| (word as f64).to_bits())).collect::<Vec<_>>()
        );
        assert!(value::is_pointer(words[2 * LIVE]) && looks.get() == 1);
    }
}
