//! Times the marking of texts of two sizes. The time for a megabyte should be the same for both.

use std::time::Instant;

use lanecount_profile::device::{Detail, Mode, SourceMap};
use lanecount_source::{Instance, Marked, Options, ProjectFile};

/// As in the `lanecount` binary.
#[cfg(unix)]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FUNCTION: &str = "__device__ int f(int a) {\n  for (int i = 0; i < a; ++i)\n    \
                        if (i & 1 && a > 3) a += g(i);\n  return a ? a : 1;\n}\n";
const START: &str = "__device__ int f(int a) {\n";

/// A name, the text at the start, what is repeated before and after the middle, and the end.
const SHAPES: [[&str; 5]; 18] = [
    ["functions", "", FUNCTION, "", ""],
    ["statements", START, "if (a) a = g(a);\n", "", "}"],
    ["one line", START, "if (a) a = g(a); ", "", "}"],
    ["else if", START, "if (a) a = 1; else\n", "", "; }"],
    ["cases", "__device__ int f(int a) { switch (a) {\n", "case 1: a++; break;\n", "", "} }"],
    ["labels", START, "again: if (a) goto again;\n", "", "}"],
    ["operands", START, "a < 1 &&\n", "", "a; }"],
    ["choices", START, "a ? 1 :\n", "", "a; }"],
    ["lambdas", START, "g([&] { a++; });\n", "", "}"],
    ["macros", START, "USE(a);\n", "", "}"],
    ["nested blocks", START, "{\n", "}\n", "}"],
    ["nested calls", START, "g(\n", ")\n", "; }"],
    ["nested lambdas", START, "[&] {\n", "};\n", "}"],
    ["nested classes", "", "struct A {\n", "};\n", ""],
    ["nested templates", START, "A<\n", ">\n", "a; }"],
    ["unclosed brackets", START, "( [ < {\n", "", ""],
    ["conditionals", START, "#if A\na++;\n", "#endif\n", "}"],
    ["files", "", "# 1 \"NAME.h\"\n__device__ void f() {}\n", "", ""],
];

fn main() {
    let wanted = std::env::args().nth(1).filter(|it| it != "--bench");
    for [name, start, before, after, end] in SHAPES {
        if wanted.as_ref().is_some_and(|it| it != name) {
            continue;
        }
        let [small, large] = [200_000, 2_000_000].map(|bytes| {
            let times = bytes / (before.len() + after.len());
            let numbered = |number: usize| before.replace("NAME", &number.to_string());
            let before: String = (0..times).map(numbered).collect();
            let text = [start, &before, &after.repeat(times), end].concat();
            seconds(&text) / text.len() as f64 * 1e6
        });
        println!("{name:18} {small:.3} s a megabyte at 0.2 MB, {large:.3} at 2 MB");
    }
}

fn seconds(written: &str) -> f64 {
    let text = format!("# 1 \"a.cu\"\n{}", written.replace("USE(a)", "if (a) { g(a); }"));
    let mut project = |path: &str, _| {
        Some(ProjectFile { path: path.into(), text: (path == "a.cu").then(|| written.into()) })
    };
    let start = Instant::now();
    let marked =
        Marked::of_preprocessed(text.as_bytes(), Options::device(true, false), &mut project);
    std::hint::black_box(marked.apply(0, text.as_bytes()));
    let functions = marked.functions.iter().enumerate().filter(|(_, it)| it.has_marks());
    let instances: Vec<Instance> =
        functions.map(|(function, _)| Instance { function, ..Instance::default() }).collect();
    marked.describe(&instances, Detail::Waves, &mut SourceMap::empty("sm_90", 32, Mode::Coverage));
    start.elapsed().as_secs_f64()
}
