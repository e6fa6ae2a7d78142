//! A report on device code, and its comparison with what a program expects.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use lanecount_testkit::{annotations, stdout_of};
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

pub fn place_of(tag: &str) -> (String, u64) {
    TAGS[tag].clone()
}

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
        let (name, line) = spelt_out.unwrap_or_else(|| place_of(tag));
        self.in_file(&name, list).find(|entry| entry["line"] == line).unwrap_or(&Value::Null)
    }

    pub fn line(&self, tag: &str) -> &Value {
        self.at(tag, "lines")
    }

    pub fn missing(&self) -> Vec<String> {
        serde_json::from_value(self.0["missing"].clone()).unwrap()
    }

    /// The conditions of a line, as in `5:59,2:-` for the lanes in which each was true and false.
    fn arms(&self, name: &str, line: u64, only_hits: bool) -> String {
        let arm = |branch: &Value, index: u64| {
            let arm = branch["arms"].as_array().unwrap().iter().find(|arm| arm["arm"] == index);
            arm.map_or("-".into(), |arm| {
                if only_hits {
                    u8::from(arm["covered"] == true).to_string()
                } else {
                    arm["lanes"].to_string()
                }
            })
        };
        let on_line = self.in_file(name, "branches").filter(|branch| branch["line"] == line);
        on_line.map(|it| format!("{}:{}", arm(it, 0), arm(it, 1))).collect::<Vec<_>>().join(",")
    }

    /// Compares with the comments `lanes=`, `arms=` and `compiled=` in one of the programs.
    pub fn assert_annotated(&self, name: &str) {
        let mut wrong = Vec::new();
        for key in ["lanes", "arms", "compiled"] {
            for (line, expected) in annotations(&programs().join(name), key) {
                let found = match key {
                    "arms" => self.arms(name, line, false),
                    _ => self.line(&format!("{name}:{line}"))[key]
                        .to_string()
                        .replace("null", "none"),
                };
                wrong.extend(
                    (found != expected)
                        .then(|| format!("{name}:{line}: {key} {found}, not {expected}")),
                );
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }

    /// `printed` holds lines such as `arms FILE:LINE 5:59,2:3`.
    pub fn assert_arms(&self, printed: &str, only_hits: bool) {
        let as_hits = |arms: &str| -> String {
            let hit = |part: &str| {
                format!(
                    "{}{}",
                    u8::from(!part.starts_with('0')),
                    part.trim_start_matches(char::is_numeric)
                )
            };
            arms.split_inclusive([':', ',']).map(hit).collect()
        };
        let compare = |line: &str| {
            let (place, expected) = line.strip_prefix("arms ")?.split_once(' ')?;
            let (name, number) = place.split_once(':')?;
            let expected = if only_hits { as_hits(expected) } else { expected.into() };
            let found = self.arms(name, number.parse().unwrap(), only_hits);
            Some((found != expected).then(|| format!("{place}: {found}, not {expected}")))
        };
        let results: Vec<Option<String>> = printed.lines().filter_map(compare).collect();
        let wrong: Vec<&str> = results.iter().flatten().map(String::as_str).collect();
        assert!(!results.is_empty() && wrong.is_empty(), "{}", wrong.join("\n"));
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
