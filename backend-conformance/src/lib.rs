//! One suite for all back ends. A case builds traces, runs them, and gives what it saw; the back end must see
//! what the reference evaluator sees. A case also asserts the values that it can state itself, which tests the
//! evaluator.

pub mod control;
pub mod foreign;
pub mod fuzz;
pub mod memory;
pub mod operations;
mod processor;
pub mod sizes;
mod world;

pub use world::{Constructor, World};

/// Declares each case as a test of the back end that a [`Constructor`] makes.
#[macro_export]
macro_rules! suite {
    ($constructor:expr) => {
        $crate::suite! { @cases $constructor;
            operations: arithmetic fused_tests tests_of_memory kind_guards boxing;
            memory: fields_and_items allocation barrier_and_cards barrier_after_a_collection
                slow_paths_keep_values_visible;
            control: exits bridges bridges_grow_the_frame permuted_loops jumps calls packs recursion
                stopped_calls exposed_guards poll_and_countdown compiling_under_running_code;
            foreign: calls_of_c variadic_calls raw_memory stack_words;
            sizes: freed_code_is_reused code_is_never_writable huge_trace far_bridge large_spills
                oversized_frame;
            fuzz: random_trees;
        }
    };
    (@cases $constructor:expr; $($module:ident: $($case:ident)*;)*) => {
        $($(
            #[test]
            fn $case() {
                $crate::$module::$case($constructor);
            }
        )*)*
    };
}
