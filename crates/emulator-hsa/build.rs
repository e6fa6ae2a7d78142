use std::env;

fn main() {
    let folder = env::var("CARGO_MANIFEST_DIR").expect("cargo sets it");
    println!("cargo::rerun-if-changed=versions.map");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libhsa-runtime64.so.1");
    // The queues' threads must outlive a `dlclose` of the last user.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // Only LLD, which Rust uses on this target, takes a second version script beside rustc's own.
    if env::var("TARGET").as_deref() == Ok("x86_64-unknown-linux-gnu") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,--version-script={folder}/versions.map");
    }
}
