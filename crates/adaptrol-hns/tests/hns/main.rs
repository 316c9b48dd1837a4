//! Properties and behaviour of every law in the crate.

mod common;
mod controller;
mod convergence;
mod equations;
mod every_law;
mod identification;
mod learning;
mod neocortex;
mod published;
mod robot;
mod runner;
mod striatum;

#[path = "../../../adaptrol-core/tests/shared/laws.rs"]
mod laws;
#[path = "../../../adaptrol-core/tests/shared/spoil.rs"]
mod spoil;
