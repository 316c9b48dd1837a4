#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod continuous;
mod delay;
mod ensemble;
mod error;
mod margin;
pub mod metrics;
mod recorder;
mod reference;
mod sampled;
mod sensor;
mod simulation;
mod statistic;
mod trace;

pub use adaptrol_core::{self, Bounds, FixedStep, Sampled, nalgebra};
pub use adaptrol_ode::{Adaptive, Fixed};
pub use continuous::Continuous;
pub use ensemble::{Quantiles, Random, ensemble, ensemble_in_lanes};
pub use error::{Error, Stopped};
pub use margin::delay_margin;
pub use ndarray;
pub use reference::{Reference, Steps};
pub use simulation::{Instant, Run, Runner, Simulation};
pub use statistic::{Statistic, paired_ratio, proportion};
pub use trace::{Signal, Trace};
