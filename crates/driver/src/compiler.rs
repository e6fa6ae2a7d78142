//! Tells compilers by their names.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    /// Also `hipcc`, which hands all its arguments to a clang.
    Clang,
    Nvcc,
    /// It builds no device code, but may link some.
    Gcc,
}

impl Compiler {
    pub fn recognise(program: &Path) -> Option<Self> {
        // `c++` is a link to either, and a cache's `clang` a link to the cache.
        let target = || which::which(program).ok()?.canonicalize().ok();
        Self::by_name(program).or_else(|| Self::by_name(&target()?))
    }

    /// Takes names such as `x86_64-linux-gnu-g++-12`, but not `clang-tidy` or `gcc-ar`.
    fn by_name(program: &Path) -> Option<Self> {
        let mut name = program.file_name()?.to_str()?.to_owned();
        if cfg!(windows) {
            name.make_ascii_lowercase();
        }
        // AMD's SDK has had `hipcc.bat` and `hipcc.bin.exe`.
        let name =
            [".exe", ".bat", ".bin"].iter().fold(&*name, |name, it| name.trim_end_matches(it));
        let unversioned =
            name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
        match unversioned.rsplit('-').next()? {
            "clang" | "clang++" | "amdclang" | "amdclang++" | "hipcc" => Some(Self::Clang),
            "nvcc" => Some(Self::Nvcc),
            "gcc" | "g++" => Some(Self::Gcc),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compilers_are_told_from_their_tools() {
        let kind = |name: &str| Compiler::by_name(name.as_ref());
        assert_eq!(kind("/usr/bin/clang++-22"), Some(Compiler::Clang));
        assert_eq!(kind("clang++.exe"), Some(Compiler::Clang));
        assert_eq!(kind("x86_64-linux-gnu-g++-12"), Some(Compiler::Gcc));
        for tool in ["clang-tidy", "clang-scan-deps-22", "gcc-ar-12", "ar"] {
            assert_eq!(kind(tool), None);
        }
    }
}
