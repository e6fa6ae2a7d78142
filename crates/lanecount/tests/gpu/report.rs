//! A report on device code, and its comparison with what a program expects.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use lanecount_testkit::stdout_of;
use serde_json::Value;

use crate::scene::{Scene, lanecount, programs};

/// For each tag, the name of its file and its line.
static TAGS: LazyLock<BTreeMap<String, (String, u64)>> = LazyLock::new(|| {
    let mut tags = BTreeMap::new();
    for entry in std::fs::read_dir(programs()).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        for (line, number) in std::fs::read_to_string(entry.path()).unwrap().lines().zip(1..) {
            if let Some((_, tag)) = line.strip_suffix(']').and_then(|l| l.rsplit_once("// [")) {
                assert_eq!(tags.insert(tag.into(), (name.clone(), number)), None, "{tag} again");
            }
        }
    }
    tags
});

pub struct Report(pub Value);

impl Report {
    pub fn of(profiles: &Path) -> Self {
        let mut command = lanecount();
        command.args(["report", "--format", "json", "--side", "device"]).arg(profiles);
        Self(serde_json::from_str(&stdout_of(&mut command)).unwrap())
    }

    /// The entries of a file's `list`, such as `lines`.
    pub fn in_file(&self, name: &str, list: &str) -> impl Iterator<Item = &Value> + use<'_> {
        let is_it = |file: &&Value| Path::new(file["path"].as_str().unwrap()).ends_with(name);
        let file = self.0["files"].as_array().unwrap().iter().find(is_it);
        file.map(|file| file[list].as_array().unwrap()).into_iter().flatten()
    }

    /// The entry of `list` for the line with this tag or `FILE:LINE`, or null.
    pub fn at(&self, tag: &str, list: &str) -> &Value {
        let spelt_out =
            tag.split_once(':').map(|(name, line)| (name.into(), line.parse().unwrap()));
        let (name, line) = spelt_out.unwrap_or_else(|| TAGS[tag].clone());
        self.in_file(&name, list).find(|entry| entry["line"] == line).unwrap_or(&Value::Null)
    }

    pub fn line(&self, tag: &str) -> &Value {
        self.at(tag, "lines")
    }

    pub fn missing(&self) -> Vec<String> {
        serde_json::from_value(self.0["missing"].clone()).unwrap()
    }

    /// `printed` holds lines such as `expect TAG LANES [WAVES FULL_WAVES]`.
    pub fn assert_expected(&self, printed: &str, scene: &Scene) {
        let mut expected = BTreeMap::<&str, Vec<u64>>::new();
        for line in printed.lines().filter_map(|line| line.strip_prefix("expect ")) {
            let (tag, counts) = line.split_once(' ').unwrap();
            let counts: Vec<u64> = counts.split(' ').map(|count| count.parse().unwrap()).collect();
            let sums = expected.entry(tag).or_insert_with(|| vec![0; counts.len()]);
            *sums = sums.iter().zip(counts).map(|(sum, count)| sum + count).collect();
        }
        assert!(!expected.is_empty(), "the program expects nothing: {printed}");

        let measured = [("hits", 0), ("lanes", 1)].iter().find(|(name, _)| scene.has_option(name));
        let measured = measured.map_or(3, |&(_, figures)| figures);
        let wrong: Vec<String> = expected
            .iter()
            // An optimiser drops code that cannot run.
            .filter(|(tag, counts)| {
                !(scene.has_option("profile") && counts[0] == 0 && self.line(tag).is_null())
            })
            .filter(|(tag, counts)| !agrees(self.line(tag), counts, measured))
            .map(|(tag, counts)| format!("{tag}: expected {counts:?}, found {}", self.line(tag)))
            .collect();
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}

/// The first `measured` figures are as expected, and the others are null.
fn agrees(line: &Value, counts: &[u64], measured: usize) -> bool {
    let figures = ["lanes", "waves", "full_waves"].map(|name| line[name].as_u64());
    line["covered"] == (counts[0] > 0)
        && figures[..measured].iter().zip(counts).all(|(figure, &count)| *figure == Some(count))
        && figures[measured.max(1)..].iter().all(Option::is_none)
}
