#![doc = include_str!("../README.md")]

mod experience_inference;
mod frame;
mod studies;
mod working_memory;

use frame::Kind;
pub use frame::{Error, Options, Suite};

/// Every figure and table of both papers.
pub const REPRODUCTION: Suite = Suite {
    kind: Kind::Reproduction,
    title: "Reproduction of two papers on adaptive and optimal control",
    notice: "The papers' figure images were not available: the panels and block diagrams were \
             inferred from the text and captions. Every verdict is computed from the runs shown.",
    groups: &[experience_inference::PAPER, working_memory::PAPER],
};

/// The comparisons that go beyond the papers.
pub const STUDIES: Suite = Suite {
    kind: Kind::Studies,
    title: "Studies beyond the papers",
    notice: "Every result comes from simulation, and every verdict is computed from the runs \
             shown. For each metric, lower is better.",
    groups: &[studies::STUDIES],
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/new-law.md")]
struct Tutorial;
