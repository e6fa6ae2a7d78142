//! The two GPU families, and the code that differs between them.

use lanecount_counting::Hardware;

use crate::syntax::{Kind, Module};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Nvptx,
    Amdgpu,
}

impl Family {
    pub fn of_triple(triple: &str) -> Result<Self> {
        if triple.starts_with("nvptx64") {
            Ok(Self::Nvptx)
        } else if triple.starts_with("amdgcn") || triple.starts_with("amdgpu") {
            Ok(Self::Amdgpu)
        } else {
            Err(Error::NotAGpu(triple.into()))
        }
    }

    pub(crate) fn of(module: &Module) -> Result<Self> {
        let statement = module.statements().find(|s| s.after("target") == Some("triple"));
        let triple = statement.and_then(|statement| statement.first(Kind::String));
        Self::of_triple(triple.ok_or(Error::NoTarget)?.trim_matches('"'))
    }

    /// `target` is such as `sm_90a`.
    pub(crate) fn hardware(self, target: &str) -> Hardware {
        let capability = target.trim_matches(|it: char| !it.is_ascii_digit()).parse::<u32>();
        match self {
            Self::Nvptx => Hardware::Nvidia { has_redux: matches!(capability, Ok(80..)) },
            Self::Amdgpu => Hardware::Amd,
        }
    }

    /// The operations on waves from which both lowerings are built.
    pub(crate) fn primitives(self) -> String {
        let own = match self {
            Self::Nvptx => include_str!("../templates/nvptx.ll"),
            Self::Amdgpu => include_str!("../templates/amdgpu.ll"),
        };
        [own, include_str!("../templates/wave.ll")].concat()
    }

    pub(crate) fn private_pointer(self) -> String {
        format!("ptr addrspace({})", self.private_space())
    }

    /// The address space of a lane's own variables.
    pub(crate) fn private_space(self) -> u32 {
        match self {
            Self::Nvptx => 0,
            Self::Amdgpu => 5,
        }
    }
}
