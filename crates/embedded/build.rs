//! Builds the runtime's archive and the emulator's libraries, optimised for users' programs.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const INPUTS: &str = "runtime/src embedded/imports.rs hooks profile/src preload cfg/src ptx/src/syntax emulator-core \
    emulator-amdgpu emulator-hsa emulator-hip/src emulator-hip/versions.map \
    emulator-ptx emulator-cuda/src emulator-cuda/versions.map";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

fn main() {
    let out = PathBuf::from(variable("OUT_DIR"));
    for input in INPUTS.split_whitespace() {
        println!("cargo::rerun-if-changed=../{input}");
    }
    // OUT_DIR is PROFILE/build/PACKAGE/out. Beside PROFILE, all profiles share one inner build.
    let inner = out.ancestors().nth(4).expect("OUT_DIR is deep enough").join("inner");
    let is_unix = env::var_os("CARGO_CFG_UNIX").is_some();
    let files =
        if is_unix { build_for_unix(&inner, &out) } else { build_for_windows(&inner, &out) };

    let mut hasher = DefaultHasher::new();
    hasher.write(include_bytes!("../runtime/include/lanecount.h"));
    for name in files {
        hasher.write(&fs::read(out.join(name)).expect("it was just written"));
    }
    println!("cargo::rustc-env=EMBEDDED_ID={:016x}", hasher.finish());
}

/// Returns the names of what it has put into `out`.
fn build_for_unix(inner: &Path, out: &Path) -> &'static [&'static str] {
    // After LTO the runtime is one object. With all but its C interface made local, it links beside
    // other Rust libraries.
    let object = build_object(inner, "runtime");
    let sealed = out.join("runtime.o");
    let interface = ["lanecount_*", "__lanecount_*", "__llvm_profile_*"];
    run(Command::new("objcopy")
        .args(["--remove-section=.group", "--wildcard"])
        .args(interface.map(|names| format!("--keep-global-symbol={names}")))
        .args([&object, &sealed]));
    archive().object(&sealed).compile("lanecount_rt");
    build_wrappers(out);

    // Linked to the sealed runtime, so that a change there optimises nothing a second time.
    run(cc::Build::new()
        .get_compiler()
        .to_command()
        .args([&build_object(inner, "preload"), &sealed])
        .args(["-shared", "-s", "-Wl,--gc-sections,-z,defs,-Bsymbolic", "-ldl", "-lpthread"])
        .args(["-Wl,--version-script=../preload/versions.map", "-o"])
        .arg(out.join("liblanecount_jit.so")));

    for (front, name) in
        [("hip", "libamdhip64.so"), ("hsa", "libhsa-runtime64.so"), ("cuda", "libcuda.so")]
    {
        let mut build = cargo(inner, &format!("lanecount-emulator-{front}"));
        if front != "cuda" {
            // Two fronts share the instruction set, which is then optimised once.
            build.args(["--config", "profile.embedded.lto='off'"]);
        }
        run(&mut build);
        let built = format!("{}/embedded/liblanecount_emulator_{front}.so", variable("TARGET"));
        fs::copy(inner.join(built), out.join(name)).expect("the emulator was built");
    }

    &[
        "liblanecount_rt.a",
        "liblanecount_wrappers.a",
        "libamdhip64.so",
        "libhsa-runtime64.so",
        "libcuda.so",
        "liblanecount_jit.so",
    ]
}

fn build_for_windows(inner: &Path, out: &Path) -> &'static [&'static str] {
    // Not Rust's whole archive, whose thousands of imports could take the place of a program's own.
    let mut object = fs::read(build_object(inner, "runtime")).expect("it was just built");
    // LTO leaves these two global, and no tool makes COFF's symbols local. Under other names, the
    // object links beside other Rust libraries.
    for name in [&b"rust_eh_personality\0"[..], b"EMPTY_PANIC\0"] {
        while let Some(at) = object.windows(name.len()).position(|it| it == name) {
            object[at..at + 4].copy_from_slice(b"lane");
        }
    }
    fs::write(out.join("lanecount_rt.obj"), object).expect("OUT_DIR is writable");
    run(Command::new(variable("RUSTC"))
        .args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'))
        .args([
            "imports.rs",
            "--edition=2024",
            "--crate-type=rlib",
            "--target",
            &variable("TARGET"),
            "-o",
        ])
        .arg(out.join("lanecount_imports.lib")));

    let mut emulator = cargo(inner, "lanecount-emulator-hip");
    if variable("PROFILE") == "debug" {
        // Tests run only small kernels on it, and optimising it takes minutes.
        emulator.args([
            "--config",
            "profile.embedded.opt-level=0",
            "--config",
            "profile.embedded.lto='off'",
        ]);
    }
    run(&mut emulator);
    let built = format!("{}/embedded/lanecount_emulator_hip.dll", variable("TARGET"));
    fs::copy(inner.join(built), out.join("amdhip64.dll")).expect("the emulator was built");
    &["lanecount_rt.obj", "lanecount_imports.lib", "amdhip64.dll"]
}

/// A crate and all that it uses, as one object.
fn build_object(target_dir: &Path, name: &str) -> PathBuf {
    let object = target_dir.join(format!("{name}.o"));
    run(cargo(target_dir, &format!("lanecount-{name}"))
        .args(["--crate-type", "staticlib", "--"])
        .arg(format!("--emit=obj={}", object.display())));
    object
}

fn cargo(target_dir: &Path, package: &str) -> Command {
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["rustc", "--lib", "--profile", "embedded", "--package", package]);
    cargo.args(["--target", &variable("TARGET"), "--target-dir"]).arg(target_dir);
    // Neither clippy nor flags such as coverage are meant for code that goes into users' programs.
    for outer in ["RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS", "RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"]
    {
        cargo.env_remove(outer);
    }
    cargo
}

fn run(command: &mut Command) {
    assert!(command.status().is_ok_and(|status| status.success()), "{command:?} failed");
}

fn archive() -> cc::Build {
    let mut archive = cc::Build::new();
    archive.opt_level(2).debug(false).pic(true).cargo_metadata(false).warnings(false);
    archive
}

fn build_wrappers(out: &Path) {
    let mut wrappers = archive();
    for (name, text) in lanecount_hooks::sources() {
        fs::write(out.join(&name), text).expect("OUT_DIR is writable");
        wrappers.file(out.join(name));
    }
    wrappers.compile("lanecount_wrappers");
}
