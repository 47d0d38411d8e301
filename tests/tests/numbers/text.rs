//! The operations on strings, beside Rust's own.

use tracewright::parts::text::{self, Characters};
use tracewright::testing::run_with;
use tracewright::{OutOfMemory, Str, intern};

#[test]
fn each_operation_agrees_with_rust() {
    run_with("", || {
        let (words, characters) =
            (["", "a", "b", "é", "abc", "abcdefg", "abcdefghijklmnopq"], Characters::default());
        for (a, b) in words.into_iter().flat_map(|a| words.map(|b| (a, b))) {
            let (left, right) = (Str::new(a.as_bytes()), Str::new(b.as_bytes()));
            assert_eq!(text::concat(left, right).unwrap().to_string(), [a, b].concat());
            assert_eq!(
                text::concat_each([left, right, left].into_iter()).unwrap().to_string(),
                [a, b, a].concat()
            );
            assert_eq!(
                text::join([a, a, ""].into_iter(), b.as_bytes()).unwrap().to_string(),
                [a, a, ""].join(b)
            );
            assert_eq!(text::repeat(left, b.len()).unwrap().to_string(), a.repeat(b.len()));
            assert_eq!((text::equal(left, right), text::compare(left, right)), (a == b, a.cmp(b)));
            for start in 0..4 {
                let part: Vec<u8> = a.bytes().take(b.len()).skip(start).collect();
                assert_eq!(characters.slice(left, start, b.len()).unwrap().as_bytes(), part);
            }
        }
        assert!(characters.get(b'x') == intern("x"));
        assert_eq!(text::from_int(i64::MIN).to_string(), i64::MIN.to_string());
        assert!(text::join(std::iter::empty::<&str>(), b", ").unwrap().is_empty());
        assert_eq!(text::repeat(intern("ab"), usize::MAX).err(), Some(OutOfMemory));
    });
}

#[test]
fn appending_seldom_moves_the_bytes() {
    run_with("", || {
        let (mut sum, mut moves) = (text::repeat(intern("x"), 1000).unwrap(), 0);
        for number in 0..5000 {
            let longer = text::concat_each([sum, intern(","), text::from_int(number)].into_iter()).unwrap();
            moves += usize::from(longer.as_bytes().as_ptr() != sum.as_bytes().as_ptr());
            sum = longer;
        }
        assert!(moves < 20, "{moves}");
        assert_eq!(
            sum.to_string(),
            (0..5000).fold("x".repeat(1000), |sum, number| sum + &format!(",{number}"))
        );
    });
}
