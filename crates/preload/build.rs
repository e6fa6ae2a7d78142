//! Writes the exports and the routes of the calls that `lanecount-hooks` lists for this library.

use std::fmt::Write;
use std::path::Path;

use lanecount_hooks::{Hook, Library, hooks};

fn main() {
    let (mut exports, mut routes) = (String::new(), String::new());
    let mut routed = Vec::new();
    for hook in hooks() {
        let Some(function) = hook.preload else { continue };
        let _ = writeln!(exports, "export!({});", hook.name);
        if !routed.contains(&hook.base_name()) {
            routed.push(hook.base_name());
            let function = if function == "plain" { plain(&hook) } else { function.into() };
            let _ = writeln!(routes, "({:?}, {function}),", hook.base_name());
        }
    }
    let out = std::env::var("OUT_DIR").expect("cargo sets it");
    for (name, text) in [("exports.rs", exports), ("routes.rs", format!("&[{routes}]"))] {
        std::fs::write(Path::new(&out).join(name), text).expect("OUT_DIR is writable");
    }
}

fn plain(hook: &Hook) -> String {
    let parameters = hook.parameters.iter().enumerate();
    let fields: String =
        parameters.filter_map(|(at, it)| Some(format!("{}: {at},", it.field?))).collect();
    let [before, after] = [hook.before, hook.after].map(|it| it.unwrap_or("nothing"));
    let is_hip = u8::from(hook.library() == Library::Hip);
    format!("plain!({before}, {after}, {is_hip}, {fields})")
}
