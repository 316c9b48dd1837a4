#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

mod controller;
mod cost;
pub mod hippocampus;
mod migrated;
pub mod neocortex;
mod published;
mod setup;
pub mod striatum;
mod target;

pub use adaptrol_core::{self, Bounds, Motion, Sampled, nalgebra};
pub use controller::{Controller, ControllerState};
pub use cost::Cost;
pub use migrated::Migrated;
pub use published::{Published, PublishedState};
pub use setup::Setup;
pub use target::{Goal, Target};

#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../../../docs/real-time.md")]
struct RealTimeGuide;
