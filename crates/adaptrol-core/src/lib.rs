#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

mod bounds;
pub mod check;
pub mod dense;
mod error;
#[cfg(feature = "std")]
pub mod lanes;
mod law;
mod manipulator;
mod plant;
mod real;
mod regressor;
mod sampled;
mod size;
mod state;
mod step;

pub use bounds::Bounds;
pub use error::{Entry, Error};
pub use law::{ContinuousLaw, DiscreteLaw, Law, Motion, Period, Sample, Signals};
pub use manipulator::{
    Joints, Manipulator, Phase, join_state, manipulator_coefficients, split_state,
};
pub use nalgebra;
pub use plant::{Coefficients, Plant, Sdc};
pub use real::{Float, Real};
pub use regressor::{MomentumForm, Regressor};
pub use sampled::{Checkpoint, Sampled};
pub use size::{Size, With};
pub use state::{Empty, Field, State};
pub use step::FixedStep;
