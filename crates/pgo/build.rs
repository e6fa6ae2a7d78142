//! Builds the library with which `tune` times kernels.

fn main() {
    const SOURCES: [&str; 3] = ["src/tune/timer.c", "src/tune/launches.c", "src/tune/hip_timer.c"];
    SOURCES.iter().for_each(|source| println!("cargo::rerun-if-changed={source}"));
    if std::env::var_os("CARGO_CFG_UNIX").is_none() {
        return;
    }
    let out = std::env::var("OUT_DIR").expect("cargo sets it");
    let mut compiler = cc::Build::new().opt_level(2).debug(false).get_compiler().to_command();
    compiler.args(SOURCES).args(["-shared", "-ldl", "-pthread", "-o", &format!("{out}/timer.so")]);
    assert!(compiler.status().is_ok_and(|status| status.success()), "{compiler:?} failed");
}
