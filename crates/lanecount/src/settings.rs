//! `lanecount.toml`, whose entries stand in for options that were not given.

use std::any::TypeId;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};
use lanecount_workflow::SETTINGS_VARIABLE;
use toml::{Table, Value};

const NAME: &str = "lanecount.toml";
const SECTIONS: [&str; 3] = ["cc", "run", "report"];

/// The nearest one, up to the top of the work tree.
pub fn find() -> Option<PathBuf> {
    if let Some(named) = std::env::var_os(SETTINGS_VARIABLE) {
        return std::path::absolute(named).ok();
    }
    for folder in std::env::current_dir().ok()?.ancestors() {
        if folder.join(NAME).is_file() {
            return Some(folder.join(NAME));
        } else if folder.join(".git").exists() {
            break;
        }
    }
    None
}

/// Parses a command line, with what the file adds to it.
pub fn parse(cli: fn() -> Command, mut words: Vec<OsString>) -> Result<ArgMatches> {
    let matches = cli().get_matches_from(&words);
    let (name, given) = matches.subcommand().expect("clap requires one");
    // `wrap` takes nothing from the file, but shows its mistakes before a build does.
    let Some(file) = (SECTIONS.contains(&name) || name == "wrap").then(find).flatten() else {
        return Ok(matches);
    };
    let place = || file.display().to_string();
    words.splice(2..2, options(&cli(), &file, name, given).with_context(place)?);
    cli().try_get_matches_from(words).or_else(|error| {
        let message = error.to_string();
        let first = message.split("\n\n").next().unwrap_or_default();
        bail!("{}: {}", place(), first.trim_start_matches("error: "))
    })
}

fn options(cli: &Command, file: &Path, running: &str, given: &ArgMatches) -> Result<Vec<OsString>> {
    let is_given = |option: &Arg| {
        given
            .value_source(option.get_id().as_str())
            .is_some_and(|it| it != ValueSource::DefaultValue)
    };
    let mut all = Vec::new();
    for (section, entries) in std::fs::read_to_string(file)?.parse::<Table>()? {
        let command = cli.find_subcommand(&section).filter(|_| SECTIONS.contains(&&*section));
        let (Some(command), Value::Table(entries)) = (command, entries) else {
            bail!("`{section}` is unknown; options go under [cc], [run] or [report]");
        };
        for (key, value) in entries {
            let option = command.get_arguments().find(|it| it.get_long() == Some(&key));
            let option = option.with_context(|| format!("[{section}] has no option `{key}`"))?;
            let words = words(option, value, file).with_context(|| format!("[{section}] {key}"))?;
            let mut rivals = command.get_arg_conflicts_with(option).into_iter().chain([option]);
            if section == running && !rivals.any(is_given) {
                all.extend(words);
            }
        }
    }
    Ok(all)
}

fn words(option: &Arg, value: Value, file: &Path) -> Result<Vec<OsString>> {
    let flag = format!("--{}", option.get_long().unwrap_or_default());
    let values = match (option.get_action(), value) {
        (ArgAction::SetTrue, Value::Boolean(is_on)) => {
            return Ok(Vec::from_iter(is_on.then(|| flag.into())));
        }
        (ArgAction::SetTrue, _) => bail!("give true or false"),
        (ArgAction::Append, Value::Array(values)) => values,
        (_, value) => vec![value],
    };
    let is_path = option.get_value_parser().type_id() == TypeId::of::<PathBuf>();
    let word = |value| {
        let mut word = OsString::from(format!("{flag}="));
        match value {
            Value::String(text) if is_path => word.push(file.parent().unwrap_or(file).join(text)),
            Value::String(text) => word.push(text),
            Value::Integer(number) => word.push(number.to_string()),
            Value::Float(number) => word.push(number.to_string()),
            other => bail!("give a string or a number, not this {}", other.type_str()),
        }
        Ok(word)
    };
    values.into_iter().map(word).collect()
}
