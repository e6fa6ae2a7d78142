//! The list agrees with the vendors' own headers and libraries.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use lanecount_hooks::{Hook, Library, hooks};
use lanecount_testkit::{
    cuda_dir, llvm_tool, not_installed, nvcc_releases, skip, stdout_of, succeed,
};

/// They start no kernel of their own, or none that the collector does not find by itself.
const NOT_CAUGHT: [&str; 13] = [
    "ToCig",
    "HostFunc",
    "MultiDevice",
    "cuLaunch(",
    "cuLaunchGrid",
    "hipExtModuleLaunchKernel",
    "hipHccModuleLaunchKernel",
    "cudaLaunchKernelEx(",
    "Device(",
    "DeviceV2(",
    "GGL(",
    "hipCtxDestroy(",
    "hipDevicePrimaryCtx",
];

/// Green contexts, whose counters stay with the device's primary context.
const SHARE_MEMORY: [&str; 2] = ["Green", "ExecutionCtx"];

fn compiler(flags: &[&str], source: &Path) -> Command {
    let mut command = Command::new(llvm_tool("clang++"));
    command.args(["-x", "c++", "-w"]).args(flags).arg(source);
    command
}

/// Returns how many of the calls the headers declare.
fn check(libraries: &[Library], flags: &[&str], includes: &str) -> usize {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("check.cpp");
    std::fs::write(&source, includes).unwrap();
    let declarations = stdout_of(compiler(flags, &source).args(["-E", "-P"]));
    let hooks: Vec<Hook> =
        hooks().into_iter().filter(|it| libraries.contains(&it.library())).collect();

    let (mut text, mut declared) = (includes.to_owned(), 0);
    for hook in hooks.iter().filter(|it| declarations.contains(&format!(" {}(", it.name))) {
        let types: Vec<&str> = hook.parameters.iter().map(|it| it.c_type).collect();
        let (name, result) = (&hook.name, hook.result);
        writeln!(text, "{result} (*is_{name})({}) = {name};", types.join(", ")).unwrap();
        for kind in types.into_iter().chain([result]).filter(|&it| it != "void") {
            let plain = Hook::plain_type(kind);
            writeln!(text, "static_assert(sizeof({kind}) == sizeof({plain}), \"{name}\");")
                .unwrap();
        }
        declared += 1;
    }
    std::fs::write(&source, text).unwrap();
    succeed(compiler(flags, &source).arg("-fsyntax-only"));

    let telling = [
        "Launch",
        "ModuleLoad",
        "LibraryLoad",
        "Unload",
        "DeviceReset",
        "PrimaryCtxRes",
        "PrimaryCtxRel",
        "BeginCapture",
        "CtxDestroy",
    ];
    for word in
        declarations.split_inclusive('(').filter_map(|it| it.rsplit([' ', '\n', '*', ':']).next())
    {
        let Some(name) = word.strip_suffix('(') else { continue };
        let matters = ["cu", "hip"].iter().any(|it| name.starts_with(it))
            && telling.iter().any(|part| name.contains(part))
            && !SHARE_MEMORY.iter().any(|part| name.contains(part))
            && !NOT_CAUGHT.iter().any(|part| word.contains(part));
        assert!(!matters || hooks.iter().any(|it| it.name == name), "{name} is not in the list");
    }
    declared
}

#[test]
fn cuda_declares_the_same_calls() {
    let includes = "#include <cuda.h>\n#include <cuda_runtime_api.h>\n#include <nvrtc.h>\n";
    let libraries = [Library::CudaRuntime, Library::CudaDriver, Library::Nvrtc];
    let usual = format!("-idirafter{}/include", cuda_dir().display());
    for (release, nvcc) in nvcc_releases() {
        let Some(nvcc) = nvcc else {
            skip(&not_installed(&format!("nvcc {release}")));
            continue;
        };
        let root = nvcc.program.ancestors().nth(2).unwrap().display().to_string();
        let own = ["include", "targets/x86_64-linux/include"].map(|it| format!("-I{root}/{it}"));
        let declared = check(&libraries, &[&own[0], &own[1], &usual], includes);
        assert!(declared >= 30, "{release}: {declared}");
    }
}

#[test]
fn the_cuda_runtime_exports_the_variants() {
    let library = cuda_dir().join("lib/libcudart_static.a");
    let symbols = stdout_of(Command::new(llvm_tool("llvm-nm")).arg("--defined-only").arg(library));
    for hook in hooks().iter().filter(|it| it.library() == Library::CudaRuntime) {
        // CUDA 13 has dropped this one.
        let exists =
            symbols.contains(&format!(" {}\n", hook.name)) || hook.name == "cudaThreadExit";
        assert!(exists, "{}", hook.name);
    }
}

#[test]
fn hsa_declares_the_same_calls() {
    if !Path::new("/usr/include/hsa").exists() {
        return skip(&not_installed("HSA"));
    }
    assert_eq!(check(&[Library::Hsa], &[], "#include <hsa/hsa.h>\n"), 3);
}

#[test]
fn hip_declares_the_same_calls() {
    if !Path::new("/usr/include/hip").exists() {
        return skip(&not_installed("HIP"));
    }
    let declared =
        check(&[Library::Hip], &["-D__HIP_PLATFORM_AMD__"], "#include <hip/hip_runtime_api.h>\n");
    assert!(declared >= 12, "{declared}");
}
