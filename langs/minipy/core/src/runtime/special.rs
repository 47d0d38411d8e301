//! The names that the VM itself looks up, interned once.

use tracewright::object::{Class, KnownNames};
use tracewright::{Gc, Str, Traced, Value, elidable, traced, traced_fn};

use crate::runtime::state::vm;

macro_rules! specials {
    ($($variant:ident = $text:literal,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Traced)]
        pub enum Special { $($variant,)* }

        pub(crate) const SPECIAL_NAMES: &[&str] = &[$($text,)*];
    };
}

specials! {
    New = "__new__", Init = "__init__", Call = "__call__",
    GetAttribute = "__getattribute__", GetAttr = "__getattr__", SetAttr = "__setattr__", DelAttr = "__delattr__",
    Get = "__get__", Set = "__set__", Delete = "__delete__",
    InitSubclass = "__init_subclass__", SetName = "__set_name__",
    InstanceCheck = "__instancecheck__", SubclassCheck = "__subclasscheck__", AbcRegistry = "_abc_impl",
    Class = "__class__", Dict = "__dict__", Doc = "__doc__", Module = "__module__", Name = "__name__",
    Len = "__len__", Iter = "__iter__", Next = "__next__",
    Reversed = "__reversed__", Contains = "__contains__", Missing = "__missing__",
    GetItem = "__getitem__", SetItem = "__setitem__", DelItem = "__delitem__", ClassGetItem = "__class_getitem__",
    Hash = "__hash__", Bool = "__bool__", Repr = "__repr__", Str = "__str__", Format = "__format__",
    Bytes = "__bytes__", Enter = "__enter__", Exit = "__exit__",
    Await = "__await__", AIter = "__aiter__", ANext = "__anext__", AEnter = "__aenter__", AExit = "__aexit__",
    Del = "__del__", MatchArgs = "__match_args__",
    Index = "__index__", Int = "__int__", Float = "__float__", Abs = "__abs__", Round = "__round__",
    Trunc = "__trunc__", Floor = "__floor__", Ceil = "__ceil__",
    Neg = "__neg__", Pos = "__pos__", Invert = "__invert__",
    Lt = "__lt__", Le = "__le__", Eq = "__eq__", Ne = "__ne__", Gt = "__gt__", Ge = "__ge__",
    Add = "__add__", RAdd = "__radd__", IAdd = "__iadd__",
    Sub = "__sub__", RSub = "__rsub__", ISub = "__isub__",
    Mul = "__mul__", RMul = "__rmul__", IMul = "__imul__",
    MatMul = "__matmul__", RMatMul = "__rmatmul__", IMatMul = "__imatmul__",
    TrueDiv = "__truediv__", RTrueDiv = "__rtruediv__", ITrueDiv = "__itruediv__",
    FloorDiv = "__floordiv__", RFloorDiv = "__rfloordiv__", IFloorDiv = "__ifloordiv__",
    Mod = "__mod__", RMod = "__rmod__", IMod = "__imod__",
    Pow = "__pow__", RPow = "__rpow__", IPow = "__ipow__",
    Shl = "__lshift__", RShl = "__rlshift__", IShl = "__ilshift__",
    Shr = "__rshift__", RShr = "__rrshift__", IShr = "__irshift__",
    And = "__and__", RAnd = "__rand__", IAnd = "__iand__",
    Or = "__or__", ROr = "__ror__", IOr = "__ior__",
    Xor = "__xor__", RXor = "__rxor__", IXor = "__ixor__",
    DivMod = "__divmod__", RDivMod = "__rdivmod__",
}

const NAMES: KnownNames = traced_fn!(|number| name_with(number));

/// What the class or an ancestor defines under a special name, or empty.
#[traced]
#[inline(always)]
pub fn special_of(class: Gc<Class>, special: Special) -> Value {
    class.lookup_known(special as usize, NAMES)
}

#[traced]
#[inline(always)]
pub fn special_name(special: Special) -> Gc<Str> {
    name_with(special as usize)
}

#[elidable]
#[inline(always)]
fn name_with(number: usize) -> Gc<Str> {
    vm().special_names.get(number)
}
