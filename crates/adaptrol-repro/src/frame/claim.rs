use adaptrol_report::significant;
use serde::{Deserialize, Serialize};

/// Whether a claim held in our runs. A study's page says met, partly met or missed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It held.
    Reproduced,
    /// It held in part, or roughly.
    Partly,
    /// It did not hold.
    NotReproduced,
}

impl From<bool> for Verdict {
    fn from(holds: bool) -> Self {
        if holds { Self::Reproduced } else { Self::NotReproduced }
    }
}

impl Verdict {
    /// Reproduced if every part holds, and partly if some do. No parts are no evidence.
    pub fn of_parts(parts: impl IntoIterator<Item: Into<Self>>) -> Self {
        let merge = |a, b| if a == b { a } else { Self::Partly };
        parts.into_iter().map(Into::into).reduce(merge).unwrap_or(Self::NotReproduced)
    }

    /// Reproduced if `ours` is within the share `tight` of `published`, and partly if within `loose`.
    pub fn within(ours: f64, published: f64, tight: f64, loose: f64) -> Self {
        let near = |share: f64| (ours - published).abs() <= share * published.abs();
        if !near(tight) && near(loose) { Self::Partly } else { near(tight).into() }
    }
}

/// A paper's statement or a study's target, beside what we computed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub(super) statement: String,
    pub(super) expected: String,
    pub(super) ours: String,
    pub(super) verdict: Verdict,
}

impl Claim {
    /// `expected` is the published value or the target. The verdict may be a `bool`.
    pub fn new(
        statement: impl Into<String>,
        expected: impl Into<String>,
        ours: impl Into<String>,
        verdict: impl Into<Verdict>,
    ) -> Self {
        let (statement, expected, ours) = (statement.into(), expected.into(), ours.into());
        Self { statement, expected, ours, verdict: verdict.into() }
    }
}

/// A row of `studies.json`, whose `study` is the item's id. Lower is better.
#[derive(Clone, Debug)]
pub struct Score {
    pub(super) case: String,
    pub(super) metric: String,
    pub(super) ours: f64,
    pub(super) baseline: f64,
    target: Option<f64>,
}

impl Score {
    /// Our value of a metric, and the baseline's, in one case.
    pub fn new(
        case: impl Into<String>,
        metric: impl Into<String>,
        ours: f64,
        baseline: f64,
    ) -> Self {
        Self { case: case.into(), metric: metric.into(), ours, baseline, target: None }
    }

    /// Sets a target, which the page judges: ours is at most `ratio` times the baseline.
    #[must_use]
    pub fn at_most(self, ratio: f64) -> Self {
        Self { target: Some(ratio), ..self }
    }

    pub(super) fn claim(&self) -> Option<Claim> {
        let target = self.target?;
        let [ratio, ours, baseline] =
            [self.ours / self.baseline, self.ours, self.baseline].map(|v| significant(v, 4));
        Some(Claim::new(
            format!("{}: {}", self.case, self.metric),
            format!("≤ {target} × baseline"),
            format!("{ratio} × ({ours} against {baseline})"),
            self.ours.is_finite() && self.ours <= target * self.baseline,
        ))
    }
}

/// A study in one number.
#[derive(Serialize, Deserialize)]
pub(super) struct Headline {
    pub ratio: String,
    pub worst: f64,
    pub target: f64,
}

impl Headline {
    pub fn new(ratio: &str, scores: &[Score]) -> Option<Self> {
        let (metric, target) = scores.iter().find_map(|s| Some((&s.metric, s.target?)))?;
        let ratios = scores.iter().filter(|s| s.metric == *metric).map(|s| s.ours / s.baseline);
        let worst =
            ratios.map(f64::abs).max_by(f64::total_cmp).filter(|worst| worst.is_finite())?;
        Some(Self { ratio: ratio.into(), worst, target })
    }
}
