//! Chooses step lengths. Errors arrive as mean squares, relative to the tolerance.

use super::Settings;
use super::tolerance::Tolerance;
use crate::method::{Rate, STATE, resolution};
use crate::{Float, State};

/// The PI controller `h ← h · (aim / e)^I · (e_before / e)^P`, worked in logarithms.
///
/// Where steps must keep shrinking, it extrapolates their trend instead of waiting for rejections.
pub struct Control {
    /// The length to try next, or `None` before the first step.
    pub step: Option<f64>,
    pub max_step: f64,
    /// Turns log₂ of a mean square into log₂ of the step that causes it.
    exponent: f64,
    /// log₂ of the last accepted step's length, relative to the longest that would have passed.
    before: f64,
    /// log₂ of that longest step.
    longest_before: f64,
    just_rejected: bool,
}

const INTEGRAL: f64 = 0.6;
const PROPORTIONAL: f64 = 0.15;
/// Steps aim this far, in log₂, below the longest that would pass.
const MARGIN: f64 = 0.35;
/// log₂ of the least and greatest factor between one try and the next.
const FACTORS: (f64, f64) = (-2.5, 3.0);

impl Control {
    pub(super) fn new(settings: Settings, order: usize) -> Self {
        let Settings { first_step: step, max_step, .. } = settings;
        Self {
            step,
            max_step,
            exponent: 0.5 / order as f64,
            before: -MARGIN,
            longest_before: f64::NEG_INFINITY,
            just_rejected: false,
        }
    }

    /// Where the next try from `t` should end.
    #[inline]
    pub fn next_time(&self, t: f64, edge: f64) -> f64 {
        let step = self.step.unwrap_or(0.0).min(self.max_step).max(resolution(t));
        let left = edge - t;
        if left.abs() <= step + resolution(edge) / 4.0 {
            edge
        } else if left.abs() < 2.0 * step {
            // Two equal steps are more accurate than a full one and a sliver.
            t + left / 2.0
        } else {
            t + step.copysign(left)
        }
    }

    /// Learns from a step of length `h` that met the tolerance.
    #[inline]
    pub fn accept(&mut self, h: f64, error: f64) {
        let planned = self.step.unwrap_or(0.0);
        // The error of a step that was cut to a sliver is mostly rounding, and teaches nothing.
        if h < 0.25 * planned {
            return;
        }
        let (length, now) = (log2(h), self.exponent * log2(error));
        let smooth = INTEGRAL * (-MARGIN - now) + PROPORTIONAL * (self.before - now);
        let predicted = -MARGIN - now + (length - now - self.longest_before);
        let most = if self.just_rejected { 0.0 } else { FACTORS.1 };
        self.step = Some(h * exp2(smooth.min(predicted).clamp(FACTORS.0, most)));
        // An error far below the tolerance may be luck, so it is not remembered in full.
        self.before = now.max(-2.0);
        (self.longest_before, self.just_rejected) = (length - self.before, false);
    }

    /// Learns from a step of length `h` that missed the tolerance or was not finite.
    #[inline]
    pub fn reject(&mut self, h: f64, error: f64) {
        let factor = -MARGIN - self.exponent * log2(error);
        self.step = Some(h * exp2(factor.max(FACTORS.0)));
        self.just_rejected = true;
    }
}

/// Estimates a first step from `ẋ` and `ẍ`, for a method whose error grows as `h^order`.
pub fn first_step<S: State<Scalar: Float>, F: FnMut(f64, &S) -> S>(
    rate: &mut Rate<F>,
    tolerance: &Tolerance<S>,
    (t, x): (f64, &S),
    slope: &S,
    order: usize,
) -> f64 {
    let norm = |mut state: S| exp2(0.5 * log2(tolerance.weigh(&mut state, x, x)));
    let (size, speed) = (norm(x.clone()), norm(slope.clone()));
    let probe = if size.min(speed) < 1e-5 { 1e-6 } else { 0.01 * size / speed };
    let probe = probe.max(resolution(t));
    let h = probe.min((rate.edge - t).abs()).copysign(rate.edge - t);
    let later = rate.at(t + h, &x.clone().advanced(h, slope));
    // A probe that leaves the model's domain says nothing of the curvature.
    let change =
        if later.non_finite(STATE).is_none() { norm(later.advanced(-1.0, slope)) } else { 0.0 };
    exp2(log2(0.01 / speed.max(change / h.abs())) / order as f64).min(100.0 * probe)
}

// Step lengths need two digits, and on a small system the library's `powf` would cost as much as
// several stages. These read a float's bits as a piecewise-linear logarithm, and bend each piece.
const ONE: i64 = 1.0f64.to_bits() as i64;
const UNIT: i64 = 1 << 52;

/// log₂ |x| to within 0.01. Zero gives −1023, and NaN and infinity 1024 or more.
#[inline]
fn log2(x: f64) -> f64 {
    let bits = x.abs().to_bits() as i64 - ONE;
    let fraction = (bits & (UNIT - 1)) as f64 / UNIT as f64;
    bits as f64 / UNIT as f64 + 0.346 * fraction * (1.0 - fraction)
}

/// 2ˣ to within 0.5 %, for |x| < 1000.
#[inline]
fn exp2(x: f64) -> f64 {
    let bits = (x * UNIT as f64) as i64;
    let fraction = (bits & (UNIT - 1)) as f64 / UNIT as f64;
    let bend = 0.343 * UNIT as f64 * fraction * (1.0 - fraction);
    f64::from_bits((ONE + bits - bend as i64) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn control(step: f64, order: usize) -> Control {
        let settings = Settings { tolerance: None, first_step: Some(step), max_step: 4.0 };
        Control::new(settings, order)
    }

    proptest! {
        #[test]
        fn the_quick_logarithm_and_power_have_their_stated_accuracy(x in -999.0..999.0_f64) {
            prop_assert!((log2(-x.exp2()) - x).abs() < 0.01);
            prop_assert!((exp2(x) / x.exp2() - 1.0).abs() < 0.005);
        }

        /// Each try is `share` of the planned step, and `e` times the longest that would pass.
        #[test]
        fn steps_follow_the_stated_controller(
            order in 2..10_usize,
            tries in prop::collection::vec((0.1..1.0_f64, -7.0..3.0_f64), 1..12),
        ) {
            let (mut control, aim) = (control(0.3, order), f64::exp2(-0.35));
            let (mut e_before, mut longest_before, mut most) = (aim, 0.0, 8.0);
            for (share, log) in tries {
                let (planned, e) = (control.step.unwrap(), log.exp2());
                let (h, error) = (share * planned, e.powi(2 * order as i32));
                let factor = if e > 1.0 {
                    control.reject(h, error);
                    most = 1.0;
                    aim / e
                } else if share < 0.25 {
                    control.accept(h, error);
                    1.0 / share
                } else {
                    control.accept(h, error);
                    let smooth = (aim / e).powf(0.6) * (e_before / e).powf(0.15);
                    let factor = smooth.min(aim / e * (h / e / longest_before)).min(most);
                    (e_before, longest_before, most) = (e.max(0.25), h / e.max(0.25), 8.0);
                    factor
                };
                let ratio = control.step.unwrap() / (h * factor.max(f64::exp2(-2.5)));
                prop_assert!((ratio - 1.0).abs() < 0.03, "{ratio}");
            }
        }

        #[test]
        fn the_last_two_steps_share_what_is_left(
            t in -9.0..9.0_f64, step in 0.1..8.0_f64, left in -3.0..3.0_f64,
        ) {
            let length = step.min(4.0);
            let expected = match left.abs() {
                ..=1.0 => left,
                ..2.0 => left / 2.0,
                _ => left.signum(),
            };
            let next = control(step, 5).next_time(t, t + left * length);
            prop_assert!((next - t - expected * length).abs() < 1e-13);
        }
    }

    #[test]
    fn only_rounding_stretches_a_step_to_the_edge() {
        let control = control(3.0, 5);
        assert_eq!(control.next_time(1000.0, 1003_f64.next_up()), 1003_f64.next_up());
        assert!(control.next_time(1000.0, 1003.0 + 1e-12) < 1002.0);
    }
}
