use super::{Chart, Coordinates, Neocortex};
use crate::hippocampus::{Hippocampus, NominalModel, Recall, first_recall};
use crate::{Cost, Target};
use adaptrol_core::{
    Coefficients, Empty, Error, FixedStep, Float, Real, Sdc, Size, State, With, check, impl_state,
};
use nalgebra::{ComplexField, OMatrix, OVector, U1};
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};

/// The most steps that one call of [`ActorCritic::train`] takes.
const MOST_STEPS: f64 = 1e9;
/// Forgetting stops when the covariance has grown by this factor, as it does without excitation.
const MOST_GROWTH: f64 = 1e4;

/// The policy that is greedy for the value `V = wᵀφ`, with `φ = (ξᵢξⱼ)` for `i ≤ j`, row by row:
///
/// ```text
/// u = −½ R⁻¹Bᵀ (∂φ/∂z)ᵀ w
/// ```
///
/// `W` is the number of weights, `N (N + 1) / 2`. On its own it is a frozen policy.
#[derive(Clone, Debug, PartialEq)]
pub struct Actor<T: Float, N: With<M>, M: Size, W: Size, C> {
    cost: Cost<T, N, M>,
    coordinates: C,
    weights: OVector<T, W>,
}

/// The pairs `i ≤ j < n`, row by row.
#[inline]
fn pairs(n: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n).flat_map(move |i| (i..n).map(move |j| (i, j)))
}

impl<T: Float, N: With<M>, M: Size, W: Size, C: Coordinates<T, N>> Actor<T, N, M, W, C> {
    /// The policy with the given weights.
    pub fn new(cost: Cost<T, N, M>, coordinates: C, weights: OVector<T, W>) -> Result<Self, Error> {
        check::shape("weights", &weights, (pairs(cost.state_weight.nrows()).count(), 1))?;
        check::finite("weights", &weights)?;
        Ok(Self { cost, coordinates, weights })
    }

    /// The policy for `V = ξᵀ kernel ξ`.
    pub fn from_kernel(
        cost: Cost<T, N, M>,
        coordinates: C,
        kernel: &OMatrix<T, N, N>,
    ) -> Result<Self, Error> {
        check::shape("kernel", kernel, cost.state_weight.shape())?;
        let n = kernel.nrows();
        let count = W::from_usize(W::try_to_usize().unwrap_or_else(|| pairs(n).count()));
        let mut weights = OVector::<T, W>::zeros_generic(count, U1);
        for (weight, (i, j)) in weights.iter_mut().zip(pairs(n)) {
            *weight = if i == j { kernel[(i, i)] } else { kernel[(i, j)] + kernel[(j, i)] };
        }
        Self::new(cost, coordinates, weights)
    }

    /// `w`.
    pub fn weights(&self) -> &OVector<T, W> {
        &self.weights
    }

    /// `K = R⁻¹Bᵀ (∂ξ/∂z)ᵀ P T`, where `ξᵀP ξ = wᵀφ`.
    #[inline]
    fn gain(&self, w: &OVector<T, W>, b: &OMatrix<T, N, M>, at: &Chart<T, N>) -> OMatrix<T, M, N> {
        let mut p = at.transform.map(|_| T::zero());
        for (&weight, (i, j)) in w.iter().zip(pairs(b.nrows())) {
            p[(i, j)] += weight * T::of(0.5);
            p[(j, i)] += weight * T::of(0.5);
        }
        self.cost.gain(&(&at.jacobian * b), &p) * &at.transform
    }

    /// `φ̇`, from `ξ` and `ξ̇`.
    #[inline]
    fn feature_rate(&self, xi: &OVector<T, N>, rate: &OVector<T, N>) -> OVector<T, W> {
        let mut features = self.weights.clone();
        for (feature, (i, j)) in features.iter_mut().zip(pairs(xi.len())) {
            *feature = rate[i] * xi[j] + xi[i] * rate[j];
        }
        features
    }
}

impl<T: Float, N: With<M>, M: Size, W: Size, C: Coordinates<T, N>> Neocortex<T, N, M>
    for Actor<T, N, M, W, C>
{
    type State = Empty<T>;

    fn start(&self, recall: &Recall<T, N, M>) -> Result<Empty<T>, Error> {
        self.cost.check(&recall.model.b)?;
        self.coordinates.check(&recall.coordinates)?;
        Ok(Empty::zeros())
    }

    #[inline]
    fn eval(&self, state: &Empty<T>, recall: &Recall<T, N, M>) -> (OMatrix<T, M, N>, Empty<T>) {
        let chart = self.coordinates.chart(&recall.coordinates);
        (self.gain(&self.weights, &recall.model.b, &chart), *state)
    }
}

/// How the weights learn from the Bellman error `δ = σᵀw_c + zᵀS z + uᵀR u`, where `σ = φ̇`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Critic {
    /// The normalised gradient law of Vamvoudakis and Lewis (2010), with `m = (1 + σᵀσ)²`:
    ///
    /// ```text
    /// ẇ_c = −a₁ σ δ / m    ẇ_a = −a₂ [F (w_a − w_c) + ½ (∂φ/∂z) B u (σᵀw_c) / m]
    /// ```
    Gradient {
        /// `a₁`.
        critic_rate: f64,
        /// `a₂`.
        actor_rate: f64,
        /// `F`, which pulls the actor towards the critic.
        coupling: f64,
    },
    /// Recursive least squares, which copes with badly scaled features. With `ρ = 1 + σᵀF σ`:
    ///
    /// ```text
    /// ẇ_c = −a₁ F σ δ / ρ    Ḟ = β F − a₁ F σ σᵀF / ρ    ẇ_a = −a₂ (w_a − w_c)
    /// ```
    LeastSquares {
        /// `a₁`. It must exceed `β` times the number of weights.
        critic_rate: f64,
        /// `a₂`.
        actor_rate: f64,
        /// `β`.
        forgetting: f64,
        /// `F(0)`, as a multiple of the identity.
        covariance: f64,
        /// The seconds for which the actor waits for the critic.
        hold: f64,
    },
}

impl Default for Critic {
    /// Least squares with `a₁ = 1`, `a₂ = 0.05`, `β = 0.08`, `F(0) = 10⁸` and a hold of 10 s, which
    /// suits up to four states with time constants near a second.
    fn default() -> Self {
        Self::LeastSquares {
            critic_rate: 1.0,
            actor_rate: 0.05,
            forgetting: 0.08,
            covariance: 1e8,
            hold: 10.0,
        }
    }
}

/// What an [`ActorCritic`] has learnt.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<W> + Allocator<W, W>,
            OVector<T, W>: serde::Serialize, OMatrix<T, W, W>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<W> + Allocator<W, W>,
            OVector<T, W>: serde::Deserialize<'de>, OMatrix<T, W, W>: serde::Deserialize<'de>"
    ))
)]
pub struct ActorCriticState<T: Real, W: Size> {
    /// `w_a`.
    pub actor_weights: OVector<T, W>,
    /// `w_c`.
    pub critic_weights: OVector<T, W>,
    /// `F` of least squares. It is zero under the gradient law.
    pub critic_covariance: OMatrix<T, W, W>,
}
impl_state!([T: Real, W: Size] ActorCriticState<T, W>: T {
    actor_weights, critic_weights, critic_covariance
});

/// One run of learning on a model, whose input is shaken by `pᵢ = amplitude · Σₖ sin(ωᵢₖ t)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Training<'a> {
    /// For each input, the frequencies `ωᵢₖ` in rad/s.
    pub frequencies: &'a [&'a [f64]],
    /// The amplitude of each sine.
    pub amplitude: f64,
    /// The length of the run in seconds.
    pub duration: f64,
    /// The RK4 step in seconds.
    pub step: f64,
}

/// Synchronous policy iteration: a critic learns the value of the actor's policy while the actor
/// follows the critic.
///
/// As a [`Neocortex`] it learns online, along whatever path it is evaluated on. The weights reach
/// the optimum only under lasting excitation, which [`train`](Self::train) supplies.
#[derive(Clone, Debug, PartialEq)]
pub struct ActorCritic<T: Float, N: With<M>, M: Size, W: Size, C> {
    actor: Actor<T, N, M, W, C>,
    critic: Critic,
}

impl<T: Float, N: With<M>, M: Size, W: Size, C: Coordinates<T, N>> ActorCritic<T, N, M, W, C> {
    /// Starts both sets of weights from those of `actor`, whose policy must stabilise the model.
    pub fn new(actor: Actor<T, N, M, W, C>, critic: Critic) -> Result<Self, Error> {
        let (Critic::Gradient { critic_rate, actor_rate, .. }
        | Critic::LeastSquares { critic_rate, actor_rate, .. }) = critic;
        check::positive("critic rate", critic_rate)?;
        check::positive("actor rate", actor_rate)?;
        match critic {
            Critic::Gradient { coupling, .. } => check::positive("coupling", coupling)?,
            Critic::LeastSquares { forgetting, covariance, hold, .. } => {
                let slow = (0.0..critic_rate / actor.weights.len() as f64).contains(&forgetting);
                let expected = "from zero to below the critic rate over the number of weights";
                check::range("forgetting", forgetting, slow, expected)?;
                check::positive("covariance", covariance)?;
                check::non_negative("hold", hold)?;
            }
        }
        Ok(Self { actor, critic })
    }

    /// Learns to bring `model` to the origin, in one run from the state `from`, and returns the
    /// learnt policy. The model's offset is cancelled, since it would make the cost infinite.
    pub fn train(
        self,
        model: impl Sdc<T, N, M>,
        from: &OVector<T, N>,
        training: Training<'_>,
    ) -> Result<Actor<T, N, M, W, C>, Error> {
        let (hippocampus, origin) = (NominalModel(model), from.map(|_| T::zero()));
        let inputs = hippocampus.sizes().1;
        let steps = training.steps(inputs.value())?;
        check::finite("initial state", from)?;
        let mut state = (from.clone(), self.start(&first_recall(&hippocampus, from, &origin)?)?);

        let goal = origin.goal();
        let rate = |t: f64, (x, learnt): &(OVector<T, N>, ActorCriticState<T, W>)| {
            let recall = hippocampus.recall(t, x, &goal);
            let (k, learning) = self.eval(learnt, &recall);
            let probe = OVector::<T, M>::from_fn_generic(inputs, U1, |i, _| training.probe(i, t));
            (recall.model.rate(x, &(recall.holding_input() - k * x + probe)), learning)
        };
        let h = training.duration / steps as f64;
        for t in (0..steps).map(|step| step as f64 * h) {
            state = FixedStep::Rk4.step(rate, t, &state, h);
            if let Some(entry) = state.non_finite("model_state") {
                return Err(Error::Diverged { entry, time: t + h });
            }
        }
        Ok(Actor { weights: state.1.actor_weights, ..self.actor })
    }
}

impl Training<'_> {
    /// The number of steps, once the settings are known to suit a model with `inputs` inputs.
    fn steps(&self, inputs: usize) -> Result<usize, Error> {
        let rows = self.frequencies.len();
        check::range("rows of frequencies", rows as f64, rows == inputs, "the number of inputs")?;
        let mut frequencies = self.frequencies.iter().copied().flatten();
        frequencies.try_for_each(|&frequency| check::positive("frequency", frequency))?;
        check::non_negative("amplitude", self.amplitude)?;
        check::positive("duration", self.duration)?;
        check::positive("step", self.step)?;
        let steps = ComplexField::round(self.duration / self.step).max(1.0);
        check::range("number of training steps", steps, steps <= MOST_STEPS, "at most 10⁹")?;
        Ok(steps as usize)
    }

    #[inline]
    fn probe<T: Float>(&self, input: usize, t: f64) -> T {
        let sines = self.frequencies[input].iter().map(|omega| ComplexField::sin(omega * t));
        T::of(self.amplitude * sines.sum::<f64>())
    }
}

impl<T: Float, N: With<M>, M: Size, W: Size, C: Coordinates<T, N>> Neocortex<T, N, M>
    for ActorCritic<T, N, M, W, C>
{
    type State = ActorCriticState<T, W>;

    fn start(&self, recall: &Recall<T, N, M>) -> Result<Self::State, Error> {
        self.actor.start(recall)?;
        let (weights, w) = (&self.actor.weights, self.actor.weights.shape_generic().0);
        let spread = match self.critic {
            Critic::Gradient { .. } => T::zero(),
            Critic::LeastSquares { covariance, .. } => T::of(covariance),
        };
        Ok(ActorCriticState {
            actor_weights: weights.clone(),
            critic_weights: weights.clone(),
            critic_covariance: OMatrix::<T, W, W>::from_diagonal_element_generic(w, w, spread),
        })
    }

    #[inline]
    fn eval(
        &self,
        state: &Self::State,
        recall: &Recall<T, N, M>,
    ) -> (OMatrix<T, M, N>, Self::State) {
        let ActorCriticState { actor_weights: w_a, critic_weights: w_c, critic_covariance: f } =
            state;
        let Recall { time, coordinates: z, model: Coefficients { a, b, .. } } = recall;
        let chart = self.actor.coordinates.chart(z);
        let xi = &chart.transform * z;
        let along = |rate: OVector<T, N>| self.actor.feature_rate(&xi, &(&chart.jacobian * rate));

        let k = self.actor.gain(w_a, b, &chart);
        let u = -(&k * z);
        let sigma = along(a * z + b * &u);
        let delta = sigma.dot(w_c) + self.actor.cost.rate(z, &u);

        let rate = match self.critic {
            Critic::Gradient { critic_rate, actor_rate, coupling } => {
                let m = (T::one() + sigma.norm_squared()).powi(2);
                let cross = along(b * &u) * (T::of(0.5) * sigma.dot(w_c) / m);
                ActorCriticState {
                    actor_weights: ((w_a - w_c) * T::of(coupling) + cross) * T::of(-actor_rate),
                    critic_weights: sigma * (T::of(-critic_rate) * delta / m),
                    critic_covariance: f * T::zero(),
                }
            }
            Critic::LeastSquares { critic_rate, actor_rate, forgetting, covariance, hold } => {
                let w = f * &sigma;
                let step = T::of(critic_rate) / (T::one() + sigma.dot(&w));
                let bounded = f.trace() < T::of(MOST_GROWTH * covariance * w.len() as f64);
                let beta = T::of(if bounded { forgetting } else { 0.0 });
                // `wᵢwⱼ` keeps F exactly symmetric. Any skew would grow like e^(βt).
                let shrunk = |i, j, f: T| beta * f - step * (w[i] * w[j]);
                let following = if *time >= hold { actor_rate } else { 0.0 };
                ActorCriticState {
                    actor_weights: (w_c - w_a) * T::of(following),
                    critic_covariance: f.map_with_location(shrunk),
                    critic_weights: w * (-step * delta),
                }
            }
        };
        (k, rate)
    }

    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        after.clone_from(before);
    }

    fn longest_step(&self) -> f64 {
        match self.critic {
            Critic::Gradient { critic_rate, actor_rate, coupling } => {
                1.0 / (critic_rate / 4.0).max(actor_rate * coupling)
            }
            Critic::LeastSquares { critic_rate, actor_rate, .. } => {
                0.1 / critic_rate.max(actor_rate)
            }
        }
    }
}
