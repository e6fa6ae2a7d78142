//! Another Rust library in the same program, which brings its own standard library.

#[no_mangle]
pub extern "C" fn neighbour() -> bool {
    std::panic::catch_unwind(|| println!("{:?}", std::env::args())).is_ok()
}
