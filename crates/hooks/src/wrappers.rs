//! Writes the C functions that `ld --wrap` calls, which need none of the vendors' headers.

use crate::{Hook, Library, hooks};

/// `templates/libc.c` wraps these by hand, since some take any number of arguments. `_Exit` has a
/// file of its own, which brings the runtime into a link.
pub const LIBC_CALLS: [&str; 16] = [
    "_Exit",
    "_exit",
    "quick_exit",
    "execl",
    "execle",
    "execlp",
    "execv",
    "execve",
    "execvp",
    "execvpe",
    "fexecve",
    "sigaction",
    "signal",
    "__sysv_signal",
    "sysv_signal",
    "dlsym",
];

/// Each file's name and text. A wrapper is an archive member of its own, so that a program refers
/// only to the vendor's functions that it used already.
pub fn sources() -> Vec<(String, String)> {
    let hooks: Vec<Hook> = hooks().into_iter().filter(Hook::is_wrapped).collect();
    let linked = |hook: &Hook| {
        let wrapper = hook.fill(include_str!("../templates/linked.c"));
        (format!("{}.c", hook.name), wrapper)
    };
    // The CUDA runtime gets the driver's functions through a look-up that it looks up.
    let can_be_looked_up =
        |hook: &&Hook| !hook.name.starts_with('_') && hook.after != Some("looked_up");
    let each = |template: &str| -> String {
        hooks.iter().filter(can_be_looked_up).map(|hook| hook.fill(template)).collect()
    };
    let looked_up = include_str!("../templates/looked_up.c")
        .replace("STAND_INS", &each(include_str!("../templates/stand_in.c")))
        .replace("ROWS", &each("{\"${name}\", \"${base}\", &found_${name}, stand_in_${name}},\n"));
    let by_hand = [
        ("libc.c", include_str!("../templates/libc.c")),
        ("_Exit.c", include_str!("../templates/_Exit.c")),
        ("looked_up.c", &looked_up),
    ];
    let all =
        hooks.iter().map(linked).chain(by_hand.map(|(name, text)| (name.into(), text.into())));
    all.map(|(name, text)| (name, [include_str!("../templates/call.h"), &text].concat())).collect()
}

impl Hook {
    /// A type of C's own that is passed as the vendor's `c_type` is.
    pub fn plain_type(c_type: &str) -> &str {
        let is_number =
            ["cudaError_t", "CUresult", "nvrtcResult", "hipError_t", "hsa_status_t", "CUdevice"]
                .contains(&c_type)
                || c_type.ends_with("Mode");
        match c_type {
            _ if is_number => "int",
            "void" | "dim3" | "int" | "long" | "size_t" => c_type,
            "cuuint64_t" => "unsigned long",
            _ if c_type.starts_with("unsigned") => c_type,
            _ => "void *",
        }
    }

    fn fill(&self, template: &str) -> String {
        let each = |text: &dyn Fn(usize, &crate::Parameter) -> Option<String>| {
            let parameters = self.parameters.iter().enumerate();
            parameters.filter_map(|(index, it)| text(index, it)).collect::<Vec<_>>().join(", ")
        };
        let result = if self.result == "void" { "int" } else { Self::plain_type(self.result) };
        let to_word =
            |it: &crate::Parameter| if it.c_type == "dim3" { "size_of" } else { "(uintptr_t)" };
        let holes = [
            ("name", self.name.as_str()),
            ("base", self.base_name()),
            ("result", result),
            ("parameters", &each(&|at, it| Some(format!("{} p{at}", Self::plain_type(it.c_type))))),
            ("arguments", &each(&|at, _| Some(format!("p{at}")))),
            ("fields", &each(&|at, it| Some(format!(".{} = {}(p{at})", it.field?, to_word(it))))),
            ("is_hip", if self.library() == Library::Hip { "1" } else { "0" }),
            ("is_optional", if self.library() == Library::Llvm { "1" } else { "0" }),
            ("before", self.before.unwrap_or("nothing")),
            ("after", self.after.unwrap_or("nothing")),
        ];
        crate::template::fill(template, &holes)
    }
}
