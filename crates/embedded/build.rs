//! Builds the runtime's archive and the emulator's library, optimised whatever the outer build is.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

fn main() {
    if env::var_os("CARGO_CFG_UNIX").is_none() {
        return;
    }
    let out = PathBuf::from(variable("OUT_DIR"));
    for input in [
        "runtime/src",
        "runtime/hooks",
        "emulator/src",
        "emulator/versions.map",
        "profile/src",
        "preload",
    ] {
        println!("cargo::rerun-if-changed=../{input}");
    }
    // OUT_DIR is PROFILE/build/PACKAGE/out. Beside PROFILE, all profiles share one inner build.
    let inner = out.ancestors().nth(4).expect("OUT_DIR is deep enough").join("inner");

    // After LTO the runtime is one object. With all but its C interface made local, it links beside
    // other Rust libraries.
    let object = build_object(&inner, "runtime");
    let sealed = out.join("runtime.o");
    let interface = ["lanecount_*", "__lanecount_*", "__llvm_profile_*"];
    run(Command::new("objcopy")
        .args(["--remove-section=.group", "--wildcard"])
        .args(interface.map(|names| format!("--keep-global-symbol={names}")))
        .args([&object, &sealed]));
    let wraps = build_archive(&out, &sealed);
    fs::write(out.join("wraps.txt"), wraps).expect("OUT_DIR is writable");

    // Linked to the sealed runtime, so that a change there optimises nothing a second time.
    run(cc::Build::new()
        .get_compiler()
        .to_command()
        .args([&build_object(&inner, "preload"), &sealed])
        .args(["-shared", "-s", "-Wl,--gc-sections,-z,defs,-Bsymbolic", "-ldl", "-lpthread"])
        .args(["-Wl,--version-script=../preload/versions.map", "-o"])
        .arg(out.join("liblanecount_jit.so")));

    run(&mut cargo(&inner, "lanecount-emulator"));
    let emulator = inner.join(variable("TARGET")).join("embedded/liblanecount_emulator.so");
    fs::copy(emulator, out.join("libamdhip64.so")).expect("the emulator was built");

    let mut hasher = DefaultHasher::new();
    hasher.write(include_bytes!("../runtime/include/lanecount.h"));
    for name in ["liblanecount_rt.a", "libamdhip64.so", "liblanecount_jit.so"] {
        hasher.write(&fs::read(out.join(name)).expect("it was just written"));
    }
    println!("cargo::rustc-env=EMBEDDED_ID={:016x}", hasher.finish());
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

/// Returns the linker's arguments that route calls through the hooks, one a line.
fn build_archive(out: &Path, runtime: &Path) -> String {
    let mut archive = cc::Build::new();
    archive
        .include("../runtime/hooks")
        .opt_level(2)
        .debug(false)
        .pic(true)
        .cargo_metadata(false)
        .warnings(false);
    let mut wraps = String::new();
    let list = fs::read_to_string("../runtime/hooks/list.txt").expect("the list is in the tree");
    for line in list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let [name, vendor, before, after] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            panic!("a hook has four columns: {line}");
        };
        let mut source = format!("#define WRAP __wrap_{name}\n#define REAL __real_{name}\n");
        let _ = writeln!(source, "#define IS_HIP {}", u8::from(vendor == "hip"));
        let _ = writeln!(source, "#define IS_OPTIONAL {}", u8::from(vendor == "llvm"));
        let _ = writeln!(source, "#define HAS_NO_STATUS {}", u8::from(name.contains("Register")));
        for (when, handler) in
            [("BEFORE", before), ("AFTER", after)].into_iter().filter(|(_, h)| *h != "-")
        {
            let _ = writeln!(source, "#define {when} __lanecount_{handler}");
        }
        let path = out.join(format!("{name}.c"));
        fs::write(&path, source + "#include \"hook.c\"\n").expect("OUT_DIR is writable");
        archive.file(path);
        let _ = writeln!(wraps, "--wrap={name}");
    }
    archive.object(runtime).compile("lanecount_rt");
    wraps
}
