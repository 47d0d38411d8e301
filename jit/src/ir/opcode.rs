//! The table of operations. The printer, parser, verifier, folder and evaluator all derive from it.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Word,
    Float,
}

/// What a pass may do with an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Defined by its position or its detail.
    Leaf,
    /// A function of its operands: it may be shared or dropped, but not moved above a guard.
    Pure,
    /// May leave the trace.
    Guard,
    /// Reads memory; may be dropped.
    Read,
    /// Gives fresh memory; may be dropped.
    Allocate,
    Write,
    Call,
    Control,
}

#[derive(Clone, Copy, Debug)]
pub struct Info {
    pub name: &'static str,
    pub class: Class,
    /// `None` where the number or types of operands vary.
    pub operands: Option<&'static [Type]>,
    /// `None` where the type varies.
    pub result: Option<Type>,
}

trait Bits {
    fn from_word(bits: u64) -> Self;
    fn into_word(self) -> Option<u64>;
}

macro_rules! bits {
    ($($ty:ty: $from:expr, $into:expr;)*) => {$(
        impl Bits for $ty {
            fn from_word(bits: u64) -> Self {
                $from(bits)
            }

            fn into_word(self) -> Option<u64> {
                $into(self)
            }
        }
    )*};
}

bits! {
    u64: |bits| bits, Some;
    i64: |bits| bits as i64, |value| Some(value as u64);
    bool: |bits| bits != 0, |value| Some(u64::from(value));
    f64: f64::from_bits, |value: f64| Some(value.to_bits());
    Option<i64>: |bits| Some(bits as i64), |value: Option<i64>| value.map(|value| value as u64);
    Option<u64>: Some, |value| value;
}

macro_rules! operations {
    (@operands ..) => { None };
    (@operands $($ty:ident)*) => { Some(&[$(Type::$ty),*]) };
    (@result _) => { None };
    (@result $ty:ident) => { Some(Type::$ty) };
    ($(
        $(#[$doc:meta])*
        $opcode:ident $name:literal $class:ident ($($operands:tt)*) -> $result:tt
        $(= |$($arg:ident: $ty:ty),*| $value:expr)?;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode {
            $($(#[$doc])* $opcode,)*
        }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$opcode),*];

            pub fn info(self) -> &'static Info {
                static TABLE: &[Info] = &[$(Info {
                    name: $name,
                    class: Class::$class,
                    operands: operations!(@operands $($operands)*),
                    result: operations!(@result $result),
                }),*];
                &TABLE[self as usize]
            }

            /// The result of an arithmetic operation. `None` if the operation is of another sort, is
            /// undefined on these operands, or is checked and overflows.
            pub fn evaluate(self, operands: &[u64]) -> Option<u64> {
                match self {
                    $($(Opcode::$opcode => {
                        let &[$($arg),*] = operands else { return None };
                        $(let $arg = <$ty>::from_word($arg);)*
                        Bits::into_word($value)
                    })?)*
                    _ => None,
                }
            }
        }
    };
}

operations! {
    Const "const" Leaf () -> _;
    /// Inputs come first. Those of a trace that is no bridge are words.
    Input "input" Leaf () -> _;
    /// A loop-carried value. Parameters follow the label, one for each of its operands.
    Param "param" Leaf () -> _;
    /// [`crate::Context::depth`], which is the same throughout one run of a trace.
    Depth "depth" Pure () -> Word;
    /// [`crate::Context::depth_limit`]. Whoever changes it during a run must make that run leave.
    DepthLimit "depth_limit" Pure () -> Word;
    /// [`crate::Context::records`], which is the same throughout a run.
    Records "records" Pure () -> Word;

    Add "add" Pure (Word Word) -> Word = |a: i64, b: i64| a.wrapping_add(b);
    Sub "sub" Pure (Word Word) -> Word = |a: i64, b: i64| a.wrapping_sub(b);
    Mul "mul" Pure (Word Word) -> Word = |a: i64, b: i64| a.wrapping_mul(b);
    MulHigh "mul_high" Pure (Word Word) -> Word = |a: i64, b: i64| ((i128::from(a) * i128::from(b)) >> 64) as i64;
    UMulHigh "umul_high" Pure (Word Word) -> Word = |a: u64, b: u64| ((u128::from(a) * u128::from(b)) >> 64) as u64;
    /// Truncates. Guards before it exclude a zero divisor and overflow, as for the other divisions.
    Div "div" Pure (Word Word) -> Word = |a: i64, b: i64| a.checked_div(b);
    Rem "rem" Pure (Word Word) -> Word = |a: i64, b: i64| a.checked_rem(b);
    UDiv "udiv" Pure (Word Word) -> Word = |a: u64, b: u64| a.checked_div(b);
    URem "urem" Pure (Word Word) -> Word = |a: u64, b: u64| a.checked_rem(b);
    /// Rounds down. The divisor is positive.
    FloorDiv "floor_div" Pure (Word Word) -> Word = |a: i64, b: i64| (b > 0).then(|| a.div_euclid(b));
    /// Never negative. The divisor is positive.
    FloorMod "floor_mod" Pure (Word Word) -> Word = |a: i64, b: i64| (b > 0).then(|| a.rem_euclid(b));
    Min "min" Pure (Word Word) -> Word = |a: i64, b: i64| a.min(b);
    Max "max" Pure (Word Word) -> Word = |a: i64, b: i64| a.max(b);
    And "and" Pure (Word Word) -> Word = |a: u64, b: u64| a & b;
    Or "or" Pure (Word Word) -> Word = |a: u64, b: u64| a | b;
    Xor "xor" Pure (Word Word) -> Word = |a: u64, b: u64| a ^ b;
    /// Shifts take their count modulo 64.
    Shl "shl" Pure (Word Word) -> Word = |a: u64, b: u64| a.wrapping_shl(b as u32);
    Shr "shr" Pure (Word Word) -> Word = |a: u64, b: u64| a.wrapping_shr(b as u32);
    Sar "sar" Pure (Word Word) -> Word = |a: i64, b: u64| a.wrapping_shr(b as u32);

    Eq "eq" Pure (Word Word) -> Word = |a: u64, b: u64| a == b;
    Ne "ne" Pure (Word Word) -> Word = |a: u64, b: u64| a != b;
    Lt "lt" Pure (Word Word) -> Word = |a: i64, b: i64| a < b;
    Le "le" Pure (Word Word) -> Word = |a: i64, b: i64| a <= b;
    ULt "ult" Pure (Word Word) -> Word = |a: u64, b: u64| a < b;
    ULe "ule" Pure (Word Word) -> Word = |a: u64, b: u64| a <= b;

    FAdd "fadd" Pure (Float Float) -> Float = |a: f64, b: f64| a + b;
    FSub "fsub" Pure (Float Float) -> Float = |a: f64, b: f64| a - b;
    FMul "fmul" Pure (Float Float) -> Float = |a: f64, b: f64| a * b;
    FDiv "fdiv" Pure (Float Float) -> Float = |a: f64, b: f64| a / b;
    FNeg "fneg" Pure (Float) -> Float = |a: f64| -a;
    FAbs "fabs" Pure (Float) -> Float = |a: f64| a.abs();
    FSqrt "fsqrt" Pure (Float) -> Float = |a: f64| a.sqrt();
    FEq "feq" Pure (Float Float) -> Word = |a: f64, b: f64| a == b;
    FNe "fne" Pure (Float Float) -> Word = |a: f64, b: f64| a != b;
    FLt "flt" Pure (Float Float) -> Word = |a: f64, b: f64| a < b;
    FLe "fle" Pure (Float Float) -> Word = |a: f64, b: f64| a <= b;
    IntToFloat "int_to_float" Pure (Word) -> Float = |a: i64| a as f64;
    /// Truncates and saturates; NaN gives 0.
    FloatToInt "float_to_int" Pure (Float) -> Word = |a: f64| a as i64;
    FloatToBits "float_to_bits" Pure (Float) -> Word = |a: u64| a;
    BitsToFloat "bits_to_float" Pure (Word) -> Float = |a: u64| a;

    /// Tags an integer, or allocates a box if it needs all 64 bits. Boxes have no identity.
    BoxInt "box_int" Pure (Word) -> Word;
    /// Tags a float, or allocates a box if its exponent does not allow that.
    BoxFloat "box_float" Pure (Float) -> Word;
    /// Takes a value of kind `INT`, tagged or boxed.
    UnboxInt "unbox_int" Pure (Word) -> Word;
    /// Takes a value of kind `FLOAT`, tagged or boxed.
    UnboxFloat "unbox_float" Pure (Word) -> Float;

    /// Leaves if its operand is zero.
    Guard "guard" Guard (Word) -> Void;
    /// Leaves unless its operand is zero.
    GuardNot "guard_not" Guard (Word) -> Void;
    /// Leaves unless [`crate::runtime::value::kind`] of its operand is the detail.
    GuardKind "guard_kind" Guard (Word) -> Void;
    /// Leaves on signed overflow, with the operands as they were.
    AddChecked "add_checked" Guard (Word Word) -> Word = |a: i64, b: i64| a.checked_add(b);
    SubChecked "sub_checked" Guard (Word Word) -> Word = |a: i64, b: i64| a.checked_sub(b);
    MulChecked "mul_checked" Guard (Word Word) -> Word = |a: i64, b: i64| a.checked_mul(b);
    /// Leaves if the stack pointer is below [`crate::Context::stack_limit`]. It touches no memory of
    /// the guest, and a loop keeps one in each round.
    Poll "poll" Guard () -> Void;
    /// Decrements [`crate::Context::countdown`] and leaves if that is then negative.
    Countdown "countdown" Guard () -> Void;

    /// `(object)`
    Load "load" Read (Word) -> _;
    /// `(array, index)`; guards before it check the index.
    LoadItem "load_item" Read (Word Word) -> _;
    /// `(object, value)`. A store of a `Ref` includes the write barrier.
    Store "store" Write (..) -> Void;
    /// `(array, index, value)`
    StoreItem "store_item" Write (..) -> Void;
    /// `(address)`, which need not be aligned, nor in an object. Others may change that memory at any time, so no two
    /// are shared.
    LoadRaw "load_raw" Read (Word) -> _;
    /// `(address, value)`. It may overwrite the items of any array of numbers.
    StoreRaw "store_raw" Write (..) -> Void;
    New "new" Allocate () -> Word;
    /// `(length)`, which guards before it keep below 2^32. It also stores the length.
    NewArray "new_array" Allocate (Word) -> Word;
    /// The address of its operands, laid out as words on the native stack, for the next call to read.
    Pack "pack" Allocate (..) -> Word;
    /// An address by which [`crate::Backend::inspect`] finds the values of the next guard, during the one call
    /// that lies between the two. Its operands escape, and are otherwise unused.
    Expose "expose" Allocate (..) -> Word;

    /// Gives word 0 of the result.
    Call "call" Call (..) -> Word;
    /// `(address, arguments..)`: calls any C function whose words and floats all go in registers, even a variadic one
    /// where the ABI passes those alike. The callee gives only its name and effects.
    CallC "call_c" Call (..) -> Word;
    /// The same, for a function that gives a float.
    CallCFloat "call_c_float" Call (..) -> Float;
    /// Runs a target to its `finish`, through the interpreter if need be. Gives word 0 of the result.
    CallTrace "call_trace" Call (..) -> Word;
    /// `(call)`: a further word of the result. Only constants and other results lie between the two.
    Result "result" Pure (Word) -> Word;

    /// Starts the loop, with the first values of its parameters.
    Label "label" Control (..) -> Void;
    /// Goes back to the label.
    Repeat "repeat" Control (..) -> Void;
    /// Ends a bridge by going to the label of its tree's root. Its operands are the values that the exits of that loop carry,
    /// and then those of the parameters.
    Rejoin "rejoin" Control (..) -> Void;
    /// Goes on at a target, with words for its inputs. Only the optimiser makes use of an exit here.
    Jump "jump" Control (..) -> Void;
    /// Returns words to whatever called the trace.
    Finish "finish" Control (..) -> Void;
}
