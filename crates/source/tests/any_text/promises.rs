//! What must hold for any text at all. The fuzz target checks the same.

use lanecount_profile::device::{Detail, Mode, PackedMap, SourceMap};
use lanecount_source::{
    Conditionals, Instance, Language, Macros, Marked, Options, ProjectFile, includes,
};

/// Takes `written` for the user's file, and `preprocessed` for what the preprocessor made of it.
/// Returns the number of sites that the host's side got.
pub fn check(written: &[u8], preprocessed: &[u8]) -> u32 {
    let mut project =
        |path: &str, _| Some(ProjectFile { path: path.into(), text: Some(written.into()) });

    let (mut conditionals, mut macros) = (Conditionals::default(), Macros::default());
    let probe = conditionals.probe(written);
    conditionals.learn(&String::from_utf8_lossy(&probe));
    macros.add(written);
    assert!(includes(written).all(|include| written.get(include.bytes).is_some()));
    let mut marked = Marked::new(Options::device(true, false));
    marked.add_written(("a.cu", written), &mut conditionals, &macros, &mut project);
    check_marks(&marked, written);

    let text = [b"# 1 \"a.cu\"\n", preprocessed].concat();
    let sides =
        [Options::device(true, false), Options::host(Language::C), Options::host(Language::Cuda)];
    let [.., host] =
        sides.map(|options| Marked::of_preprocessed(&text, options, &mut project)).map(|marked| {
            check_marks(&marked, &text);
            marked.sites()
        });
    host
}

fn check_marks(marked: &Marked, text: &[u8]) {
    let edited = marked.apply(0, text);
    let mut rest = edited.iter();
    assert!(text.iter().all(|byte| rest.any(|it| it == byte)), "an edit has removed text");
    let lines = |text: &[u8]| text.split(|&byte| byte == b'\n').count();
    assert_eq!(lines(&edited), lines(text));

    let functions = marked.functions.iter().enumerate().filter(|(_, it)| it.has_marks());
    let instances: Vec<Instance> = functions
        .map(|(function, it)| Instance {
            function,
            first_site: it.first_site,
            ..Instance::default()
        })
        .collect();
    let mut map = SourceMap::empty("sm_90", 32, Mode::Coverage);
    marked.describe(&instances, Detail::Waves, &mut map);
    assert_eq!(PackedMap::pack(&map).unpack().unwrap(), map);
}
