#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

mod builder;
mod model;

pub use adaptrol_core::{self, nalgebra};
pub use builder::ModelBuilder;
pub use model::ReferenceModel;

/// Why a controller or its reference model could not be designed.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DesignError {
    /// A setting was refused.
    #[error(transparent)]
    Setting(#[from] adaptrol_core::Error),
    /// The Riccati or Lyapunov equation of the design has no solution.
    #[error("the baseline cannot be designed: {0}")]
    Equation(#[from] adaptrol_riccati::Error),
    /// The given gain leaves a pole of `A − BK`, with this real part, outside the left half-plane.
    #[error("the gain K does not stabilise the plant: A − BK has a pole with real part {0}")]
    Unstable(f64),
    /// No constant input holds the tracked outputs at an arbitrary reference.
    #[error("the inputs cannot hold the tracked outputs: the plant has a zero at the origin")]
    CannotTrack,
}
