//! nvcc's own PTX is read without loss, and assembles with every kind of counter.

use lanecount_profile::device::Detail;
use lanecount_ptx::{Module, Options, instrument};
use lanecount_testkit::{cuda_dir, succeed};

use crate::{Project, stderr};

fn check(program: &str, arch: &str, flags: &str, variants: &[Options]) {
    let project = Project::with_programs();
    let compiled =
        project.plain(&format!("-arch={arch} -ptx {flags} programs/{program} -o plain.ptx"));
    assert!(compiled.status.success(), "{compiled:?}");
    let ptx = project.read("plain.ptx");
    assert_eq!(Module::parse(&ptx).unwrap().to_string(), ptx);

    for options in variants {
        let counted = instrument(&ptx, options).unwrap();
        assert_eq!(counted.manifest.map.unpack().unwrap().not_measured, []);
        std::fs::write(project.path("counted.ptx"), counted.text).unwrap();
        let mut ptxas = project.command(cuda_dir().join("bin/ptxas"), "counted.ptx -O1 -arch");
        let messages = stderr(&succeed(ptxas.arg(arch)));
        assert!(messages.lines().all(|line| line.contains("Stack size")), "{messages}");
    }
}

#[test]
fn marked_code_at_every_detail() {
    let project = Project::with_programs();
    for (options, arch) in [
        ("", "sm_75"),
        ("--detail lanes --sample 2", "sm_100"),
        ("--detail hits --survive-crash", "sm_90"),
        ("--lowering plain", "sm_90"),
    ] {
        project.build(options, &format!("-arch={arch} -std=c++20 -cubin programs/syntax.cu"));
    }
}

#[test]
fn optimised_code_at_every_detail() {
    let waves = Options::default();
    let variants = [
        waves,
        Options { detail: Detail::Lanes, sample_bits: 2, ..waves },
        Options { detail: Detail::Hits, survive_crash: true, ..waves },
        Options { naive: true, ..waves },
    ];
    check("counts.cu", "sm_75", "-lineinfo", &variants);
    check("calls.cu", "sm_120", "-lineinfo", &variants[..2]);
    check("limits.cu", "sm_90", "-lineinfo", &variants[..1]);
}
