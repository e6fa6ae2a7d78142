//! Reads `list.txt`.

#[derive(Clone, Debug)]
pub struct Hook {
    pub name: String,
    /// Of the function that the header declares, where this is a variant of it.
    pub declared_name: &'static str,
    pub result: &'static str,
    pub parameters: Vec<Parameter>,
    pub before: Option<&'static str>,
    pub after: Option<&'static str>,
    pub preload: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub c_type: &'static str,
    /// The field of [`crate::Call`] that it fills.
    pub field: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    CudaRuntime,
    CudaDriver,
    Nvrtc,
    Hip,
    Comgr,
    Hsa,
    OpenMp,
    Llvm,
}

const FIELDS: [&str; 10] =
    ["kernel", "stream", "image", "shadow", "name", "device", "handle", "out", "grid", "block"];

pub fn hooks() -> Vec<Hook> {
    let lines = include_str!("../list.txt").lines();
    let lines: Vec<&str> =
        lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let mut all = Vec::new();
    for [prototype, settings] in lines.as_chunks().0 {
        let setting = |key: &str| settings.split(", ").find_map(|it| it.trim().strip_prefix(key));
        let (head, parameters) = prototype.split_once('(').expect("it is a prototype");
        let (result, name) = split_name(head);
        let parameters = parameters.trim_end_matches(')').split_terminator(", ");
        let hook = Hook {
            name: name.into(),
            declared_name: name,
            result,
            parameters: parameters.map(Parameter::read).collect(),
            before: setting("before "),
            after: setting("after "),
            preload: setting("preload "),
        };
        let variant = setting("also ").map(|it| Hook { name: [name, it].concat(), ..hook.clone() });
        all.extend([hook].into_iter().chain(variant));
    }
    all
}

fn split_name(declaration: &str) -> (&str, &str) {
    let (kind, name) = declaration.split_at(declaration.rfind([' ', '*']).map_or(0, |at| at + 1));
    (kind.trim_end(), name)
}

impl Parameter {
    fn read(text: &'static str) -> Self {
        match split_name(text) {
            (c_type, name) if FIELDS.contains(&name) => Self { c_type, field: Some(name) },
            _ => Self { c_type: text, field: None },
        }
    }
}

impl Hook {
    pub fn library(&self) -> Library {
        match self.name.trim_start_matches('_') {
            name if name.starts_with("cuda") => Library::CudaRuntime,
            name if name.starts_with("cu") => Library::CudaDriver,
            name if name.starts_with("nvrtc") => Library::Nvrtc,
            name if name.starts_with("hip") => Library::Hip,
            name if name.starts_with("amd_comgr") => Library::Comgr,
            name if name.starts_with("hsa") => Library::Hsa,
            name if name.starts_with("tgt") => Library::OpenMp,
            _ => Library::Llvm,
        }
    }

    /// Whether the linker routes it through the runtime.
    pub fn is_wrapped(&self) -> bool {
        self.before.or(self.after).is_some()
    }

    /// The name by which the vendor's own look-up knows all its versions.
    pub fn base_name(&self) -> &'static str {
        self.declared_name.trim_end_matches("_v2")
    }
}
