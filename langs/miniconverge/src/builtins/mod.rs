//! The built-in functions. Each is a Rust function with typed parameters, and a row in a table.
//!
//! Small, hot ones are traced, so that a trace inlines them. Those that loop over guest code are mostly
//! in `lib/`, in Converge, where their loops get traces of their own.

/// Makes a table. The numbers in a row are the positions of its arguments, and `..` passes them all.
macro_rules! builtins {
    ($($name:literal => $function:ident $([$fixed:expr])? ($($arguments:tt)*),)*) => {
        &[$(builtins!(@row $name $function [$($fixed)?] ($($arguments)*))),*]
    };
    (@row $name:literal $function:ident [] (..)) => {{
        #[traced]
        fn entry(args: Args) -> Attempt<Outcome> {
            $function(args).outcome()
        }
        ($name, 0, traced_fn!(|args| entry(args)))
    }};
    (@row $name:literal $function:ident [$($fixed:expr)?] ($($index:literal),*)) => {{
        const COUNT: usize = <[u8]>::len(&[$($index),*]);
        #[traced]
        fn entry(args: Args) -> Attempt<Outcome> {
            if args.len() > COUNT {
                return Err(surplus_arguments(args.len(), COUNT));
            }
            $function($($fixed,)? $(argument(args, $index)?),*).outcome()
        }
        ($name, COUNT, traced_fn!(|args| entry(args)))
    }};
}

mod classes;
mod files;
mod lists;
mod numbers;
mod strings;
mod system;
mod tables;

use tracewright::*;

pub use self::classes::field;
pub use self::files::close_handle;
pub use self::lists::{list_get, list_set, out_of_bounds};
pub use self::strings::{character, concatenate, text};
pub use self::tables::collection;
use crate::calls::Outcome;
use crate::choice::Choice;
use crate::errors::*;
use crate::modules::Module;
use crate::objects::*;
use crate::vm::vm;

/// Names, numbers of parameters, and bodies.
type Rows = &'static [(&'static str, usize, Body)];

/// Makes the module `Native`, which holds the built-in classes and the functions behind the library.
pub fn install() -> Gc<Module> {
    let (vm, native) = (vm(), Module::library("Native"));
    let container = ("container", Value::object(Module::library("Builtins")));
    let function = |&(title, count, body): &(&str, usize, Body), is_bound| {
        let slots = [("name", string(title)), ("num_params", Value::int(count as i64)), container];
        Value::object(new!(Builtin { own: Instance::with(vm.func.fields, &slots), is_bound, body }))
    };
    let define = |title: &str, class: Gc<Class>, tables: &[Rows]| {
        class.own.attributes.set(name("name"), string(title));
        class.own.attributes.set(name(container.0), container.1);
        for row in tables.iter().copied().flatten() {
            class.fields.set(name(row.0), function(row, true));
        }
        native.declare(title).set(Value::object(class));
    };
    let plain = || {
        Class::new(Instance::new(vm.class.fields), Fields::new(), Kind::Plain, &[Value::object(vm.object)])
    };
    define("Object", vm.object, &[classes::OBJECT]);
    define("Class", vm.class, &[classes::CLASS]);
    define("Func", vm.func, &[]);
    define("Partial_Application", vm.partial, &[classes::PARTIAL]);
    define("Module", vm.module, &[classes::MODULE]);
    define("Number", plain(), &[]);
    define("Int", vm.int, &[numbers::COMPARISONS, numbers::ARITHMETIC, numbers::INT]);
    define("Float", vm.float, &[numbers::COMPARISONS, numbers::ARITHMETIC]);
    define("String", vm.string, &[numbers::COMPARISONS, strings::STRING]);
    define("List", vm.list, &[lists::LIST]);
    define("Set", vm.set, &[tables::SET]);
    define("Dict", vm.dict, &[tables::DICT]);
    define("Exception", vm.exception, &[]);
    define("File", plain(), &[files::FILE]);
    define("Pattern", plain(), &[system::PATTERN]);
    for row in
        [lists::FUNCTIONS, strings::FUNCTIONS, files::FUNCTIONS, system::FUNCTIONS].into_iter().flatten()
    {
        native.declare(row.0).set(function(row, false));
    }
    native
}

/// A type that a built-in can take. `value` is `EMPTY` if the argument at `index` was left out.
#[traced]
trait Parameter: Traced {
    fn convert(value: Value, index: usize) -> Attempt<Self>;
}

/// An object type, with its name in Converge.
trait Named: Object {
    const TITLE: &'static str;
}

macro_rules! named {
    ($($type:ty: $name:literal),*) => { $(impl Named for $type { const TITLE: &'static str = $name; })* };
}
named!(Str: "String", List: "List", Dict: "Dict", Set: "Set", Class: "Class", Module: "Module");
named!(Instance: "Object", Partial: "Partial_Application");

#[traced]
#[inline]
fn argument<T: Parameter>(args: Args, index: usize) -> Attempt<T> {
    T::convert(if index < args.len() { args.get(index) } else { Value::EMPTY }, index)
}

#[opaque(writes())]
fn mismatch(wanted: &'static str, value: Value, index: usize) -> Stop {
    if value.is_empty() { missing_argument(index + 1) } else { type_error(wanted, value) }
}

#[traced]
impl Parameter for Value {
    fn convert(value: Value, index: usize) -> Attempt<Value> {
        if value == Value::EMPTY { Err(missing_argument(index + 1)) } else { Ok(value) }
    }
}

#[traced]
impl Parameter for i64 {
    fn convert(value: Value, index: usize) -> Attempt<i64> {
        if let Some(int) = value.as_int() { Ok(int) } else { Err(mismatch("Int", value, index)) }
    }
}

#[traced]
impl<T: Named> Parameter for Gc<T> {
    fn convert(value: Value, index: usize) -> Attempt<Gc<T>> {
        if let Some(object) = value.downcast::<T>() {
            Ok(object)
        } else {
            Err(mismatch(T::TITLE, value, index))
        }
    }
}

/// An argument that may be left out, or be `null`.
#[traced]
impl<T: Parameter> Parameter for Option<T> {
    fn convert(value: Value, index: usize) -> Attempt<Option<T>> {
        if value == Value::EMPTY || value == NULL { Ok(None) } else { Ok(Some(T::convert(value, index)?)) }
    }
}

/// A type that a built-in can give.
#[traced]
trait Answer: Traced {
    fn outcome(self) -> Attempt<Outcome>;
}

macro_rules! answer {
    ($(impl $(<$generic:ident: $bound:ident>)? for $type:ty, |$value:pat_param| $outcome:expr;)*) => {$(
        #[traced]
        impl $(<$generic: $bound>)? Answer for $type {
            #[inline]
            fn outcome(self) -> Attempt<Outcome> {
                let $value = self;
                $outcome
            }
        }
    )*};
}
answer! {
    impl for Value, |value| Ok(Outcome::Value(value));
    impl for Choice, |choice| Ok(Outcome::Choice(choice));
    impl for Outcome, |outcome| Ok(outcome);
    impl for (), |()| NULL.outcome();
    impl for i64, |int| Value::int(int).outcome();
    impl for bool, |holds| if holds { NULL.outcome() } else { Err(Stop::Fail) };
    impl<T: Object> for Gc<T>, |object| Value::object(object).outcome();
    impl<T: Answer> for Option<T>, |found| found.ok_or(Stop::Fail)?.outcome();
    impl<T: Answer> for Attempt<T>, |result| result?.outcome();
}
