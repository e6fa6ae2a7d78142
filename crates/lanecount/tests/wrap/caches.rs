//! A rebuild hits the cache, unless anything that shapes the object has changed.

use std::fs;
use std::process::Command;

use lanecount_testkit::{stdout_of, succeed};
use serde_json::Value;

use crate::{HIP_FLAGS, LANECOUNT, Project, build};

pub fn ccache_hits(project: &Project) -> u64 {
    let mut ccache = project.command("ccache", "--print-stats");
    let statistics = stdout_of(ccache.env("CCACHE_DIR", project.path("cache")));
    let hits = statistics.lines().filter_map(|line| line.split_once("_cache_hit\t"));
    hits.map(|(_, count)| count.parse::<u64>().unwrap()).sum()
}

/// `compile` builds `source`, and `hits` counts the cache's hits so far.
fn assert_hits_and_misses(
    project: &Project,
    source: &str,
    compile: impl Fn() -> Command,
    hits: impl Fn() -> u64,
) {
    let lanecount = project.path("lanecount");
    // By another process, since a file that this one has open for writing cannot be started.
    succeed(project.command("cp", "").arg(LANECOUNT).arg(&lanecount));
    let wrap =
        |options| succeed(&mut project.command(&lanecount, &format!("wrap shims {options}")));
    let is_hit = |command: &mut Command| {
        let before = hits();
        build(command);
        hits() > before
    };
    let object = || fs::read(project.path("out.o")).unwrap();

    wrap("");
    assert!(!is_hit(&mut compile()));
    let first = object();
    fs::remove_file(project.path("out.o")).unwrap();
    wrap("");
    assert!(is_hit(&mut compile()), "nothing changed");
    assert!(object() == first);

    wrap("--mode profile");
    assert!(!is_hit(&mut compile()), "an option changed");
    assert!(object() != first);
    succeed(project.command("touch", "").arg(&lanecount));
    assert!(!is_hit(&mut compile()), "lanecount changed, and `wrap` did not run again");
    project.append(source, "// The tokens stay the same.");
    assert!(!is_hit(&mut compile()), "a comment changed");

    fs::write(project.path("lanecount.toml"), "").unwrap();
    wrap("");
    build(&mut compile());
    let by_default = object();
    fs::write(project.path("lanecount.toml"), "cc.detail = 'hits'").unwrap();
    assert!(!is_hit(&mut compile()), "lanecount.toml changed, and `wrap` did not run again");
    assert!(object() != by_default);
}

fn with_ccache(compiler: &str, flags: &str) {
    let project = Project::new();
    let compile = || {
        let mut ccache = project.command("ccache", "");
        ccache.arg(project.path("shims").join(compiler)).args(flags.split(' '));
        ccache.args(["-c", "odd.cu", "-o", "out.o"]).env("CCACHE_DIR", project.path("cache"));
        ccache
    };
    assert_hits_and_misses(&project, "odd.cu", compile, || ccache_hits(&project));
}

#[test]
fn ccache_with_hip() {
    with_ccache("clang++", &HIP_FLAGS.replace("-xhip", "-x hip"));
}

#[test]
fn ccache_with_nvcc() {
    with_ccache("nvcc", "-arch=sm_90");
}

/// An sccache server of this test's own.
struct Server<'a> {
    project: &'a Project,
    port: u16,
}

impl<'a> Server<'a> {
    fn start(project: &'a Project) -> Self {
        let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let server = Self { project, port: free.port() };
        succeed(&mut server.command("--start-server"));
        server
    }

    fn command(&self, words: &str) -> Command {
        let mut sccache = self.project.command("sccache", words);
        sccache.env("SCCACHE_SERVER_PORT", self.port.to_string());
        sccache.env("SCCACHE_DIR", self.project.path("cache"));
        sccache
    }

    fn hits(&self) -> u64 {
        let text = stdout_of(&mut self.command("--show-stats --stats-format json"));
        let statistics: Value = serde_json::from_str(&text).unwrap();
        let by_language = statistics["stats"]["cache_hits"]["counts"].as_object().unwrap();
        by_language.values().map(|count| count.as_u64().unwrap()).sum()
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        let _ = self.command("--stop-server").output();
    }
}

/// Host code, since Debian's sccache is too old to cache HIP.
#[test]
fn sccache_with_clang() {
    let project = Project::new();
    let server = Server::start(&project);
    let compile = || {
        let mut sccache = server.command("");
        sccache.arg(project.path("shims/clang++")).args(["-c", "both.cpp", "-o", "out.o"]);
        sccache
    };
    assert_hits_and_misses(&project, "both.cpp", compile, || server.hits());
}

#[test]
fn a_clean_rebuild_from_ccache_keeps_nvccs_host_lines() {
    let project = Project::new();
    project.wrap("");
    project
        .append("main.cu", "int main(int count, char **) {\n  if (count > 1)\n    return 1;\n}\n");
    let [first, second] = [0, 1].map(|hits| {
        let mut ccache = project.command("ccache", "");
        ccache.arg(project.path("shims/nvcc")).args(["-c", "main.cu"]);
        succeed(ccache.env("CCACHE_DIR", project.path("cache")));
        assert_eq!(ccache_hits(&project), hits);
        let mut link = project.command(project.path("shims/nvcc"), "main.o");
        succeed(link.arg(&lanecount_testkit::nvcc().link[0]));
        succeed(&mut project.command(crate::LANECOUNT, "run -o p ./a.out"));
        let report = stdout_of(
            &mut project.command(crate::LANECOUNT, "report --add-gcov . --format lcov p"),
        );
        succeed(&mut project.command("rm", "-r main.o a.out p"));
        report
    });
    assert!(first.contains("DA:2,1\nDA:3,0\n"), "{first}");
    assert_eq!(first, second);
}
