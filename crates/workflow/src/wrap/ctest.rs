//! Asks ctest for a build's tests.

use std::io;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;

#[derive(Deserialize)]
struct Listing {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
}

/// In the order of their numbers.
pub fn ctest_names(build: &Path) -> io::Result<Vec<String>> {
    if !build.join("CTestTestfile.cmake").exists() {
        return Err(io::Error::other(format!("{} is no build folder with tests", build.display())));
    }
    let output = Command::new("ctest").arg("--show-only=json-v1").current_dir(build).output();
    let output = output.map_err(|error| io::Error::other(format!("cannot run ctest: {error}")))?;
    let listing: Listing = serde_json::from_slice(&output.stdout).map_err(|_| {
        let said = String::from_utf8_lossy(&output.stderr);
        io::Error::other(format!("ctest does not list the tests in {}: {said}", build.display()))
    })?;
    Ok(listing.tests.into_iter().map(|test| test.name).collect())
}
