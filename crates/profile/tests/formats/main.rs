//! The readers, the writers, `merge` and `show`.

mod against_llvm;
mod damage;
mod generate;
mod merging;
mod round_trip;
mod stock_readers;
mod support;
