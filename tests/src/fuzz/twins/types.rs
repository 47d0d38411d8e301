//! The types of generated expressions, and the forms that an expression of each can take.
//!
//! In a form, `{T}` stands for an expression of type `T`, `{}` for one of the form's own type, `{int}` for one
//! of any integer type, and `@` for the name of the form's type. `{!T}` assigns to no local, since one may be
//! borrowed. `{&T}` is a place that is lent.

pub type Type = &'static str;

pub const INTEGERS: [Type; 10] = ["i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];
pub const OPTION: Type = "Option<i64>";
pub const RESULT: Type = "Result<i64, u8>";
pub const PAIR: Type = "(i64, u8)";
pub const NODE: Type = "Gc<Node>";
pub const LINK: Type = "Option<Gc<Node>>";
pub const OTHERS: [Type; 12] =
    ["bool", "char", "f64", OPTION, RESULT, PAIR, "Point", "Shape", "Colour", "Value", NODE, LINK];

/// Ways to a field of a value, each with the type of the whole and that of the field.
pub const FIELDS: [(Type, &str, Type); 7] = [
    ("Point", ".x", "i32"),
    ("Point", ".y", "u16"),
    ("Point", ".pair", PAIR),
    ("Point", ".pair.0", "i64"),
    ("Point", ".pair.1", "u8"),
    (PAIR, ".0", "i64"),
    (PAIR, ".1", "u8"),
];

/// The simplest expression of a type.
pub fn simplest(ty: Type) -> String {
    let text = match ty {
        "bool" => "true",
        "char" => "'a'",
        OPTION => "Some(1i64)",
        RESULT => "Ok::<i64, u8>(1)",
        PAIR => "(1i64, 1u8)",
        "Point" => "ORIGIN",
        "Shape" => "Shape::Empty",
        "Colour" => "Colour::Blue",
        "Value" => "Value::EMPTY",
        NODE => "w.node.get()",
        LINK => "None::<Gc<Node>>",
        number => return format!("1{number}"),
    };
    text.to_owned()
}

/// A small expression of a type that depends on the `i64` in `a`.
pub fn varying(ty: Type) -> &'static str {
    match ty {
        "bool" => "(a & 1 == 0)",
        "char" => "(a as u8 as char)",
        OPTION => "(a > 0).then_some(a)",
        RESULT => "(a < 5).then_some(a).ok_or(a as u8)",
        PAIR => "(a, a as u8)",
        "Point" => "(Point { x: a as i32, ..ORIGIN })",
        "Shape" => "classify(a)",
        "Colour" => "w.colour.get()",
        "Value" => "Value::int(a)",
        NODE => "w.node.get()",
        LINK => "w.node.get().next.get()",
        _ => "(a as @)",
    }
}

const ANY_INTEGER: &str = "({} & {}); ({} | {}); ({} ^ {}); (!{}); ({int} as @); ({int} as @); ({f64} as @); ({bool} as @); \
    ({char} as @); ({Colour} as @); ({} << ({int} & 7)); ({} >> ({int} & 7)); ({} / ({} & 63 | 1)); ({} % ({} & 63 | 1)); \
    ({} / 7); ({} % 8); (({} >> 1) + ({} >> 1)); (({} & 11) * ({} & 7)); (({} & 127 | 64) - ({} & 63)); \
    {}.wrapping_add({}); {}.wrapping_sub({}); {}.wrapping_mul({}); {}.wrapping_neg(); {}.wrapping_shl({u32}); \
    {}.wrapping_shr({u32}); {}.wrapping_div({} | 1); {}.wrapping_rem({} | 1); {}.wrapping_pow({u32} & 7); \
    {}.checked_add({}).unwrap_or({}); {}.checked_sub({}).unwrap_or({}); {}.checked_mul({}).unwrap_or({}); \
    {}.checked_div({}).unwrap_or({}); {}.checked_rem({}).unwrap_or({}); {}.checked_neg().unwrap_or({}); \
    {}.checked_shl({u32} & 127).unwrap_or({}); {}.checked_shr({u32} & 127).unwrap_or({}); \
    {}.checked_pow({u32} & 7).unwrap_or({}); {}.saturating_add({}); {}.saturating_sub({}); {}.min({}); {}.max({}); \
    {}.clamp(2, 90); {}.div_euclid({} & 63 | 1); {}.rem_euclid({} & 63 | 1); @::try_from({int}).unwrap_or({}); \
    @::from({bool}); ({}.count_ones() as @); ({}.leading_zeros() as @); ({}.trailing_zeros() as @); ($sum * ({} & 7))";

const SIGNED: &str = "(-({} | 1)); ({} | 1).abs(); {}.wrapping_abs(); {}.checked_abs().unwrap_or({}); {}.signum(); \
    ({}.unsigned_abs() as @); (({} | 1) / ({} | -64)); (({} | 1) % ({} | -64)); ({} | 1).div_euclid({} | -64); \
    ({} | 1).rem_euclid({} | -64)";

const WRAPPING: &str =
    "({} + {}); ({} + {}); ({} - {}); ({} - {}); ({} * {}); ({} * {}); ({} << {int}); ({} >> {int})";

fn particular(ty: Type) -> &'static str {
    match ty {
        "i64" => {
            "w.wide.get(); w.rare.get(); w.words.get({usize} & 3); w.stack.get({usize} & 3).unwrap_or({}); stir(w, {}); \
             {Point}.sum(); {Point}.pair.0; {Gc<Node>}.point.pair.0; {Option<i64>}.unwrap_or({}); \
             {Result<i64, u8>}.unwrap_or({}); {Value}.as_int().unwrap_or({}); i64::from({i16}); promote({} & 3); \
             specialise({} & 0).unwrap_or(0); (LIMIT ^ {}); w.words[{usize} & 3]; [{}, {}][{usize} & 1]"
        }
        "i32" => "{Point}.x; {Gc<Node>}.point.x; {&Point}.shift({!i32})",
        "i16" => "w.short.get()",
        "i8" => "w.bytes.get({usize} & 3); ({i64}.cmp(&{!i64}) as i8); ({u8}.cmp(&{!u8}).reverse() as i8)",
        "u8" => "w.byte.get(); {(i64, u8)}.1; {Value}.family(); {Result<i64, u8>}.err().unwrap_or({})",
        "u16" => "{Point}.y; u16::from({u8})",
        "u32" => "w.table.get({usize} & 3); {Gc<Node>}.count.get(); {Gc<Node>}.tick()",
        "u64" => "tidy({f64}).to_bits(); {Shape}.observe(); {Value}.observe()",
        "usize" => "w.stack.len(); Array::<i64>::new({} & 3).len()",
        "bool" => {
            "({} && {}); ({} || {}); ({} & {}); ({} ^ {}); (!{}); ({} == {}); ({} < {}); ({f64} < {f64}); ({f64} >= {f64}); \
             ({f64} == {f64}); ({f64} != {f64}); ({char} <= {char}); {f64}.is_nan(); {f64}.is_finite(); {f64}.is_infinite(); \
             tidy({f64}).is_sign_negative(); {i32}.is_negative(); {i8}.is_positive(); {u16}.is_multiple_of({u16} & 3); \
             {Option<i64>}.is_some(); {Option<Gc<Node>>}.is_none(); {Result<i64, u8>}.is_ok(); {Result<i64, u8>}.is_err(); \
             ({Option<i64>} == {!Option<i64>}); ({Option<Gc<Node>>} != {!Option<Gc<Node>>}); ({Gc<Node>} == {!Gc<Node>}); \
             ({Colour} == {!Colour}); ({Colour} < {!Colour}); {Value}.is::<Node>(); {Value}.is_empty(); w.flag.get(); \
             w.stack.push({i64}); w.stack.set({usize} & 3, {i64}); {u64}.cmp(&{!u64}).is_le(); \
             ({f64}.partial_cmp(&{!f64}) == Some(std::cmp::Ordering::Less))"
        }
        "char" => "({u8} as char); 'é'",
        "f64" => {
            "({} + {}); ({} - {}); ({} * {}); ({} / {}); ({} % {}); (-{}); ({int} as f64); ({int} as f64); {}.abs(); {}.sqrt(); \
             {}.floor(); {}.ceil(); {}.trunc(); {}.round(); {}.fract(); {}.sin(); {}.powf({}); ({}.min({}) + 0.0); \
             ({}.max({}) + 0.0); {}.copysign(tidy({})); tidy(f64::from_bits({u64})); f64::from({i32}); w.float.get(); \
             {Value}.as_float().unwrap_or({}); 0.0f64; (-0.0f64); 2.5f64"
        }
        OPTION => {
            "Some({i64}); None::<i64>; {i64}.checked_add({i64}); {i64}.checked_mul({i64}); {}.or({}); w.stack.pop(); \
             {bool}.then_some({i64}); {Result<i64, u8>}.ok(); {Value}.as_int()"
        }
        RESULT => "Ok::<i64, u8>({i64}); Err::<i64, u8>({u8}); attempt(w, {i64}); {Option<i64>}.ok_or({u8})",
        PAIR => "({i64}, {u8}); {Point}.pair; blend({Point}, {Shape}, {f64})",
        "Point" => {
            "(Point { x: {i32}, y: {u16}, pair: {(i64, u8)} }); (Point { pair: {(i64, u8)}, y: {u16}, ..{} }); \
             {}.mirrored(); {Gc<Node>}.point"
        }
        "Shape" => {
            "Shape::One({i64}); Shape::Two({u8}, {i64}); (Shape::Named { area: {f64}, width: {i16} }); classify({i64}); \
             w.shapes.get({usize} & 3)"
        }
        "Colour" => "Colour::Red; Colour::Green; {Gc<Node>}.colour; w.colour.get()",
        "Value" => {
            "Value::int({i64}); Value::float({f64}); Value::object({Gc<Node>}); Value::special({u32} & 3); w.value.get()"
        }
        NODE => {
            "new!(Node { point: {Point}, colour: {Colour}, count: {u32}, next: {Option<Gc<Node>>} }); \
             {Option<Gc<Node>>}.unwrap_or({})"
        }
        LINK => "Some({Gc<Node>}); {Gc<Node>}.next.get(); {Value}.downcast::<Node>()",
        _ => "({u64} as @)",
    }
}

/// Statements whose only effect is on the heap.
pub const EFFECTS: &str = "w.wide.set({i64}); w.byte.set({u8}); w.short.set({i16}); w.float.set({f64}); w.flag.set({bool}); \
    w.colour.set({Colour}); w.value.set({Value}); w.node.set({Gc<Node>}); w.rare.set(({u8} == 3) as i64); \
    w.words.set({usize} & 3, {i64}); w.bytes.set({usize} & 3, {i8}); {Gc<Node>}.count.set({!u32}); \
    {Gc<Node>}.next.set({!Option<Gc<Node>>}); note(w, {int} as u64); note(w, {int} as u64); assert!({u8} & 1 < 2); \
    w.words[{usize} & 3] = {i64}; w.bytes[{usize} & 3] ^= {i8}; assert_ne!({i16} | 1, 0)";

/// The lists of forms that apply to a type. Within a list, `; ` separates them.
pub fn forms(ty: Type, may_overflow: bool) -> Vec<&'static str> {
    let mut lists = vec![particular(ty)];
    if INTEGERS.contains(&ty) {
        lists.extend([ANY_INTEGER; 3]);
        lists.extend(ty.starts_with('i').then_some(SIGNED));
        lists.extend(may_overflow.then_some(WRAPPING));
    }
    lists
}
