#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

mod adaptive;
mod error;
#[cfg(feature = "std")]
mod event;
mod fixed;
mod jumps;
mod method;
mod problem;
#[cfg(feature = "std")]
mod samples;
mod stepper;

#[cfg(feature = "stiff")]
pub use adaptive::Stiff;
pub use adaptive::{Adaptive, EighthOrder, FifthOrder};
pub use adaptrol_core::{
    self, Entry, Error as InputError, Field, FixedStep, Float, Real, State, impl_state, nalgebra,
};
pub use error::{Cause, Error};
#[cfg(feature = "std")]
pub use event::{Crossing, Event, Events};
pub use fixed::Fixed;
pub use method::{Counts, Method};
pub use problem::{Problem, Solution};
#[cfg(feature = "std")]
pub use samples::{Samples, grid};
pub use stepper::Stepper;
