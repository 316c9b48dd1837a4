//! Estimates one entry of `f`: a learner, the stored regimes, and an alarm between episodes.
//!
//! `f` is in units of its stated size and time in units of the model's time constant, so the
//! constants here serve every plant. Each hypothesis `θ` predicts `z = ∫f dt`, which is measured.

use crate::numeric::{confine, sum};
use adaptrol_core::dense::{matrix, times, transpose_times, vector};
use adaptrol_core::{Float, Size, State, With, impl_state};
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};
use nalgebra::{OMatrix, OVector};

/// The place in `θ` of the constant term.
pub const CONSTANT: usize = 0;
/// The place in `θ` of the share of the stated delay that is really there.
pub const DELAY: usize = 1;

/// The standard deviation of a jump in the constant term, and in all the neurons together.
const JUMP: [f64; 2] = [0.5, 0.7];
/// How far `θ` may wander in unit time, and the delay's share.
const WANDER: [f64; 2] = [3e-4, 2e-3];
/// How far `z` may wander from the learner's prediction in unit time, and from a slot's.
const MISFIT: [f64; 2] = [5e-4, 1e-3];
/// The share of the command's recent change that is uncertain: always, and for each unit of delay.
const UNSURE_COMMAND: [f64; 2] = [0.1, 1.5];
/// The time over which innovations are averaged, and the alarm's threshold in standard deviations.
const ALARM: [f64; 2] = [0.1, 4.2];
/// The least relative doubt about the delay when an episode begins.
const DOUBT: f64 = 0.15;
/// The time between snapshots of the learner.
const SNAPSHOT: f64 = 0.6;
/// The most that the learner's score trails, so that it can soon take over, and a slot's.
const TRAIL: [f64; 2] = [10.0, 1000.0];
/// The number of samples over which the noise is averaged.
const NOISE_WINDOW: f64 = 200.0;
/// The bound on each entry of `θ`.
const BOUND: f64 = 4.0;

/// What one sampling period showed.
pub struct Evidence<T: Float, H: Size> {
    pub duration: T,
    /// The change of `z`.
    pub change: T,
    /// `φ` in the middle of the period, with zero at [`DELAY`].
    pub features: OVector<T, H>,
    /// What the stated delay would have added to the command.
    pub lag: T,
    /// The least noise variance to assume.
    pub noise_floor: T,
}

/// What an [`Episodic`](crate::Episodic) law knows about one entry of `f`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<H> + Allocator<S> + Allocator<H, H> + Allocator<H, S>,
            T: serde::Serialize, OVector<T, H>: serde::Serialize, OVector<T, S>: serde::Serialize,
            OMatrix<T, H, H>: serde::Serialize, OMatrix<T, H, S>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<H> + Allocator<S> + Allocator<H, H> + Allocator<H, S>,
            T: serde::Deserialize<'de>, OVector<T, H>: serde::Deserialize<'de>,
            OVector<T, S>: serde::Deserialize<'de>, OMatrix<T, H, H>: serde::Deserialize<'de>,
            OMatrix<T, H, S>: serde::Deserialize<'de>"
    ))
)]
pub struct Episodes<T: Float, H: With<S>, S: Size> {
    /// `θ*`: the learner and the slots, weighted by their likelihoods.
    recalled: OVector<T, H>,

    /// The learner's `θ`, its `z − ẑ`, and their covariances.
    learnt: OVector<T, H>,
    miss: T,
    covariance: OMatrix<T, H, H>,
    cross_covariance: OVector<T, H>,
    miss_variance: T,
    /// The negative log-likelihood of this episode, less the leader's.
    score: T,

    /// Each slot's `θ`, and the same for it. The slots share one variance.
    slots: OMatrix<T, H, S>,
    slot_misses: OVector<T, S>,
    slot_variance: T,
    slot_scores: OVector<T, S>,
    /// Zero for an empty slot, and otherwise higher the more recently it was used.
    recency: OVector<T, S>,

    /// The mean of the leader's normalised innovations.
    surprise: T,
    /// The last two snapshots, and who led then: a slot's index, [`LEARNER`] or [`NOBODY`].
    newer: OVector<T, H>,
    older: OVector<T, H>,
    newer_leader: T,
    older_leader: T,
    since_snapshot: T,

    /// The variance of the noise on `z`, from this many samples.
    noise: T,
    noise_samples: T,
    last_change: T,
}
impl_state!([T: Float + State<Scalar = T>, H: With<S>, S: Size] Episodes<T, H, S>: T {
    recalled, learnt, miss, covariance, cross_covariance, miss_variance, score,
    slots, slot_misses, slot_variance, slot_scores, recency,
    surprise, newer, older, newer_leader, older_leader, since_snapshot,
    noise, noise_samples, last_change,
});

const LEARNER: f64 = -1.0;
const NOBODY: f64 = -2.0;

impl<T: Float, H: With<S>, S: Size> Episodes<T, H, S> {
    /// The number of slots that hold a regime.
    pub fn stored(&self) -> usize {
        self.filled().count()
    }

    /// The slot that explains this episode best, or `None` if the learner does.
    pub fn leader(&self) -> Option<usize> {
        self.filled().find(|&i| self.slot_scores[i].is_zero() && self.score > T::zero())
    }

    pub(crate) fn new(features: H, slots: S) -> Self {
        let (theta, each) = (vector(features, |_| T::zero()), vector(slots, |_| T::zero()));
        let mut blank = Self {
            recalled: theta.clone(),
            learnt: theta.clone(),
            miss: T::zero(),
            covariance: OMatrix::<T, H, H>::identity_generic(features, features),
            cross_covariance: theta.clone(),
            miss_variance: T::zero(),
            score: T::zero(),
            slots: matrix::<T, H, S>(features, slots, |_, _| T::zero()),
            slot_misses: each.clone(),
            slot_variance: T::zero(),
            slot_scores: each.clone(),
            recency: each,
            surprise: T::zero(),
            newer: theta.clone(),
            older: theta,
            newer_leader: T::of(NOBODY),
            older_leader: T::of(NOBODY),
            since_snapshot: T::zero(),
            noise: T::one(),
            noise_samples: T::zero(),
            last_change: T::zero(),
        };
        blank.begin_episode();
        blank
    }

    /// `f̂ = θ*ᵀφ`.
    #[inline]
    pub(crate) fn estimate(&self, features: &OVector<T, H>) -> T {
        self.recalled.dot(features)
    }

    pub(crate) fn noise_variance(&self) -> T {
        self.noise
    }

    /// Makes a blank estimate the constant `value`.
    pub(crate) fn preset(&mut self, value: T) {
        self.learnt[CONSTANT] = value;
        confine(self.learnt.as_mut_slice(), T::of(BOUND));
        self.recalled.copy_from(&self.learnt);
    }

    pub(crate) fn observe(&mut self, evidence: &Evidence<T, H>) {
        let wild = self.is_wild(evidence);
        self.measure_noise(evidence);
        if wild {
            return;
        }
        let innovation = self.weigh(evidence);
        if self.alarmed(innovation, evidence.duration) {
            self.end_episode();
            self.begin_episode();
            // This period already belongs to the new regime, and is the only evidence of it.
            self.weigh(evidence);
        }

        self.since_snapshot += evidence.duration;
        if self.since_snapshot >= T::of(SNAPSHOT) {
            core::mem::swap(&mut self.older, &mut self.newer);
            self.newer.copy_from(&self.learnt);
            self.older_leader = self.newer_leader;
            self.newer_leader = T::of(self.leader().map_or(LEARNER, |slot| slot as f64));
            self.since_snapshot = T::zero();
        }
    }

    /// Whether neither noise nor any jump explains the sample. Learning from a sensor's glitch
    /// would spoil the estimate of the delay for a long time.
    fn is_wild(&self, evidence: &Evidence<T, H>) -> bool {
        let jump = T::of(2.0 * BOUND) * evidence.duration;
        (evidence.change - self.last_change).abs() > jump + T::of(12.0) * self.noise.sqrt()
    }

    /// Whether the mean of the innovations, each of variance one, is too large for chance.
    fn alarmed(&mut self, innovation: T, duration: T) -> bool {
        let share = duration / (duration + T::of(ALARM[0]));
        self.surprise += share * (innovation - self.surprise);
        let deviation = (share / (T::of(2.0) - share)).sqrt();
        self.surprise.abs() > T::of(ALARM[1]) * deviation
    }

    /// White noise of variance `R` gives `z` second differences of variance `6R`. Larger ones than
    /// three deviations are clipped, since jumps cause them too.
    fn measure_noise(&mut self, evidence: &Evidence<T, H>) {
        let mut variance = (evidence.change - self.last_change).powi(2) / T::of(6.0);
        if self.noise_samples > T::of(10.0) {
            variance = variance.min(T::of(9.0) * self.noise);
        }
        self.last_change = evidence.change;
        self.noise_samples = (self.noise_samples + T::one()).min(T::of(NOISE_WINDOW));
        self.noise += (variance - self.noise) / self.noise_samples;
        self.noise = self.noise.max(evidence.noise_floor);
    }

    /// Updates every hypothesis and `θ*`. Returns the leader's normalised innovation.
    fn weigh(&mut self, evidence: &Evidence<T, H>) -> T {
        let Evidence { duration, change, ref features, lag, .. } = *evidence;
        // While the command moves, an uncertain delay makes the input uncertain.
        let delay = self.learnt[DELAY];
        let doubt = delay * delay + self.covariance[(DELAY, DELAY)];
        let [always, delayed] = UNSURE_COMMAND.map(|share| T::of(share * share));
        let unsure = (always + delayed * doubt) * (duration * lag).powi(2);
        let [learner_noise, slot_noise] = MISFIT.map(|size| unsure + duration * T::of(size * size));

        let mut regressor = features * duration;
        let predicted = transpose_times::<T, H, S>(&self.slots, &regressor);
        regressor[DELAY] = duration * lag;
        let mut leading = self.learn(&regressor, change, learner_noise, duration);
        let mut best = self.score;

        let variance = self.slot_variance + slot_noise + self.noise;
        let (deviation, kept) = (variance.sqrt(), self.noise / variance);
        let width = deviation.ln();
        self.slot_variance = (variance - self.noise) * kept;
        for i in (0..self.recency.len()).filter(|&i| self.recency[i] > T::zero()) {
            let innovation = self.slot_misses[i] + change - predicted[i] - delay * regressor[DELAY];
            self.slot_misses[i] = innovation * kept;
            self.slot_scores[i] += T::of(0.5) * innovation * innovation / variance + width;
            if self.slot_scores[i] < best {
                (best, leading) = (self.slot_scores[i], innovation / deviation);
            }
        }
        self.recall(best);
        leading
    }

    /// One step of the Kalman filter over `(z, θ)`. Returns its normalised innovation.
    fn learn(&mut self, regressor: &OVector<T, H>, change: T, misfit: T, duration: T) -> T {
        let (size, mut spread) = (regressor.len(), self.cross_covariance.clone());
        spread.gemv(T::one(), &self.covariance, regressor, T::one());
        let growth = regressor.dot(&spread) + regressor.dot(&self.cross_covariance);
        let predicted = (self.miss_variance + growth).max(T::zero()) + misfit;
        let variance = predicted + self.noise;
        let innovation = self.miss + change - self.learnt.dot(regressor);

        self.learnt.axpy(innovation / variance, &spread, T::one());
        confine(self.learnt.as_mut_slice(), T::of(BOUND));
        self.learnt[DELAY] = self.learnt[DELAY].max(T::zero());
        let (deviation, kept) = (variance.sqrt(), self.noise / variance);
        (self.miss, self.miss_variance) = (innovation * kept, predicted * kept);
        self.cross_covariance = &spread * kept;
        // Scaling both factors alike keeps the covariance exactly symmetric.
        spread /= deviation;
        self.covariance.ger(-T::one(), &spread, &spread, T::one());
        for j in 0..size {
            // Wander stops at the prior, so nothing winds up at rest. It also covers rounding.
            let wander = duration * T::of(WANDER[usize::from(j == DELAY)]).powi(2);
            let own = &mut self.covariance[(j, j)];
            if *own < Self::prior(j, size) {
                *own += wander + own.abs() * T::default_epsilon() * T::of(4.0);
            }
        }
        self.score += T::of(0.5) * innovation * innovation / variance + deviation.ln();
        innovation / deviation
    }

    /// `θ* = Σ softmax(−score) θ`, with every score taken relative to the `best`.
    fn recall(&mut self, best: T) {
        self.score = (self.score - best).min(T::of(TRAIL[0]));
        let weights = vector(self.recency.shape_generic().0, |i| {
            if self.recency[i].is_zero() {
                return T::zero();
            }
            let score = &mut self.slot_scores[i];
            *score = (*score - best).min(T::of(TRAIL[1]));
            // A weight below e⁻²⁰ counts for nothing, and its exponential would underflow slowly.
            if *score < T::of(20.0) { (-*score).exp() } else { T::zero() }
        });
        let own = (-self.score).exp();
        let total = own + sum(weights.len(), |i| weights[i]);
        self.recalled = (times::<T, H, S>(&self.slots, &weights) + &self.learnt * own) / total;
    }

    /// Keeps what the episode taught. The newer snapshot may be from after the jump.
    fn end_episode(&mut self) {
        let (slots, leader) = (0..self.recency.len(), self.older_leader.as_f64());
        let slot = if leader == LEARNER {
            let stalest =
                slots.reduce(|a, b| if self.recency[b] < self.recency[a] { b } else { a });
            stalest.inspect(|&slot| self.slots.set_column(slot, &self.older))
        } else {
            slots.into_iter().find(|&slot| slot as f64 == leader)
        };
        if let Some(slot) = slot {
            // Ranks, unlike times, stay small for ever.
            let (old, newest) = (self.recency[slot], T::of(self.recency.len() as f64));
            self.recency.apply(|rank| *rank -= if *rank > old { T::one() } else { T::zero() });
            self.recency[slot] = newest;
        }
    }

    /// Starts the learner from `θ*` with a wide prior, and every hypothesis level. The delay is
    /// the machine's and not the regime's, so it is kept.
    fn begin_episode(&mut self) {
        let delay = self.learnt[DELAY];
        let doubt = self.covariance[(DELAY, DELAY)].abs().max((delay * T::of(DOUBT)).powi(2));
        self.learnt.copy_from(&self.recalled);
        self.covariance.fill(T::zero());
        for j in 0..self.learnt.len() {
            self.covariance[(j, j)] = Self::prior(j, self.learnt.len());
        }
        (self.learnt[DELAY], self.covariance[(DELAY, DELAY)]) = (delay, doubt);
        self.cross_covariance.fill(T::zero());
        self.slot_misses.fill(T::zero());
        self.slot_scores.fill(T::zero());
        (self.miss_variance, self.slot_variance) = (self.noise, self.noise);
        [self.miss, self.score, self.surprise, self.since_snapshot] = [T::zero(); 4];
        [self.newer_leader, self.older_leader] = [T::of(NOBODY); 2];
    }

    /// The variance of `θ_j` when an episode begins.
    fn prior(j: usize, size: usize) -> T {
        T::of(match j {
            CONSTANT => JUMP[0] * JUMP[0],
            DELAY => 1.0,
            _ => JUMP[1] * JUMP[1] / size as f64,
        })
    }

    fn filled(&self) -> impl Iterator<Item = usize> {
        (0..self.recency.len()).filter(|&i| self.recency[i] > T::zero())
    }
}
