#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

mod approximator;
mod backstepping;
mod baseline;
mod each;
mod envelope;
mod episodic;
mod learning;
mod memory;
mod mrac;
mod network;
mod numeric;

pub use adaptrol_core::{self, Bounds, Motion, Sampled, nalgebra};
pub use adaptrol_design::{DesignError, ModelBuilder, ReferenceModel};
pub use approximator::{Approximator, Forward, Layout, Weights};
pub use backstepping::{Backstepping, BacksteppingState};
pub use each::Each;
pub use envelope::Envelope;
pub use episodic::{Episodes, Episodic, EpisodicState};
pub use learning::{Learning, Projection};
pub use memory::Memory;
pub use mrac::{Mrac, MracState};
pub use network::Network;
