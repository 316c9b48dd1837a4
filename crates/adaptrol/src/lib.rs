#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod command;
mod comparison;
mod controllers;
mod erased;
mod error;
mod experiment;
mod expression;
mod file;
mod folder;
mod machine;
mod model;
mod nominal;
mod scenario;
mod scoring;
mod sweep;
mod template;

pub use adaptrol_sim::{Statistic, Trace};
pub use comparison::{Comparison, Outcome};
pub use error::Error;
pub use scenario::Scenario;
pub use scoring::Metric;
pub use sweep::{Shard, SweepOptions, SweepSummary, merge};
pub use template::{TEMPLATES, write_template};
