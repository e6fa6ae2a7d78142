//! Turns counts into advice for a compiler, and keeps the advice that measures faster.

mod advice;
mod feedback;
mod launch;
pub mod llvm;
mod profiles;
pub mod ptx;
mod tune;
mod tuning;

pub use advice::{Advice, AdvisedKernel, BlockCounts, Guide, Guided, Outline, Weights, symbol_of};
pub use feedback::{Feedback, FeedbackError};
pub use launch::Launch;
pub use profiles::Profiles;
pub use tune::{Progress, Tune, TuneError};
pub use tuning::Tuning;
