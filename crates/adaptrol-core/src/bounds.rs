use crate::{Error, Float, State};
use nalgebra::{SimdPartialOrd, SimdValue};

/// The box in which a command must lie.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds<U>(Option<(U, U)>);

impl<U: State> Bounds<U> {
    /// No bounds.
    pub const fn none() -> Self {
        Self(None)
    }

    /// The lower and upper bounds, if there are any.
    #[inline]
    pub fn range(&self) -> Option<(&U, &U)> {
        self.0.as_ref().map(|(lower, upper)| (lower, upper))
    }

    /// The nearest command inside the box. A NaN stays a NaN.
    #[inline(always)]
    pub fn clamp(&self, mut command: U) -> U {
        // `zip`, unlike `combined`, tolerates bounds of the wrong size until `check` reports them.
        if let Some((lower, upper)) = self.range() {
            command.zip([lower, upper], &mut |command, [lower, upper]| {
                for (u, (&lower, &upper)) in command.iter_mut().zip(lower.iter().zip(upper)) {
                    *u = lower.select(u.simd_lt(lower), upper.select(u.simd_gt(upper), *u));
                }
            });
        }
        command
    }

    /// Refuses bounds that do not have the shape of `command`.
    pub fn check(&self, command: &U) -> Result<(), Error> {
        self.range().map_or(Ok(()), |(lower, _)| lower.check_shape("bounds", command))
    }

    /// The part of the box within `rate · duration` of `command`, which lies inside it.
    pub(crate) fn reachable(&self, command: &U, rate: Option<&U>, duration: f64) -> Self {
        let Some(rate) = rate else { return self.clone() };
        let edge = |duration| self.clamp(command.clone().advanced(duration, rate));
        Self(Some((edge(-duration), edge(duration))))
    }

    /// The box moved by `−share · offset`.
    pub(crate) fn less(&self, share: f64, offset: &U) -> Self {
        let moved = |edge: &U| edge.clone().advanced(-share, offset);
        Self(self.range().map(|(lower, upper)| (moved(lower), moved(upper))))
    }
}

impl<U: State<Scalar: Float>> Bounds<U> {
    /// `lower ≤ u ≤ upper`. An infinite entry leaves that side open.
    pub fn new(lower: U, upper: U) -> Result<Self, Error> {
        lower.check_shape("lower bound", &upper)?;
        let width = upper.clone().advanced(-1.0, &lower);
        all_positive("upper bound minus lower bound", &width)?;
        Ok(Self(Some((lower, upper))))
    }

    /// `|u| ≤ limit`. An infinite entry leaves that input free.
    pub fn symmetric(limit: U) -> Result<Self, Error> {
        all_positive("limit", &limit)?;
        Self::new(limit.clone().combined([], |limit, []| -limit), limit)
    }
}

impl<U: State> Default for Bounds<U> {
    fn default() -> Self {
        Self::none()
    }
}

/// Refuses a NaN or an entry of zero or less. Infinity passes.
pub(crate) fn all_positive<T: Float>(
    name: &'static str,
    values: &impl State<Scalar = T>,
) -> Result<(), Error> {
    let mut result = Ok(());
    values.visit(name, &mut |field| {
        let mut values = field.values.iter().map(|value| value.as_f64());
        if let Some(value) = values.find(|value| value.is_nan() || *value <= 0.0) {
            result = Err(Error::OutOfRange { name, value, expected: "positive" });
        }
    });
    result
}
