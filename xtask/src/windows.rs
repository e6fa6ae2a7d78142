//! Builds `lanecount.exe` on Linux, and installs what lets Wine compile and run HIP programs.
//!
//! Rust's target is Microsoft's, as is that of AMD's HIP SDK. MinGW's import libraries and a few
//! lines of ours take the place of Microsoft's libraries.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fs_err::os::unix::fs::symlink;
use lanecount_testkit::windows::{Abi, kit_dir, wine, wine_dir};
use lanecount_testkit::{llvm_tool, stdout_of, tools_dir, workspace};

use crate::install;
use crate::process::{cargo, run};

pub const NEEDS_MICROMAMBA: &str =
    "install micromamba, which fetches the libraries of Rust and LLVM for Windows";

const TARGET: &str = "x86_64-pc-windows-msvc";
const MINGW_LIBRARIES: &str = "/usr/x86_64-w64-mingw32/lib";
const WINES_C_LIBRARY: &str = "/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/ucrtbase.dll";
const PROFILE_LIBRARY: &str =
    "compiler-rt22-windows/lib/clang/22/lib/windows/clang_rt.profile-x86_64.lib";

/// Cargo with `subcommand`, for Windows. `None` without micromamba, which brings Rust's library.
pub fn cargo_for(subcommand: &str) -> Result<Option<Command>> {
    let about = stdout_of(Command::new("rustc").arg("--version"));
    let release = about.split(' ').nth(1).context("rustc does not tell its version")?;
    let folder = format!("rust-{release}-windows");
    install::conda(&folder, &format!("rust-std-{TARGET}={release}"))?;
    let library = tools_dir().join(folder);
    let flags =
        format!("--sysroot={} -Lnative={}", library.display(), Abi::Msvc.libraries().display());
    let mut command = cargo();
    // In the environment, so that the build of the embedded libraries gets them too.
    command.args([subcommand, "--target", TARGET]);
    command.env("CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS", flags);
    command.env("CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER", llvm_tool("lld-link"));
    Ok(library.exists().then_some(command))
}

/// Returns the path of `lanecount.exe`, or `None` without micromamba.
pub fn build() -> Result<Option<PathBuf>> {
    let Some(mut build) = cargo_for("build")? else { return Ok(None) };
    install::debian(&[install::CLANG, install::HIP, install::WINDOWS].concat())?;
    install::conda("compiler-rt22-windows", "compiler-rt22_win-64")?;
    install_kit()?;
    let library = "drive_c/windows/system32/bcryptprimitives.dll";
    if !wine_dir().join(library).exists() {
        run(wine("cmd").args(["/c", "exit"]))?;
        fs_err::copy(kit_dir().join("bcryptprimitives.dll"), wine_dir().join(library))?;
    }
    run(build.args(["--package", "lanecount"]))?;
    // This program is in the same target folder.
    let own = std::env::current_exe()?;
    Ok(own.ancestors().nth(2).map(|target| target.join(TARGET).join("debug/lanecount.exe")))
}

fn sources() -> PathBuf {
    workspace().join("crates/testkit/windows")
}

/// Afresh whenever what it is made from has changed.
fn install_kit() -> Result<()> {
    let (kit, mut hasher) = (kit_dir(), DefaultHasher::new());
    for source in ["startup.c", "guards.c", "bcryptprimitives.c", "llvm_tool.c"] {
        fs_err::read(sources().join(source))?.hash(&mut hasher);
    }
    (include_str!("windows.rs"), [Abi::Msvc, Abi::MinGw].map(Abi::flags)).hash(&mut hasher);
    let marker = kit.join(format!("made-{:016x}", hasher.finish()));
    if marker.exists() {
        return Ok(());
    }
    if kit.exists() {
        fs_err::remove_dir_all(&kit)?;
    }
    link("/usr/include/hip", kit.join("include/hip"))?;
    link(llvm_tool("../lib/clang/22/include"), kit.join("clang/22/include"))?;
    for (abi, name) in [(Abi::Msvc, "clang_rt.profile.lib"), (Abi::MinGw, "libclang_rt.profile.a")]
    {
        let folder = kit.join("clang/22/lib").join(abi.triple());
        fs_err::create_dir_all(&folder)?;
        // Microsoft's headers have put an `fprintf` into it, which would clash with MinGW's.
        let mut copy = Command::new(llvm_tool("llvm-objcopy"));
        copy.arg("--redefine-sym=fprintf=profile_fprintf");
        run(copy.arg(tools_dir().join(PROFILE_LIBRARY)).arg(folder.join(name)))?;
        fs_err::create_dir_all(abi.libraries())?;
        let quoted = abi.flags().into_iter().map(|flag| format!("{flag:?}\n"));
        fs_err::write(abi.configuration(), quoted.collect::<String>())?;
    }
    c_libraries()?;
    hip_library()?;
    programs()?;
    Ok(fs_err::write(marker, "")?)
}

fn link(target: impl AsRef<Path>, path: PathBuf) -> Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
    Ok(symlink(target.as_ref(), path)?)
}

fn clang(abi: Abi, source: &str, output: &Path) -> Command {
    let mut clang = Command::new(llvm_tool("clang"));
    clang.arg(format!("--target={}", abi.triple())).args(["-O1", "-fno-builtin"]);
    clang.arg(sources().join(source)).arg("-o").arg(output);
    clang
}

fn c_libraries() -> Result<()> {
    let [startup, guards] = ["startup.obj", "guards.obj"].map(|name| kit_dir().join(name));
    run(clang(Abi::Msvc, "startup.c", &startup).arg("-c"))?;
    run(clang(Abi::Msvc, "guards.c", &guards).arg("-c"))?;
    let archive = |abi: Abi, name: &str, objects: &[&PathBuf]| {
        run(Command::new(llvm_tool("llvm-ar"))
            .arg("rc")
            .arg(abi.libraries().join(name))
            .args(objects))
    };
    archive(Abi::Msvc, "libcmt.lib", &[&startup, &guards])?;
    archive(Abi::Msvc, "msvcrt.lib", &[&startup, &guards])?;
    archive(Abi::MinGw, "libcmt.lib", &[&guards])?;
    archive(Abi::MinGw, "oldnames.lib", &[])?;
    archive(Abi::MinGw, "uuid.lib", &[])?;
    for empty in ["oldnames", "legacy_stdio_definitions", "uuid"] {
        archive(Abi::Msvc, &format!("{empty}.lib"), &[])?;
    }
    for name in "advapi32 dbghelp kernel32 ntdll ucrt userenv ws2_32".split(' ') {
        link(
            format!("{MINGW_LIBRARIES}/lib{name}.a"),
            Abi::Msvc.libraries().join(format!("{name}.lib")),
        )?;
    }
    // MinGW imports no mathematics, for which it has functions of its own.
    let exports = stdout_of(
        Command::new(llvm_tool("llvm-readobj")).args(["--coff-exports", WINES_C_LIBRARY]),
    );
    let names = exports.lines().filter_map(|line| line.strip_prefix("  Name: "));
    let plain = names.filter(|name| name.starts_with(char::is_alphabetic) && *name != "atexit");
    import_library("ucrtbase.dll", &Vec::from_iter(plain), Abi::Msvc, "ucrtbase.lib")
}

fn import_library(dll: &str, names: &[&str], abi: Abi, file: &str) -> Result<()> {
    let exports = kit_dir().join("exports.def");
    fs_err::write(&exports, format!("LIBRARY {dll}\nEXPORTS\n{}\n", names.join("\n")))?;
    let mut dlltool = Command::new(llvm_tool("llvm-dlltool"));
    run(dlltool
        .args(["-m", "i386:x86-64", "-d"])
        .arg(&exports)
        .arg("-l")
        .arg(abi.libraries().join(file)))
}

/// An import library of all that AMD's library for Linux exports.
fn hip_library() -> Result<()> {
    let mut list = Command::new(llvm_tool("llvm-nm"));
    list.args(["--dynamic", "--defined-only", "-j", "/usr/lib/x86_64-linux-gnu/libamdhip64.so"]);
    let listed = stdout_of(&mut list);
    let names = listed.lines().filter_map(|line| line.split('@').next());
    let names: Vec<&str> = names
        .filter(|name| name.trim_start_matches('_').starts_with("hip") && !name.contains('.'))
        .collect();
    import_library("amdhip64.dll", &names, Abi::Msvc, "amdhip64.lib")?;
    import_library("amdhip64.dll", &names, Abi::MinGw, "libamdhip64.a")
}

fn programs() -> Result<()> {
    let (random, tool) = (kit_dir().join("bcryptprimitives.dll"), kit_dir().join("llvm_tool.exe"));
    run(clang(Abi::MinGw, "bcryptprimitives.c", &random).args(["-fuse-ld=lld", "-shared"]))?;
    run(clang(Abi::MinGw, "llvm_tool.c", &tool).args(["-fuse-ld=lld", "-municode"]).args([
        format!("-DLLVM_BIN={:?}", llvm_tool("")),
        format!("-DDRIVE_C={:?}", wine_dir().join("drive_c")),
    ]))?;
    fs_err::create_dir_all(kit_dir().join("bin"))?;
    for entry in fs_err::read_dir(llvm_tool(""))? {
        fs_err::hard_link(
            &tool,
            kit_dir().join(format!("bin/{}.exe", entry?.file_name().display())),
        )?;
    }
    Ok(())
}
