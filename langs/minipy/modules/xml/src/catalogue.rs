//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family::blocks;

use crate::etree::{self, builder, element, tree_parser, walk};
use crate::expat::{self, object};

catalogue! {
    families: blocks::XML;
    types_on_demand {
        EXPAT_PARSER => object::EXPAT_PARSER,
        ELEMENT => element::ELEMENT,
        ELEMENT_ITERATOR => walk::ELEMENT_ITERATOR,
        TREE_BUILDER => builder::TREE_BUILDER,
        TREE_PARSER => tree_parser::TREE_PARSER,
    }
    modules {
        etree::MODULE,
        expat::MODULE,
    }
}
