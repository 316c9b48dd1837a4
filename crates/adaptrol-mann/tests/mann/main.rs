//! Properties, reference values and real-time behaviour.

mod backstepping;
mod convergence;
mod design;
mod episodic;
mod equations;
mod estimator;
mod every_law;
mod mrac;
mod network;
mod real_time;
mod reference;
mod refusals;
mod support;

#[path = "../../../adaptrol-core/tests/shared/laws.rs"]
mod laws;
#[path = "../../../adaptrol-core/tests/shared/spoil.rs"]
mod spoil;
