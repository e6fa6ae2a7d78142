//! `cc --use` and `tune`. Programs run as HIP on the emulator; for CUDA the compiler's output is read.

mod cycle;
mod in_ptx;
mod safety;
mod tune;
mod tuning;

use std::path::{Path, PathBuf};
use std::process::Command;

use lanecount_profile::device::Shape;
use lanecount_testkit::{llvm_tool, succeed};
use tempfile::TempDir;

const HIP: &str = "-x hip --offload-arch=gfx90a -mcode-object-version=5 -nogpuinc -nogpulib -O3";
const CUDA: &str = "-x cuda --cuda-gpu-arch=sm_90 --cuda-feature=+ptx80 -nogpuinc -nogpulib -O3 \
    -Wno-unknown-cuda-version";
const DEVICE_IR: &str = "--cuda-device-only -S -emit-llvm kernels.cu -o -";
const HOST_IR: &str = "--cuda-host-only -S -emit-llvm kernels.cu -o -";
const PROGRAM: &str = "kernels.cu -o app -lamdhip64";

/// A copy of this folder's data, in which shell commands find `lanecount` and LLVM's tools.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pgo");
        for file in
            ["gpu.h", "kernels.cu", "run.sh", "in_ptx.cu", "divide_main.cu", "tuning-1.json"]
        {
            std::fs::copy(own.join(file), project.path(file)).unwrap();
        }
        project
    }

    /// With its counts in the folder `counts`.
    fn counted(options: &str) -> Self {
        let project = Self::new();
        project.quietly(&format!("lanecount cc {options} clang++ {HIP} {PROGRAM}"));
        project.run("lanecount run --emulate -o counts -- ./app");
        project
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn shell(&self, text: &str) -> Command {
        let tools = [env!("CARGO_BIN_EXE_lanecount").into(), llvm_tool("clang++")];
        let [ours, llvm] = tools.map(|tool| tool.parent().unwrap().display().to_string());
        let mut command = Command::new("sh");
        command.args(["-ec", text]).current_dir(self.0.path());
        command.env("PATH", format!("{ours}:{llvm}:{}", std::env::var("PATH").unwrap()));
        command
    }

    /// Standard output and standard error.
    #[track_caller]
    fn run(&self, text: &str) -> (String, String) {
        let output = succeed(&mut self.shell(text));
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    #[track_caller]
    fn quietly(&self, text: &str) -> String {
        let (output, messages) = self.run(text);
        assert_eq!(messages, "", "{text}");
        output
    }

    #[track_caller]
    fn assert_refused(&self, text: &str, cause: &str) {
        let output = self.shell(text).output().unwrap();
        let messages = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && messages.contains(cause), "{text}: {messages}");
    }
}

/// A PTX function's hash as tuning files spell it, and the number of its blocks.
fn graph(ptx: &str, name: &str) -> (String, usize) {
    let manifest = lanecount_ptx::instrument(ptx, &Default::default()).unwrap().manifest;
    let map = manifest.map.unpack().unwrap();
    let function = map.functions.iter().find(|function| function.name == name).unwrap();
    let Shape::Blocks { blocks, .. } = &function.shape else { panic!("it has no graph") };
    (format!("{:x}", function.hash), blocks.len())
}

/// From `define` to the last instruction.
fn function<'a>(ir: &'a str, name: &str) -> &'a str {
    let is_it = |text: &&str| text.lines().next().unwrap().contains(&format!("@{name}("));
    ir.split("\ndefine ").skip(1).find(is_it).unwrap().split("\n}").next().unwrap()
}

/// The numbers in each of a function's `!prof` nodes of this kind.
fn profile_nodes(ir: &str, name: &str, kind: &str) -> Vec<Vec<u64>> {
    let node = |rest: &str| {
        let number: String = rest.chars().take_while(char::is_ascii_digit).collect();
        let start = format!("!{number} = !{{!\"{kind}\"");
        let fields = ir.lines().find_map(|line| line.strip_prefix(&start))?;
        Some(fields.split([' ', ',', '}']).filter_map(|word| word.parse().ok()).collect())
    };
    function(ir, name).split("!prof !").skip(1).filter_map(node).collect()
}

fn entry_count(ir: &str, name: &str) -> Option<u64> {
    profile_nodes(ir, name, "function_entry_count").first().map(|numbers| numbers[0])
}

/// Of the function's first branch, the smaller first.
fn first_weights(ir: &str, name: &str) -> Vec<u64> {
    let mut weights = profile_nodes(ir, name, "branch_weights").remove(0);
    weights.sort_unstable();
    weights
}
