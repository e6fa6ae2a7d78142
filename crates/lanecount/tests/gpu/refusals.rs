//! What the CUDA emulator stops at, and what it then says.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use lanecount_testkit::succeed;

use crate::report::place_of;
use crate::route::{CUDA, NVCC};
use crate::scene::{Run, Scene, Skipped, programs};
use crate::{Case, Outcome};

const SIGABRT: i32 = 6;

pub fn cases() -> Vec<Case> {
    vec![Case::new("faults", faults, CUDA), Case::new("cannot_run", cannot_run, NVCC)]
}

fn only_emulated(scene: &Scene) -> Outcome {
    scene.is_emulated().then_some(()).ok_or_else(|| Skipped("it tests the emulator".into()))
}

fn assert_says(run: &Run, words: &[&str]) {
    let said = String::from_utf8_lossy(&run.output.stderr);
    assert!(words.iter().all(|word| said.contains(word)), "{words:?} are not all in: {said}");
}

fn faults(scene: &Scene) -> Outcome {
    only_emulated(scene)?;
    let program = scene.build("faults.cu");
    for (fault, message) in [
        ("bounds", "offset 16 of an allocation of 16 bytes"),
        ("alignment", "misaligned"),
        ("freed", "freed"),
        ("host", "memory fault"),
        ("shared_bounds", "offset 32 of shared memory"),
        ("stack", "stack overflow"),
        ("barrier", "can never complete"),
        ("lacking", "tex.1d"),
    ] {
        let run = scene.start(&program)?.arg(fault).finish();
        let (file, line) = place_of(fault);
        assert_says(&run, &[message, &format!("{file}:{line}")]);
        assert_eq!(run.output.status.signal(), Some(SIGABRT), "{fault}");
    }
    for (fault, error) in
        [("assertion", "cudaErrorAssert\n"), ("registers", "cudaErrorLaunchOutOfResources\n")]
    {
        assert_eq!(scene.start(&program)?.arg(fault).finish().stdout(), error);
    }
    Ok(())
}

fn cannot_run(scene: &Scene) -> Outcome {
    only_emulated(scene)?;
    let (nvcc, program) = (&scene.compiler, scene.folder.join("plain"));
    let library = lanecount_testkit::cuda_dir().join("lib");
    for (flags, cause) in [
        (["-cudart=static", "-arch=sm_90"], "static runtime"),
        (["-cudart=none", "-gencode=arch=compute_90,code=sm_90"], "no PTX"),
    ] {
        let mut build = Command::new(&nvcc.program);
        build.args(flags).arg(programs().join("faults.cu")).arg("-L").arg(&library);
        build.args((flags[0] == "-cudart=none").then_some("-l:libcudart.so.13"));
        succeed(build.arg("-o").arg(&program));
        let run = scene.start(&program)?.arg("bounds").finish();
        assert_says(&run, &[cause, "lanecount cc --emulate"]);
        assert_eq!(run.output.status.code(), Some(1));
    }
    Ok(())
}
