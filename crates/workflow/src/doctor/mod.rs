//! Tries each way of building on this machine, and says what would mend those that fail.

mod probe;
mod python;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, io};

use probe::{Probe, Runner};

const GET_CLANG: &str = "apt install clang-22 clang-tools-22 lld-22 llvm-22 libclang-rt-22-dev";
const GET_NVCC: &str = "install the CUDA toolkit, then: export PATH=/usr/local/cuda/bin:$PATH";
const GET_HIPCC: &str = "install ROCm, then: export PATH=/opt/rocm/bin:$PATH";
const AMD_DRIVER: &str = "/dev/kfd";

pub struct Finding {
    subject: &'static str,
    state: State,
    detail: String,
    remedy: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Works,
    Missing,
    Broken,
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let state = match self.state {
            State::Works => "ok",
            State::Missing => "missing",
            State::Broken => "BROKEN",
        };
        write!(formatter, "{state:8} {:22} {}", self.subject, self.detail)?;
        if self.state != State::Works {
            write!(formatter, "\n{:31} to mend: {}", "", self.remedy)?;
        }
        Ok(())
    }
}

/// Tells each finding as it is made. Returns whether any compiler builds kernels with counters.
pub fn doctor(mut tell: impl FnMut(Finding)) -> io::Result<bool> {
    let compilers = crate::wrap::compilers_on_path();
    let (nvcc, clang) = (compilers.get(OsStr::new("nvcc")), newest_clang(&compilers));
    let toolkit = nvcc.and_then(|nvcc| Some(nvcc.canonicalize().ok()?.ancestors().nth(2)?.into()));
    let toolkit: Option<PathBuf> = toolkit;
    let emulator = lanecount_embedded::emulator_dir()?;

    let mut check = |subject, remedy, result: Result<Result<String, String>, &str>| {
        let (state, detail) = match result {
            Ok(Ok(detail)) => (State::Works, detail),
            Ok(Err(cause)) => (State::Broken, cause),
            Err(absent) => (State::Missing, format!("no {absent} on PATH")),
        };
        tell(Finding { subject, state, detail, remedy });
        state == State::Works
    };
    let gpus = first_line("nvidia-smi", "-L").ok_or("working nvidia-smi");
    let has_gpu = check("NVIDIA GPU", "install NVIDIA's driver; building needs none", gpus.map(Ok));
    let cuda = if has_gpu { Runner::Gpu } else { Runner::None };
    let (clang, toolkit) = (clang.ok_or("clang++"), toolkit.as_deref().ok_or("nvcc"));

    let with_nvcc = toolkit.map(|toolkit| {
        Probe::new(&toolkit.join("bin/nvcc"), cuda).flags(cuda_libraries(toolkit)).attempt()
    });
    let cuda_with_clang = clang.and_then(|clang| {
        let toolkit = toolkit?;
        let probe = Probe::new(clang, cuda).flags(["-xcuda", "-w"]);
        let probe = probe.flags([flag("--cuda-path=", toolkit), "--offload-arch=sm_75".into()]);
        let probe = probe.flags([flag("-isystem", &toolkit.join("include/cccl"))]);
        let probe = probe.flags(["--cuda-include-ptx=all", "-lcudart_static"]);
        Ok(probe.flags(cuda_libraries(toolkit)).attempt())
    });
    let hip_with_clang = clang.map(|clang| {
        let probe = Probe::new(clang, Runner::Emulator).flags(["-xhip", "-nogpuinc", "-nogpulib"]);
        let probe = probe.flags(["--offload-arch=gfx90a", "-no-hip-rt", "-lamdhip64"]);
        probe.flags([flag("-L", &emulator)]).attempt()
    });
    let hipcc = compilers.get(OsStr::new("hipcc")).ok_or("hipcc");
    let on_emulator = |hipcc, runner| {
        Probe::new(hipcc, runner).with_hip_headers().flags(["--offload-arch=gfx90a"]).attempt()
    };
    let builds_kernels = check("CUDA with nvcc", GET_NVCC, with_nvcc)
        | check(
            "CUDA with clang",
            if clang.is_ok() { GET_NVCC } else { GET_CLANG },
            cuda_with_clang,
        )
        | check("HIP with clang", GET_CLANG, hip_with_clang)
        | check("HIP with hipcc", GET_HIPCC, hipcc.map(|it| on_emulator(it, Runner::Emulator)));
    check("HIP's runtime", GET_HIPCC, hipcc.map(|it| on_emulator(it, Runner::EmulatedHsa)));
    if Path::new(AMD_DRIVER).exists() {
        // Given no architecture, hipcc builds for the GPUs that it finds.
        let attempt =
            |it, level| Probe::new(it, Runner::Gpu).with_hip_headers().flags([level]).attempt();
        let on_gpu = hipcc.map(|it| attempt(it, "-O0").and_then(|_| attempt(it, "-O3")));
        check("AMD GPU", "see that rocminfo lists it; if it does, report this line", on_gpu);
    }

    let host = clang.map(|clang| Probe::new(clang, Runner::Host).flags(["-xc++"]).attempt());
    check("Host code with clang", GET_CLANG, host);
    let gcov = first_line("gcov", "--version").ok_or("gcov");
    check("Host code with gcc", "apt install g++", gcov.map(Ok));
    let mut counts_python = false;
    for compiler in python::COMPILERS {
        if let Some(outcome) = compiler.attempt(has_gpu) {
            counts_python |= check(compiler.subject, compiler.remedy, Ok(outcome));
        }
    }
    Ok(builds_kernels || counts_python)
}

/// `clang++-22` rather than `clang++`, which is often a distribution's much older default.
fn newest_clang(compilers: &BTreeMap<OsString, PathBuf>) -> Option<&PathBuf> {
    let version = |clang: &&PathBuf| {
        first_line(clang, "-dumpversion")?.split('.').next()?.parse::<u32>().ok()
    };
    let clangs = compilers.iter().filter(|(name, _)| name.to_string_lossy().contains("clang++"));
    clangs.map(|(_, path)| path).max_by_key(version)
}

/// NVIDIA's wheels have the one folder, and its installers the other.
fn cuda_libraries(toolkit: &Path) -> [OsString; 2] {
    ["lib", "lib64"].map(|name| flag("-L", &toolkit.join(name)))
}

fn flag(name: &str, path: &Path) -> OsString {
    [name.as_ref(), path.as_os_str()].into_iter().collect()
}

fn first_line(program: impl AsRef<OsStr>, argument: &str) -> Option<String> {
    let output = Command::new(program).arg(argument).output().ok();
    let text = output.filter(|output| output.status.success())?.stdout;
    String::from_utf8_lossy(&text).lines().next().map(String::from)
}
