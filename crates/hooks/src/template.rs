//! The files in `templates`, whose holes are written `${name}`.

pub fn fill(template: &str, holes: &[(&str, &str)]) -> String {
    let fill_one =
        |text: String, (hole, value): &(&str, &str)| text.replace(&format!("${{{hole}}}"), value);
    holes.iter().fold(template.into(), fill_one)
}
