//! Clang's coverage mapping, as variables of the module.

use std::collections::BTreeMap;

use lanecount_profile::coverage::{Mapping, decode_filenames, decode_function};

use crate::Result;
use crate::increments::integer;
use crate::syntax::{Kind, Module, Statement, unescape};

const FILES_SECTION: &str = r#""__llvm_covmap""#;
const FUNCTIONS_SECTION: &str = r#""__llvm_covfun""#;

#[derive(Default)]
pub struct CoverageRecords {
    /// Empty if the module has no mapping.
    pub paths: Vec<String>,
    /// By the hash of the function's name.
    pub functions: BTreeMap<u64, CoverageRecord>,
}

pub struct CoverageRecord {
    pub variable: String,
    pub mapping: Mapping,
}

impl CoverageRecords {
    pub fn read(module: &Module) -> Result<Self> {
        let mut records = Self::default();
        for statement in module.statements().filter(|statement| statement.text.starts_with('@')) {
            let variable = statement.defined().unwrap_or_default().to_owned();
            match statement.after("section") {
                Some(FILES_SECTION) => {
                    records.paths =
                        decode_filenames(&bytes(statement)).map_err(|e| statement.error(e))?;
                }
                Some(FUNCTIONS_SECTION) => {
                    let name_hash =
                        statement.each_after("i64").find_map(integer).unwrap_or_default();
                    let mapping =
                        decode_function(&bytes(statement)).map_err(|e| statement.error(e))?;
                    records.functions.insert(name_hash, CoverageRecord { variable, mapping });
                }
                _ => {}
            }
        }
        Ok(records)
    }

    /// All the variables of the mapping.
    pub fn variables(module: &Module) -> impl Iterator<Item = String> {
        let is_mapping = |variable: &&Statement| {
            matches!(variable.after("section"), Some(FILES_SECTION | FUNCTIONS_SECTION))
        };
        module.statements().filter(is_mapping).filter_map(Statement::defined).map(Into::into)
    }
}

fn bytes(variable: &Statement) -> Vec<u8> {
    unescape(variable.first(Kind::String).unwrap_or_default())
}
