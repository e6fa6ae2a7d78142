//! The other releases of clang, and host code for Windows.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use lanecount_profile::Profile;
use lanecount_testkit::{Compiler, cuda_clang, llvm_tool, stdout_of, succeed};
use serde_json::Value;

use crate::route::HIP;
use crate::scene::{Scene, Skipped, programs};
use crate::{Case, Outcome};

pub fn cases() -> Vec<Case> {
    vec![
        Case::new("clang_19", |scene| counts_as_22(scene, 19), HIP),
        Case::new("clang_23", |scene| counts_as_22(scene, 23), HIP),
        Case::new("clang_19", |scene| optimised(scene, 19), HIP).with("--mode profile", "-O2"),
        Case::new("clang_23", |scene| optimised(scene, 23), HIP).with("--mode profile", "-O2"),
        Case::new("clang_19_compiles_cuda", |scene| compiles_cuda(scene, 19), HIP),
        Case::new("clang_23_compiles_cuda", |scene| compiles_cuda(scene, 23), HIP),
        Case::new("untested_clang", untested, HIP),
        Case::new("windows_host_22", |scene| windows_host(scene, 22), HIP),
        Case::new("windows_host_23", |scene| windows_host(scene, 23), HIP),
    ]
}

pub fn in_release(compiler: &Compiler, release: u32) -> Result<Compiler, Skipped> {
    compiler
        .in_release(release)
        .ok_or_else(|| Skipped(lanecount_testkit::not_installed(&format!("clang {release}"))))
}

/// A scene like this one, with another clang.
pub fn with_release(like: &Scene, release: u32) -> Result<Scene, Skipped> {
    let mut scene = Scene::new("release", like.route, like.options, like.flags)?;
    scene.compiler = in_release(&like.compiler, release)?;
    Ok(scene)
}

fn counts_as_22(own: &Scene, release: u32) -> Outcome {
    let other = with_release(own, release)?;
    let expected = own.verify(own.start(&own.build("counts.cu"))?);
    let launch = other.start(&other.build("counts.cu"))?;
    let file = launch.profiles.join("gfx90a.host.profraw");
    let found = other.verify(launch);
    assert!(expected.in_file("counts.cu", "lines").count() > 40);
    assert!(found.in_file("counts.cu", "lines").eq(expected.in_file("counts.cu", "lines")));
    // Clang 19 maps no branch whose condition is a constant, as in the template.
    let template = expected.line("integer_instance")["line"].as_u64().unwrap();
    let is_mapped = |branch: &&Value| release > 19 || branch["line"] != template - 1;
    let branches = expected.in_file("counts.cu", "branches").filter(is_mapped);
    assert!(found.in_file("counts.cu", "branches").eq(branches));

    assert_eq!(fs::read(&file).unwrap()[8], if release == 23 { 11 } else { 10 }, "the raw version");
    // One wave of 64 is full, and stays so for 200 rounds.
    let records = Profile::read(file).unwrap().records;
    let staircase = records.iter().find(|record| record.name == "_Z9staircasePVi").unwrap();
    assert_eq!(staircase.uniform, [64, 64 * 200]);
    Ok(())
}

fn optimised(like: &Scene, release: u32) -> Outcome {
    let scene = with_release(like, release)?;
    scene.verify(scene.start(&scene.build("calls.cu"))?);
    Ok(())
}

fn symbols(file: &Path) -> String {
    stdout_of(Command::new(llvm_tool("llvm-nm")).arg(file))
}

fn compiles_cuda(like: &Scene, release: u32) -> Outcome {
    let mut scene = with_release(like, release)?;
    scene.compiler = in_release(&cuda_clang(), release)?;
    let built = if release == 19 {
        // It is older than CUDA 13, which lacks this header and has another `fatbinary`.
        fs::write(scene.folder.join("texture_fetch_functions.h"), "").unwrap();
        let mut command = scene.compile();
        command.args(["-I.", "--offload-device-only", "-c"]).arg(programs().join("calls.cu"));
        scene.make("cubin", &mut command)
    } else {
        scene.build("calls.cu")
    };
    assert!(symbols(&built).contains("__lanecount_unit_"));
    Ok(())
}

/// `stock.hip` needs neither HIP's headers nor its libraries.
pub const BARE: [&str; 5] = ["--offload-arch=gfx90a", "-nogpuinc", "-nogpulib", "-x", "hip"];

fn untested(scene: &Scene) -> Outcome {
    let clang = scene.folder.join("clang");
    fs::write(&clang, include_str!("../programs/clang_99.sh")).unwrap();
    fs::set_permissions(&clang, fs::Permissions::from_mode(0o755)).unwrap();
    let object = scene.folder.join("unit.o");
    let mut command = scene.cc();
    command.arg(clang).args(BARE).args(["--offload-arch=gfx1030", "-DUNIT=a", "-c", "-o"]);
    command.arg(&object).arg(programs().join("stock.hip")).env("CLANG", &scene.compiler.program);
    let messages = String::from_utf8(succeed(&mut command).stderr).unwrap();
    assert!(messages.starts_with("lanecount: warning: trying clang 99"), "{messages}");
    assert_eq!(messages.lines().count(), 1, "{messages}");
    assert!(symbols(&object).contains("__lanecount_unit_"));
    Ok(())
}

fn windows_host(scene: &Scene, release: u32) -> Outcome {
    let clang = in_release(&scene.compiler, release)?.program;
    let handles = |flags: &str| {
        let mut command = scene.cc();
        command.arg(&clang).args(BARE).args(flags.split(' ')).args(["-DUNIT=a", "-c"]);
        command.arg(format!("-B{}", llvm_tool("").display())).arg(programs().join("stock.hip"));
        let symbols = symbols(&scene.make("unit.o", &mut command));
        let names = symbols.lines().filter_map(|line| line.rsplit(' ').next());
        let handles =
            names.filter(|name| name.starts_with("__llvm_profile_s") && !name.contains('.'));
        let kind = |name: &str| name.split('_').take(6).skip(4).collect::<Vec<_>>().join("_");
        handles.filter(|name| name.contains("shadow")).map(kind).collect::<Vec<_>>().join(" ")
    };
    let all = "shadow_cnts shadow_data shadow_names shadow_ucnts shadow_version";
    let windows = "--target=x86_64-pc-windows-msvc";
    assert_eq!(handles(&format!("{windows} --no-offload-new-driver -O2")), all);
    assert_eq!(
        handles(&format!("{windows} --offload-new-driver -fgpu-rdc --offload-host-only")),
        all
    );
    assert!(!handles("--no-offload-new-driver").contains("version"));
    Ok(())
}
