use std::process::Command;

use lanecount_testkit::{cuda_clang, succeed, workspace};

use super::pick;

#[test]
fn names_pick_items_in_the_table_s_order() {
    let choose = |wanted: &[&str]| {
        let wanted: Vec<_> = wanted.iter().map(|name| name.to_string()).collect();
        pick(vec!["a", "b", "c"], &wanted, "letter", |name| name).map_err(|e| e.to_string())
    };
    assert_eq!(choose(&[]).unwrap(), ["a", "b", "c"]);
    assert_eq!(choose(&["c", "a"]).unwrap(), ["a", "c"]);
    assert_eq!(choose(&["d"]).unwrap_err(), "no letter `d`: choose from a, b, c");
}

#[test]
fn the_register_benchmark_is_at_the_limit() {
    let folder = tempfile::tempdir().unwrap();
    let output = succeed(
        cuda_clang()
            .command()
            .args(["-O3", "--cuda-device-only", "-Xcuda-ptxas", "-v", "-c", "-o"])
            .arg(folder.path().join("registers.cubin"))
            .arg(workspace().join("bench/programs/registers.cu")),
    );
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(log.contains("Used 63 registers") || log.contains("Used 64 registers"), "{log}");
}

#[test]
fn the_script_passes_its_own_tests() {
    let mut python = Command::new("python3");
    succeed(python.args(["-B", "-m", "unittest"]).current_dir(workspace().join("bench")));
}
