//! Properties and refusals of the core vocabulary.

mod checks;
mod dense;
mod lanes;
mod models;
mod pi;
mod sampled;
mod states;
