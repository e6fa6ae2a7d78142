//! The ways to build a program, and what `run.py` compares between them.

use serde::Serialize;

use super::compile::Toolchain;

#[derive(Clone, Copy, Serialize)]
pub struct Variant {
    pub name: &'static str,
    /// The options of `lanecount cc`. `None` builds without it.
    pub options: Option<&'static str>,
    /// Variants of one family must give equal lane counts.
    family: Option<&'static str>,
    /// The variant whose non-zero lines are exactly the ones that this one must mark.
    marks_lines_of: Option<&'static str>,
    /// Whether the line counts of a `--small` run are saved with the results.
    records_lines: bool,
}

const PLAIN: Variant = Variant {
    name: "plain",
    options: None,
    family: None,
    marks_lines_of: None,
    records_lines: false,
};

const fn counted(name: &'static str, options: &'static str) -> Variant {
    Variant { name, options: Some(options), ..PLAIN }
}

const fn exact(family: &'static str, name: &'static str, options: &'static str) -> Variant {
    Variant { family: Some(family), ..counted(name, options) }
}

const VARIANTS: &[Variant] = &[
    PLAIN,
    exact("profile", "llvm", "--mode profile --lowering plain"),
    counted("llvm-sampled", "--mode profile --lowering plain --sample 3"),
    Variant { marks_lines_of: Some("lanes"), ..counted("hits", "--mode profile --detail hits") },
    exact("profile", "lanes", "--mode profile --detail lanes"),
    exact("profile", "waves", "--mode profile --detail waves"),
    exact("coverage", "coverage-llvm", "--mode coverage --lowering plain"),
    Variant {
        records_lines: true,
        ..exact("coverage", "coverage", "--mode coverage --detail lanes")
    },
    exact("coverage", "default", "--mode coverage"),
    counted("mcdc", "--mode coverage --mcdc"),
    exact("coverage", "survive-crash", "--mode coverage --detail lanes --survive-crash"),
];

pub fn all(toolchain: Toolchain) -> Vec<Variant> {
    match toolchain {
        Toolchain::Clang => VARIANTS.to_vec(),
        // nvcc's plain lowering is not LLVM's.
        Toolchain::Nvcc => VARIANTS
            .iter()
            .filter(|variant| !variant.has("--sample"))
            .map(|&variant| Variant {
                name: match variant.name {
                    "llvm" => "naive",
                    "coverage-llvm" => "coverage-naive",
                    name => name,
                },
                ..variant
            })
            .collect(),
    }
}

impl Variant {
    fn has(&self, option: &str) -> bool {
        self.options.is_some_and(|options| options.contains(option))
    }
}
