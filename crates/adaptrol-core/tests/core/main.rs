//! Properties and refusals of the core vocabulary.

mod checks;
mod dense;
mod lanes;
mod pi;
mod sampled;
mod states;
