//! The CPU time of a counted build over the plain build's, at a usual size and at ten times that:
//! `cargo bench -p lanecount --bench build`.

use std::path::Path;
use std::process::Command;

use lanecount_testkit::{Compiler, cuda_clang, hip_clang, nvcc, succeed};

const HEAD: &str = "#ifdef __HIP__\n#include <hip/hip_runtime.h>\n#endif\n";

/// Kernels with a bounds check, a loop and two branches each.
fn kernels(count: usize) -> String {
    let kernel = |number: usize| {
        format!(
            "__global__ void kernel{number}(const float *in, float *out, int n) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int j = 0; j < n; j += {number} + 1) {{
    if (in[j] > {number}) sum += in[i + j];
    else out[j] = sum;
  }}
  out[i] = sum > 1 ? sum : in[i];
}}\n"
        )
    };
    (0..count).map(kernel).collect()
}

/// One loop that holds all the branches.
fn branches(count: usize) -> String {
    let branch = |number: usize| {
        format!("    if (in[j + {number}] > x) out[i + {number}] = x = x * 3 + {number};\n")
    };
    format!(
        "__global__ void kernel(const float *in, float *out, int n) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = in[i];
  for (int j = 0; j < n; j++) {{\n{}  }}
}}\n",
        (0..count).map(branch).collect::<String>()
    )
}

/// Of the command and all that it starts, as the shell's `times` tells it.
fn cpu_seconds(prefix: &[&str], compiler: &Compiler, source: &Path) -> f64 {
    let mut command = Command::new("bash");
    command.args(["-c", r#""$@" && times"#, "bash"]).args(prefix).arg(&compiler.program);
    command.args(&compiler.compile).args(["-O3", "-c"]).arg(source).arg("-o");
    let output = succeed(command.arg(source.with_extension("o")).env("LC_ALL", "C"));
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!said.contains("lanecount:"), "{said}");
    let times = String::from_utf8(output.stdout).unwrap();
    let seconds = |time: &str| {
        let (minutes, seconds) = time.trim_end_matches('s').split_once('m').unwrap();
        60.0 * minutes.parse::<f64>().unwrap() + seconds.parse::<f64>().unwrap()
    };
    times.lines().last().unwrap().split(' ').map(seconds).sum()
}

fn main() {
    let compilers =
        [cuda_clang(), nvcc(), hip_clang("gfx942").expect("`cargo xtask test` installs it")];
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("source.cu");
    println!("| Source | clang, sm_90 | nvcc, sm_90 | clang, gfx942 |\n|---|--:|--:|--:|");
    for (name, text) in [
        ("50 kernels", kernels(50)),
        ("500 kernels", kernels(500)),
        ("30 branches in a loop", branches(30)),
        ("300 branches in a loop", branches(300)),
    ] {
        std::fs::write(&source, [HEAD, &text].concat()).unwrap();
        let cells = compilers.each_ref().map(|compiler| {
            let plain = cpu_seconds(&[], compiler, &source);
            let counted = cpu_seconds(&[env!("CARGO_BIN_EXE_lanecount"), "cc"], compiler, &source);
            format!("{:.1} ({plain:.1} s)", counted / plain)
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
}
