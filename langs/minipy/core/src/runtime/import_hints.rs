//! Why a module may lack a name: it is still loading, or it is one of the program's that hides a library's.

use std::path::{Path, PathBuf};

use tracewright::{Gc, Str, Value, intern, opaque};

use crate::objects::layout::{Module, plain};
use crate::runtime::embedded;
use crate::runtime::finder::is_loading;
use crate::runtime::settings::to_os_string;
use crate::runtime::state::vm;
use crate::runtime::values::{new_str, text_of};

/// Advice to rename the module's file, if it lies beside the program and that may be the trouble.
pub(super) fn advice_to_rename(module: &str, file: Gc<Str>) -> Option<String> {
    let folder = vm().setup.lend().settings.program_folder.clone()?;
    let path = PathBuf::from(to_os_string(file));
    let place = path.ancestors().nth(if path.ends_with("__init__.py") { 2 } else { 1 })?;
    if place != std::path::absolute(Path::new(".").join(folder)).ok()? {
        return None;
    }
    let standard = Path::new(embedded::FOLDER).join(module);
    let reason = if embedded::is_dir(&standard) || embedded::is_file(&standard.with_added_extension("py")) {
        format!(
            "since it has the same name as the standard library module named '{module}' and prevents importing that \
             standard library module"
        )
    } else if is_loading(module) {
        "if it has the same name as a library you intended to import".to_owned()
    } else {
        return None;
    };
    Some(format!("(consider renaming '{}' {reason})", text_of(file)))
}

pub(super) const CIRCULAR: &str = "(most likely due to a circular import)";

/// The message of the `AttributeError`, or empty if there is no more to say than that the name is missing.
#[opaque(writes())]
pub(crate) fn explain_missing(module: Gc<Module>, owner: Gc<Str>, name: Gc<Str>) -> Value {
    let file = plain(module.namespace.get(intern("__file__"))).downcast::<Str>();
    let (owner, name) = (text_of(owner), text_of(name));
    let message = if let Some(advice) = file.and_then(|file| advice_to_rename(&owner, file)) {
        format!("module '{owner}' has no attribute '{name}' {advice}")
    } else if is_loading(&owner) {
        let origin = file.map(|file| format!(" from '{}'", text_of(file))).unwrap_or_default();
        format!("partially initialized module '{owner}'{origin} has no attribute '{name}' {CIRCULAR}")
    } else if is_loading(&format!("{owner}.{name}")) {
        format!("cannot access submodule '{name}' of module '{owner}' {CIRCULAR}")
    } else {
        return Value::EMPTY;
    };
    new_str(&message)
}
