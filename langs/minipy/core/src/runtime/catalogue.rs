//! How the crates above this one tell the VM of their types, functions and modules.

use crate::runtime::declare::{Member, ModuleDef, TypeDef};
use crate::runtime::state::vm;

/// All that one crate adds to the VM. [`catalogue!`](crate::catalogue) makes it.
pub struct Catalogue {
    /// Each with its family. Their classes are made at start-up.
    pub types: &'static [(u8, TypeDef)],
    /// Their classes are made by [`class_on_demand`](super::bootstrap::class_on_demand).
    pub types_on_demand: &'static [(u8, TypeDef)],
    /// Members of the module `builtins`.
    pub builtins: &'static [&'static [Member]],
    /// Each is made when it is first imported.
    pub modules: &'static [ModuleDef],
}

/// Declares a crate's `CATALOGUE`, and a constant for the family of each type that the crate numbers itself.
///
/// The sections come in this order, and any may be left out.
///
/// | Section | Holds |
/// |---|---|
/// | `families: BLOCK;` | The crate's [block](crate::runtime::family::blocks), which `types` and `types_on_demand` need |
/// | `core_types { FAMILY => DEFINITION, }` | Types whose numbers are in [`family`](crate::runtime::family) |
/// | `core_types_on_demand { FAMILY => DEFINITION, }` | Those of them that most programs never use |
/// | `types { FAMILY => DEFINITION, }` | The crate's own types |
/// | `types_on_demand { FAMILY => DEFINITION, }` | Those of its own that most programs never use |
/// | `builtins { MEMBERS, }` | Members of the module `builtins` |
/// | `modules { DEFINITION, }` | Native modules |
#[macro_export]
macro_rules! catalogue {
    (families: $block:expr; $($sections:tt)*) => {
        $crate::catalogue!(@ [$block] $($sections)*);
    };
    (
        @ [$($block:expr)?]
        $(core_types { $($core:ident => $core_type:expr,)* })?
        $(core_types_on_demand { $($late_core:ident => $late_core_type:expr,)* })?
        $(types { $($own:ident => $own_type:expr,)* })?
        $(types_on_demand { $($late:ident => $late_type:expr,)* })?
        $(builtins { $($members:expr,)* })?
        $(modules { $($module:expr,)* })?
    ) => {
        $crate::catalogue!(@ number [$($block)?] $($($own,)*)? $($($late,)*)?);

        // The functions in a constant would be compiled in the crate that uses it. Those in a static are compiled here.
        pub static CATALOGUE: $crate::runtime::catalogue::Catalogue = $crate::runtime::catalogue::Catalogue {
            types: &[$($(($crate::runtime::family::$core, $core_type),)*)? $($(($own, $own_type),)*)?],
            types_on_demand: &[
                $($(($crate::runtime::family::$late_core, $late_core_type),)*)?
                $($(($late, $late_type),)*)?
            ],
            builtins: &[$($($members,)*)?],
            modules: &[$($($module,)*)?],
        };
    };
    (@ number []) => {};
    (@ number [$block:expr] $($name:ident,)*) => {
        $crate::families!($block; $($name,)*);
    };
    ($first:ident $($sections:tt)*) => {
        $crate::catalogue!(@ [] $first $($sections)*);
    };
}

/// One section of every catalogue of the VM.
pub(crate) fn listed<T: 'static>(
    section: fn(&Catalogue) -> &'static [T],
) -> impl Iterator<Item = &'static T> {
    let catalogues = vm().setup.lend().catalogues;
    catalogues.iter().flat_map(move |catalogue| section(catalogue))
}

pub fn definition_of(family: u8) -> Option<&'static TypeDef> {
    let mut types = listed(|catalogue| catalogue.types).chain(listed(|catalogue| catalogue.types_on_demand));
    types.find(|row| row.0 == family).map(|row| &row.1)
}
