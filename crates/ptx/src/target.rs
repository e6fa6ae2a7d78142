//! What the directives at the top of a module allow.

use crate::syntax::Module;
use crate::{Error, Result};

pub const WAVE_SIZE: u32 = 32;

pub struct Target {
    /// Such as `sm_90a`.
    pub name: String,
    /// From Volta on, with `match` and a memory model.
    pub has_independent_threads: bool,
    pub has_redux: bool,
    pub has_local_limits: bool,
}

impl Target {
    pub fn of(module: &Module) -> Result<Self> {
        let argument = |name: &'static str| {
            let directive = module.directives().find(|directive| directive.first_word() == name);
            directive.and_then(|directive| directive.tokens().nth(1)).ok_or(Error::Missing(name))
        };
        let name = argument(".target")?;
        let capability = name.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0);
        let version: f32 = argument(".version")?.parse().unwrap_or(0.0);
        if capability < 50 || version < 6.2 {
            return Err(Error::Unsupported("at least sm_50 and PTX 6.2"));
        }
        if argument(".address_size")? != "64" {
            return Err(Error::Unsupported("64-bit addresses"));
        }
        Ok(Self {
            name: name.into(),
            has_independent_threads: capability >= 70,
            has_redux: capability >= 80,
            has_local_limits: version >= 8.8,
        })
    }
}
