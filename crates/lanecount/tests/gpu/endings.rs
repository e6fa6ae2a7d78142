//! The program ends as it would have, and its counts are saved or said to be missing.

use std::os::unix::process::ExitStatusExt;

use crate::Outcome;
use crate::life::{Life, lanes};
use crate::report::Report;
use crate::scene::{Run, lanecount_path};

const SIGNALS: [(&str, i32); 4] = [("1", 1), ("2", 2), ("13", 13), ("15", 15)];
const SIGKILL: i32 = 9;
const SIGTERM: i32 = 15;

pub fn with_counts(life: &Life) -> Outcome {
    let stories = [
        ("_exit", "", Some(3), None),
        ("exec", "", Some(4), None),
        ("own_handler", "", Some(7), None),
        ("chained_handler", "", None, Some(SIGTERM)),
        ("restoring_handler", "", None, Some(SIGTERM)),
        ("written_then_killed", "", None, Some(SIGKILL)),
        ("loader_is_locked", "", Some(0), None),
        ("launch_in_exit_handler", "", Some(0), None),
    ];
    let by_signal = SIGNALS.map(|(word, signal)| ("signal", word, None, Some(signal)));
    // The vendors' own threads never end.
    let by_thread =
        (!life.scene.is_on_vendors_runtime()).then_some(("thread_exit", "", Some(0), None));
    for (story, word, code, signal) in stories.into_iter().chain(by_signal).chain(by_thread) {
        let Run { output, profiles } = life.story(story)?.arg(word).finish();
        let status = (output.status.code(), output.status.signal());
        assert_eq!(status, (code, signal), "{story} {word}: {output:?}");
        let missing = Report::of(&profiles).missing();
        assert_eq!((lanes(&profiles), missing), (Some(64), vec![]), "{story} {word}");
    }
    Ok(())
}

pub fn without_counts(life: &Life) -> Outcome {
    for story in ["sigkill", "trap", "first_launch_traps", "abort_at_once"] {
        let launch = life.story(story)?;
        let folder = launch.profiles.to_str().unwrap().to_owned();
        let run = launch.after(&[lanecount_path(), "run", "-o", &folder, "--"]).finish();
        let summary = String::from_utf8_lossy(&run.output.stderr);
        assert!(summary.contains("program (process "), "{story}: {summary}");
        // Its lines stay in the total, with no count.
        let report = Report::of(&run.profiles);
        for line in ["work", "before_trap"].map(|tag| report.line(tag)) {
            assert!(line["covered"] == false && line["lanes"].is_null(), "{story}: {line}");
        }
    }
    Ok(())
}

/// The dump waits for a reader, which comes only once another thread has launched.
pub fn dump_holds_up_no_launch(life: &Life) -> Outcome {
    let target = if life.scene.route.is_cuda() { "sm_90" } else { life.scene.route.name() };
    let launch = life.story("blocked_dump")?;
    let file = launch.profiles.join(format!("{target}.host.profraw"));
    life.scene.verify(launch.arg(file.display()));
    Ok(())
}
