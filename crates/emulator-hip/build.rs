use std::env;

fn main() {
    let folder = env::var("CARGO_MANIFEST_DIR").expect("cargo sets it");
    println!("cargo::rerun-if-changed=versions.map");
    if env::var_os("CARGO_CFG_UNIX").is_none() {
        return;
    }
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libamdhip64.so.5");
    // The exit handler and the devices' memory must outlive a `dlclose` of the last user.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // Only LLD, which Rust uses on this target, takes a second version script beside rustc's own.
    if env::var("TARGET").as_deref() == Ok("x86_64-unknown-linux-gnu") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,--version-script={folder}/versions.map");
    }
}
