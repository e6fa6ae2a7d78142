//! Writes the Rust functions that stand in for HIP's on Windows, for `entry/stand_ins.rs` of the runtime.

use crate::{Hook, Library, Parameter, hooks};

pub fn stand_ins() -> String {
    let is_wanted = |hook: &Hook| hook.is_wrapped() && hook.library() == Library::Hip;
    let hooks: Vec<Hook> = hooks().into_iter().filter(is_wanted).collect();
    let row = |hook: &Hook| {
        let (name, base) = (&hook.name, hook.base_name());
        format!(
            "Row {{ name: c\"{name}\", base_name: c\"{base}\", found: &{name}::FOUND, \
             stand_in: {name}::stand_in as *const () as usize }},\n"
        )
    };
    let functions: String = hooks.iter().map(function).collect();
    let rows: String = hooks.iter().map(row).collect();
    format!("{functions}\nfn rows() -> [Row; {}] {{\n[{rows}]\n}}\n", hooks.len())
}

fn rust_type(c_type: &str) -> &'static str {
    match Hook::plain_type(c_type) {
        "dim3" => "Dim3",
        "void" | "int" | "unsigned" => "u32",
        _ => "usize",
    }
}

fn function(hook: &Hook) -> String {
    let each = |text: &dyn Fn(usize, &Parameter) -> Option<String>| -> String {
        hook.parameters.iter().enumerate().filter_map(|(at, it)| text(at, it)).collect()
    };
    let to_word = |it: &Parameter| if it.c_type == "dim3" { ".size()" } else { " as _" };
    let holes = [
        ("name", hook.name.as_str()),
        ("result", rust_type(hook.result)),
        ("parameters", &each(&|at, it| Some(format!("p{at}: {}, ", rust_type(it.c_type))))),
        ("arguments", &each(&|at, _| Some(format!("p{at}, ")))),
        ("fields", &each(&|at, it| Some(format!("{}: p{at}{}, ", it.field?, to_word(it))))),
        ("before", hook.before.unwrap_or("nothing")),
        ("after", hook.after.unwrap_or("nothing")),
    ];
    crate::template::fill(include_str!("../templates/stand_in.rs.in"), &holes)
}
