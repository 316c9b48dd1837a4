#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

mod actuator;
pub mod aircraft;
mod benchmarks;
mod closure;
mod linear;
#[cfg(feature = "num-dual")]
mod linearise;
mod perturbation;
mod robot;
mod schedule;
mod strict_feedback;
mod two_link;
mod uncertainty;
#[cfg(feature = "urdf")]
mod urdf;

pub use actuator::Lagged;
pub use adaptrol_core::{self, Plant, nalgebra};
pub use benchmarks::{CartPole, Pendulum, VanDerPol, WingRock};
pub use closure::FnPlant;
pub use linear::Linear;
#[cfg(feature = "num-dual")]
pub use linearise::linearise;
#[cfg(feature = "num-dual")]
pub use num_dual::Dual64;
pub use perturbation::Perturbation;
pub use robot::{Body, Inertia, Payload, Robot, RobotError, RobotSize};
pub use schedule::{Jumps, Schedule};
pub use strict_feedback::StrictFeedback;
pub use two_link::{Link, TwoLinkArm};
pub use uncertainty::{Forced, Matched};
#[cfg(feature = "urdf")]
pub use urdf::{Urdf, UrdfError};

/// The URDF of a six-joint collaborative arm with a reach of 0.9 m, rated for 5 kg. Payloads attach
/// to its link `tool`. It describes no real product.
pub const SIX_JOINT_URDF: &str = include_str!("../six_joint.urdf");

#[cfg(all(doctest, feature = "num-dual", feature = "urdf"))]
#[doc = include_str!("../../../docs/plants.md")]
struct Manual;
