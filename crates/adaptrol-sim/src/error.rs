use crate::Trace;
use adaptrol_core::Entry;
use adaptrol_ode::Cause;
use std::fmt;

/// Why a run or a metric failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting was refused.
    #[error(transparent)]
    Setting(#[from] adaptrol_core::Error),
    /// The noise or the quantisation has a negative entry.
    #[error("the {0} has a negative entry")]
    Negative(&'static str),
    /// The controller refused a sample or faulted.
    #[error("the controller stopped at t = {time} s: {cause}")]
    Controller {
        /// The time of the sample.
        time: f64,
        /// The controller's error.
        cause: adaptrol_core::Error,
    },
    /// The equations could not be integrated further.
    #[error("the run stopped at t = {time} s: {cause}")]
    Integration {
        /// The time of the last good state.
        time: f64,
        /// The integrator's error.
        cause: Cause,
    },
    /// The plant's state passed the [divergence limit](crate::Simulation::with_divergence_limit).
    #[error("the run diverged at t = {time} s: {entry} passed the divergence limit of {limit:e}")]
    Diverged {
        /// The time of the sample.
        time: f64,
        /// The first entry beyond the limit.
        entry: Entry,
        /// The limit.
        limit: f64,
    },
    /// The trace would hold more than 2²⁸ numbers.
    #[error(
        "a trace of {rows} samples of {columns} numbers would need more than 2 GiB; \
         shorten the run or record less of it"
    )]
    TraceTooLarge {
        /// The number of samples.
        rows: usize,
        /// The numbers in each.
        columns: usize,
    },
    /// A law named other signals than at its first sample.
    #[error("the law's signals changed in number or size at t = {time} s")]
    SignalsChanged {
        /// The time of the sample.
        time: f64,
    },
    /// The trace has no such signal.
    #[error("the trace has no signal {name:?}; it has {}", known.join(", "))]
    UnknownSignal {
        /// The name asked for.
        name: String,
        /// The names that exist.
        known: Vec<String>,
    },
}

impl Error {
    /// Whether the loop itself failed, which is a result, rather than how it was set up.
    pub fn is_divergence(&self) -> bool {
        use adaptrol_core::Error::{Diverged, Fault, NonFinite};
        match self {
            Self::Controller { cause, .. }
            | Self::Integration { cause: Cause::Input(cause), .. } => {
                matches!(cause, Diverged { .. } | Fault(_) | NonFinite(_))
            }
            Self::Integration { .. } | Self::Diverged { .. } => true,
            _ => false,
        }
    }
}

impl<S> From<adaptrol_ode::Error<S>> for Error {
    fn from(error: adaptrol_ode::Error<S>) -> Self {
        Self::Integration { time: error.time, cause: error.cause }
    }
}

/// A run that ended early, with what it had recorded.
#[derive(Clone, PartialEq, thiserror::Error)]
#[error("{cause}")]
#[non_exhaustive]
pub struct Stopped {
    /// Why it ended.
    pub cause: Error,
    /// Every sample before that.
    pub trace: Box<Trace>,
}

// A whole trace would bury the cause in the message of an `unwrap`.
impl fmt::Debug for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stopped").field("cause", &self.cause).finish_non_exhaustive()
    }
}

impl From<Stopped> for Error {
    fn from(stopped: Stopped) -> Self {
        stopped.cause
    }
}
