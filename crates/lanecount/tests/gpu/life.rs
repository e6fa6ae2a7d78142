//! Counts stay exact through all that a process does, and the process goes as it would have.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use lanecount_testkit::{llvm_tool, stdout_of, succeed};

use crate::report::Report;
use crate::route::{CUDA, CUDA_AND_WAVE_64, HIP};
use crate::scene::{Launch, Run, Scene, Skipped, lanecount, lanecount_path};
use crate::{Case, Outcome, endings};

pub fn cases() -> Vec<Case> {
    let everything = |scene: &Scene| {
        let program = build(scene);
        let life = Life { scene, program: &program };
        [stories, labels, file_names, many_processes, bad_folders, devices, failing_calls]
            .iter()
            .try_for_each(|part| part(&life))
    };
    let endings = |scene: &Scene| {
        let program = build(scene);
        let life = Life { scene, program: &program };
        [endings::with_counts, endings::without_counts, endings::dump_holds_up_no_launch]
            .iter()
            .try_for_each(|part| part(&life))
    };
    vec![
        Case::new("life", everything, CUDA_AND_WAVE_64),
        Case::new("endings", endings, CUDA_AND_WAVE_64),
        Case::new("crashes", crashes, CUDA_AND_WAVE_64).with("--survive-crash", "-O2"),
        Case::new("running_kernel", running_kernel, CUDA).with("--mode profile", "-O2"),
        Case::new("sampled", sampled, HIP).with("--mode profile --sample 1", "-O2"),
    ]
}

fn build(scene: &Scene) -> std::path::PathBuf {
    let header = stdout_of(lanecount().args(["print", "runtime-dir"]));
    let mut command = scene.compile();
    command.arg("-I").arg(header.trim_end()).arg(crate::scene::programs().join("life.cu"));
    scene.make("program", command.args(&scene.compiler.link))
}

/// The parts share one build of `life.cu`.
pub struct Life<'a> {
    pub scene: &'a Scene,
    program: &'a Path,
}

impl Life<'_> {
    pub fn story(&self, name: &str) -> Result<Launch, Skipped> {
        Ok(self.scene.start(self.program)?.arg(name))
    }
}

pub fn lanes(profiles: &Path) -> Option<u64> {
    Report::of(profiles).line("work")["lanes"].as_u64()
}

fn names_in(folder: &Path) -> BTreeSet<String> {
    let name = |entry: std::io::Result<std::fs::DirEntry>| entry.unwrap().file_name();
    folder.read_dir().unwrap().map(name).map(|name| name.into_string().unwrap()).collect()
}

fn stories(life: &Life) -> Outcome {
    for story in
        ["idle", "collects", "graph", "streams", "device_reset", "threads", "forks", "resets"]
    {
        life.scene.verify(life.story(story)?);
    }
    Ok(())
}

fn labels(life: &Life) -> Outcome {
    let launch = life.story("labels")?;
    let profiles = launch.profiles.clone();
    life.scene.verify(launch);
    assert_eq!(lanes(&profiles.join("first")), Some(20 + 3));
    assert_eq!(lanes(&profiles.join("suite%2Fsecond")), Some(40));
    Ok(())
}

fn file_names(life: &Life) -> Outcome {
    let folder = life.story("launch")?.profiles;
    let target = if life.scene.route.is_cuda() { "sm_90" } else { life.scene.route.name() };
    for (subfolder, pattern, runs_kept) in [
        ("a b/c", "x.profraw", 1),
        ("p", "%h-%p.profraw", 2),
        ("m", "%4m.profraw", 2),
        ("t", "%tx-%m.profraw", 2),
    ] {
        let folder = folder.join(subfolder);
        let pattern = if pattern.starts_with("%t") { pattern.into() } else { folder.join(pattern) };
        std::fs::create_dir_all(folder.parent().unwrap()).unwrap();
        for _ in 0..2 {
            life.story("launch")?
                .env("LLVM_PROFILE_FILE", &pattern)
                .env("TMPDIR", &folder)
                .finish();
        }
        assert_eq!(lanes(&folder), Some(64 * runs_kept), "{pattern:?}");
        let names = names_in(&folder);
        assert_eq!(names.iter().filter(|name| name.starts_with(target)).count() as u64, runs_kept);
    }

    let own = folder.join(format!("a b/c/{target}.x.profraw"));
    if llvm_tool("llvm-profdata").exists() {
        let merged = folder.join("merged.profdata");
        succeed(
            Command::new(llvm_tool("llvm-profdata")).arg("merge").arg(own).arg("-o").arg(&merged),
        );
        let shown = stdout_of(
            Command::new(llvm_tool("llvm-profdata"))
                .args(["show", "--function=_Z4work"])
                .arg(merged),
        );
        assert!(shown.contains("_Z4workPVi"), "{shown}");
    }
    Ok(())
}

fn many_processes(life: &Life) -> Outcome {
    // Each process takes half a gigabyte of a real GPU's memory.
    let processes = if life.scene.is_on_vendors_runtime() { 8 } else { 64 };
    let mut launchers = vec![format!("seq {processes} | xargs -P0 -I. \"$0\" launch")];
    if !life.scene.route.is_cuda() {
        launchers.push(format!("mpirun.mpich -launcher fork -n {processes} \"$0\" launch"));
    }
    for launcher in launchers {
        let launch = life.scene.start(life.program)?;
        let folder = launch.profiles.to_str().unwrap().to_owned();
        let run = launch
            .after(&[lanecount_path(), "run", "-o", &folder, "--", "sh", "-c", &launcher])
            .finish();
        assert!(run.output.status.success(), "{:?}", run.output);
        assert_eq!(lanes(&run.profiles), Some(64 * processes));
        assert!(names_in(&run.profiles).len() <= 3, "{:?}", names_in(&run.profiles));
    }
    Ok(())
}

fn warnings(run: &Run) -> Vec<String> {
    let messages = String::from_utf8_lossy(&run.output.stderr);
    messages.lines().filter(|line| line.starts_with("lanecount:")).map(Into::into).collect()
}

fn bad_folders(life: &Life) -> Outcome {
    let usual = life.story("collects")?.finish().stdout();
    let under_a_file =
        life.story("launch")?.env("LLVM_PROFILE_FILE", life.program.join("x.profraw"));
    let no_room =
        life.story("launch")?.after(&["sh", "-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" \"$1\""]);
    let launches = [Some(under_a_file), life.scene.route.is_cuda().then_some(no_room)];
    for run in launches.into_iter().flatten().map(Launch::finish) {
        assert!(
            run.output.status.success() && usual.starts_with(&run.stdout()),
            "{:?}",
            run.output
        );
        assert!(
            matches!(&warnings(&run)[..], [only] if only.contains("cannot write")),
            "{:?}",
            run.output
        );
    }
    Ok(())
}

fn devices(life: &Life) -> Outcome {
    if life.scene.route.is_cuda() {
        return Ok(());
    }
    let launch = life.story("later_devices")?.env("LANECOUNT_EMULATOR_DEVICES", "3");
    let trace = launch.profiles.with_extension("trace");
    life.scene.verify(launch.env("LANECOUNT_EMULATOR_TRACE", &trace));
    let trace = std::fs::read_to_string(trace).unwrap();
    assert!(trace.contains("device=2") && !trace.contains("device=0"), "{trace}");
    Ok(())
}

/// The story's own calls come before the numbered ones.
fn failing_calls(life: &Life) -> Outcome {
    if life.scene.is_on_vendors_runtime() {
        return Ok(());
    }
    let calls = [
        "hipGetDevice:1",
        "hipGetDevice:3",
        "hipGetSymbolAddress",
        "hipDeviceSynchronize:3",
        "hipMemcpy:1",
        "hipMemcpy:2",
        "hipMemcpy:3",
        "hipMemcpy:4",
    ];
    for call in calls {
        let report = assert_survives(life.story("launch")?, call);
        assert!(report.line("work")["line"].is_u64(), "{call}: its lines have left the total");
    }
    let devices = life.story("later_devices")?.env("LANECOUNT_EMULATOR_DEVICES", "3");
    assert_survives(devices, "hipSetDevice:3");
    Ok(())
}

/// The program succeeds, one warning is given, and the report says that counts are missing.
pub fn assert_survives(launch: Launch, failing_call: &str) -> Report {
    let run = launch.env("LANECOUNT_EMULATOR_FAIL", failing_call).finish();
    assert!(run.output.status.success(), "{failing_call}: {:?}", run.output);
    assert_eq!(warnings(&run).len(), 1, "{failing_call}: {:?}", run.output);
    let report = Report::of(&run.profiles);
    assert_eq!(report.missing().len(), 1, "{failing_call}");
    assert_ne!(report.line("work")["lanes"], 0, "{failing_call}");
    report
}

fn crashes(scene: &Scene) -> Outcome {
    let program = build(scene);
    let life = Life { scene, program: &program };
    for story in ["graph", "device_reset", "resets"] {
        scene.verify(life.story(story)?);
    }
    for story in ["sigkill", "trap", "launch"] {
        let launch = life.story(story)?;
        let folder = launch.profiles.to_str().unwrap().to_owned();
        let run = launch.after(&[lanecount_path(), "run", "-o", &folder, "--"]).finish();
        let report = Report::of(&run.profiles);
        let ran = ["work", "before_trap", "skipped_before_trap", "after_trap"]
            .map(|tag| report.line(tag)["covered"] == true);
        assert_eq!(ran, [true, story == "trap", false, false], "{story}: {:?}", run.output);
        assert_eq!(report.line("work")["lanes"] == 64, story == "launch", "{story}");
    }
    if !scene.is_on_vendors_runtime() {
        let run = life.story("launch")?.env("LANECOUNT_EMULATOR_FAIL", "hipHostRegister").finish();
        assert!(run.output.status.success() && warnings(&run).len() == 1, "{:?}", run.output);
        assert_eq!(lanes(&run.profiles), Some(64));
    }
    Ok(())
}

fn running_kernel(scene: &Scene) -> Outcome {
    let run = scene.start(&build(scene))?.arg("collect_while_running").finish();
    assert!(run.output.status.success(), "{:?}", run.output);
    let report = Report::of(&run.profiles);
    report.assert_expected(&run.stdout(), scene);
    assert_eq!(report.missing(), Vec::<String>::new());
    Ok(())
}

/// Of each stream's 50 workgroups, the 25 even ones are counted.
fn sampled(scene: &Scene) -> Outcome {
    let run = scene.start(&build(scene))?.arg("streams").finish();
    assert_eq!(lanes(&run.profiles), Some(25 * (64 + 128)));
    assert_eq!(Report::of(&run.profiles).0["sampled_one_in"], 2);
    Ok(())
}
