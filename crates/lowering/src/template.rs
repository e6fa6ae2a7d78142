//! Fills the files of a `templates/` folder.

use std::fmt::Display;

/// Replaces each `${name}`.
pub fn fill(template: &str, values: &[(&str, &dyn Display)]) -> String {
    let mut pieces = template.split("${");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once('}').expect("a placeholder is closed");
        let (_, value) = values.iter().find(|(key, _)| *key == name).expect("it has a value");
        text.extend([&value.to_string(), rest]);
    }
    text
}
