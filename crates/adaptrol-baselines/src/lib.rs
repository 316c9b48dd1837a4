#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

mod combined;
mod computed_torque;
mod estimator;
mod features;
mod l1;
mod lqr;
mod mrac;
mod pid;
mod pid_gains;

pub use adaptrol_core::{self, Bounds, Motion, Sampled, nalgebra};
pub use adaptrol_design::{DesignError, ModelBuilder, ReferenceModel};
pub use combined::{Combined, CombinedGains, CombinedState};
pub use computed_torque::ComputedTorque;
pub use estimator::{Estimate, Estimator};
pub use features::{Features, LinearFeatures, RadialBasis};
pub use l1::{L1, L1State};
pub use lqr::{IntegralLqr, Lqr};
pub use mrac::{Mrac, MracState};
pub use pid::{JointPid, Pid, PidState};
pub use pid_gains::PidGains;
