//! Code that clang 23 instrumented by itself, and collecting symbol by symbol.

use std::collections::BTreeMap;
use std::env::join_paths;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanecount_profile::{Flags, Profile};
use lanecount_testkit::llvm_tool;

use crate::compilers::{BARE, with_release};
use crate::report::Report;
use crate::route::HIP;
use crate::scene::{Launch, Scene, programs};
use crate::{Case, Outcome};

const STRICT: &str = "LANECOUNT_EMULATOR_STRICT_SYMBOLS";
const COVERAGE: &str = "-fprofile-instr-generate -fcoverage-mapping";

pub fn cases() -> Vec<Case> {
    let case = |name, check: fn(&Scene) -> Outcome, driver| {
        Case::new(name, move |like| check(&with_release(like, 23)?), HIP).with("", driver)
    };
    vec![
        Case::new("by_symbol", by_symbol, HIP).with("--survive-crash", "-O2"),
        Case::new("by_symbol", by_symbol, HIP).with("", "-O2 --offload-compress"),
        Case::new("entry_point", entry_point, HIP),
        Case::new("entry_point", entry_point, HIP).with("--mode profile", "-O0"),
        case("stock_relocatable", relocatable, "--offload-new-driver"),
        case("stock_relocatable", relocatable, "--no-offload-new-driver"),
        case("stock_whole", whole, "--no-offload-new-driver"),
        case("stock_hidden_version", hidden_version, "--no-offload-new-driver"),
        case("stock_starved", starved, "--no-offload-new-driver"),
    ]
}

fn entry_point(scene: &Scene) -> Outcome {
    scene.verify(scene.start(&scene.build("entry_point.cu"))?);
    Ok(())
}

/// Each function's counters, and the part of each that full waves added.
type Counts = BTreeMap<String, (Vec<u64>, Vec<u64>)>;

/// What this many workgroups of a unit of `stock.hip` do.
fn expected(unit: &str, groups: u64, has_helper: bool) -> Counts {
    let kernel = (format!("kernel_{unit}"), (vec![64 * groups, 16 * groups], vec![64 * groups, 0]));
    let helper = (format!("helper_{unit}"), (vec![16 * groups, 4 * groups], vec![0, 0]));
    [kernel].into_iter().chain(has_helper.then_some(helper)).collect()
}

fn device_profile(folder: &Path) -> Profile {
    Profile::read(folder.join("gfx90a.host.profraw")).unwrap()
}

fn counts(profile: Profile) -> Counts {
    profile.records.into_iter().map(|it| (it.name.to_string(), (it.counts, it.uniform))).collect()
}

/// Runs a program that must succeed in silence, and returns the folder of its profiles.
fn run(launch: Launch) -> PathBuf {
    let run = launch.finish();
    assert!(run.output.status.success() && run.output.stderr.is_empty(), "{:?}", run.output);
    run.profiles
}

fn by_symbol(scene: &Scene) -> Outcome {
    let program = scene.build("calls.cu");
    let usual = scene.start(&program)?;
    let strict = scene.start(&program)?.env(STRICT, "1");
    let [usual, strict] = [usual, strict].map(|launch| {
        let folder = launch.profiles.clone();
        scene.verify(launch);
        let Profile { records, device, .. } = device_profile(&folder);
        (records, device.units.into_iter().map(|unit| (unit.map, unit.counts)).collect::<Vec<_>>())
    });
    assert_eq!(usual, strict);
    Ok(())
}

/// Adds clang 23 to `command`, with a linker that can read its bitcode.
fn clang(scene: &Scene, mut command: Command, flags: &str) -> Command {
    for name in ["lld", "ld.lld"] {
        let _ = symlink(programs().join("lld_for_clang_23.sh"), scene.folder.join(name));
    }
    command.arg(&scene.compiler.program).arg(scene.flags).args(flags.split_whitespace());
    command.env("COMPILER_PATH", join_paths([&scene.folder, &llvm_tool("")]).unwrap());
    command.env("CLANG_23", &scene.compiler.program).env("LLVM_22", llvm_tool(""));
    command
}

fn compile(scene: &Scene, launcher: Command, unit: &str, flags: &str) -> PathBuf {
    let mut command = clang(scene, launcher, &format!("-O2 -c -DUNIT={unit} {flags}"));
    scene.make(&format!("{unit}.o"), command.args(BARE).arg(programs().join("stock.hip")))
}

fn stock(scene: &Scene, unit: &str, flags: &str) -> PathBuf {
    compile(scene, Command::new("env"), unit, flags)
}

/// With `--hip-link`, clang adds its own collector, which ours has to displace.
fn link(scene: &Scene, objects: &[PathBuf], defines: &[&str], flags: &str) -> PathBuf {
    let mut main = Command::new(llvm_tool("clang"));
    let main =
        scene.make("main.o", main.args(defines).arg("-c").arg(programs().join("stock_main.c")));
    let rocm = scene.folder.join("rocm");
    std::fs::create_dir_all(rocm.join("lib")).unwrap();
    let library = "/usr/lib/x86_64-linux-gnu/libamdhip64.so";
    let _ = symlink(library, rocm.join("lib/libamdhip64.so"));
    let mut command = clang(scene, scene.cc(), flags);
    command
        .args(["--hip-link", "--offload-arch=gfx90a"])
        .arg(format!("--rocm-path={}", rocm.display()));
    scene.make("program", command.args(objects).arg(main))
}

fn reason_for_no_lines(folder: &Path) -> String {
    Report::of(folder).0["not_measured"][0]["reason"].as_str().unwrap().into()
}

/// Our device runtime counts every workgroup. One unit in the same image is ours.
fn relocatable(scene: &Scene) -> Outcome {
    let flags = format!("-fgpu-rdc {COVERAGE}");
    let own = compile(scene, scene.cc(), "c", &flags);
    let objects = [stock(scene, "a", &flags), stock(scene, "b", &flags), own];
    let program = link(scene, &objects, &[], &flags);
    let all: Counts =
        ["a", "b", "c"].into_iter().flat_map(|unit| expected(unit, 3, true)).collect();
    for strict in ["0", "1"] {
        let folder = run(scene.start(&program)?.env(STRICT, strict));
        assert_eq!(counts(device_profile(&folder)), all);
        assert!(!reason_for_no_lines(&folder).contains("1 workgroup in 8"));
        assert!(!Profile::read(folder.join("host.profraw")).unwrap().records.is_empty());
    }
    Ok(())
}

/// Another's device runtime samples. One unit has handles, but no counters on the device.
fn whole(scene: &Scene) -> Outcome {
    let flags = format!("-DOWN_RUNTIME {COVERAGE}");
    let module = stock(scene, "module", &format!("--offload-device-only {flags}"));
    let host_only = stock(scene, "b", "-Xarch_host -fprofile-instr-generate");
    let program = link(scene, &[stock(scene, "a", &flags), host_only], &[], COVERAGE);
    let all: Counts =
        ["a", "module"].into_iter().flat_map(|unit| expected(unit, 1, true)).collect();
    for strict in ["0", "1"] {
        let folder = run(scene.start(&program)?.env(STRICT, strict).arg(module.display()));
        assert_eq!(counts(device_profile(&folder)), all);
        assert!(reason_for_no_lines(&folder).contains("1 workgroup in 8"));
    }
    Ok(())
}

/// Under `-fprofile-generate` the version word has no symbol that HIP could be asked for.
fn hidden_version(scene: &Scene) -> Outcome {
    let flags = "-fgpu-rdc -fprofile-generate -Xarch_device -mllvm=-pgo-instrument-entry";
    let program = link(scene, &[stock(scene, "a", flags)], &[], "-fgpu-rdc -fprofile-generate");
    for strict in ["0", "1"] {
        let profile = device_profile(&run(scene.start(&program)?.env(STRICT, strict)));
        assert_eq!(profile.flags, Flags::IR | Flags::ENTRY_FIRST);
        assert_eq!(counts(profile)["kernel_a"].0, [192, 48]);
    }
    Ok(())
}

/// A unit is lost only with its table, since the other symbols are also found in its code.
fn starved(scene: &Scene) -> Outcome {
    // Enough that the list of tables has to grow.
    let units = ["a", "b", "c", "d", "e"];
    let flags = format!("-DOWN_RUNTIME -DNO_HELPER --offload-compress {COVERAGE}");
    let wrap = "-Wl,--wrap=__llvm_profile_offload_register";
    let wraps = format!("{COVERAGE} {wrap}_shadow_variable {wrap}_section_shadow_variable");
    let program = link(scene, &units.map(|unit| stock(scene, unit, &flags)), &["-DSTARVE"], &wraps);
    let all: Counts = units.into_iter().flat_map(|unit| expected(unit, 1, false)).collect();

    let whole = scene.start(&program)?.env(STRICT, "1").env("FAIL", "0").finish();
    assert_eq!(counts(device_profile(&whole.profiles)), all);
    let allocations: usize = whole.stdout().trim().parse().unwrap();
    assert!(allocations > units.len());
    for failing in 1..=allocations {
        let run = scene.start(&program)?.env(STRICT, "1").env("FAIL", failing.to_string()).finish();
        let messages = String::from_utf8_lossy(&run.output.stderr);
        assert!(run.output.status.success() && messages.lines().count() == 1, "{messages}");
        let profile = device_profile(&run.profiles);
        assert!(profile.device.missing.iter().any(|loss| loss.contains("memory ran out")));
        let found = counts(profile);
        let lost = usize::from(run.stdout().contains("no table"));
        assert_eq!(found.len(), units.len() - lost, "allocation {failing}");
        assert!(found.iter().all(|(name, counts)| all[name] == *counts), "allocation {failing}");
    }
    Ok(())
}
