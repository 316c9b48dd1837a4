use super::Neocortex;
use crate::{Cost, hippocampus::Recall};
use adaptrol_core::{Coefficients, Error, Float, Real, Size, With, check, impl_state};
use adaptrol_riccati::{care, care_update, riccati_rate};
use nalgebra::OMatrix;
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};

/// The state of both Riccati policies.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<N, N>, OMatrix<T, N, N>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<N, N>, OMatrix<T, N, N>: serde::Deserialize<'de>"
    ))
)]
pub struct RiccatiState<T: Real, N: Size> {
    /// `P`.
    pub riccati_kernel: OMatrix<T, N, N>,
}
impl_state!([T: Real, N: Size] RiccatiState<T, N>: T { riccati_kernel });

/// The paper's policy: the differential Riccati equation (18), run forward along the model's path.
///
/// ```text
/// Ṗ = AᵀP + PA + S − PBR⁻¹BᵀP    K = R⁻¹BᵀP
/// ```
///
/// The paper prints `−Ṗ`, which diverges when run forward.
#[derive(Clone, Debug, PartialEq)]
pub struct DifferentialRiccati<T: Float, N: With<M>, M: Size> {
    cost: Cost<T, N, M>,
    initial: OMatrix<T, N, N>,
}

impl<T: Float, N: With<M>, M: Size> DifferentialRiccati<T, N, M> {
    /// Starts from `P = 0`, so that the input rises from zero.
    pub fn new(cost: Cost<T, N, M>) -> Self {
        Self { initial: cost.state_weight.map(|_| T::zero()), cost }
    }

    /// Starts from `P = kernel`, which is positive semidefinite.
    pub fn with_initial_kernel(self, kernel: OMatrix<T, N, N>) -> Result<Self, Error> {
        check::positive_semidefinite("initial Riccati kernel", &kernel, self.initial.nrows())?;
        Ok(Self { initial: kernel.symmetric_part(), ..self })
    }
}

impl<T: Float, N: With<M>, M: Size> Neocortex<T, N, M> for DifferentialRiccati<T, N, M> {
    type State = RiccatiState<T, N>;

    fn start(&self, recall: &Recall<T, N, M>) -> Result<Self::State, Error> {
        self.cost.check(&recall.model.b)?;
        Ok(RiccatiState { riccati_kernel: self.initial.clone() })
    }

    #[inline(always)]
    fn eval(
        &self,
        state: &Self::State,
        recall: &Recall<T, N, M>,
    ) -> (OMatrix<T, M, N>, Self::State) {
        let (Coefficients { a, b, .. }, p) = (&recall.model, &state.riccati_kernel);
        let k = self.cost.gain(b, p);
        let riccati_kernel = riccati_rate::<T, N>(a, &(a - b * &k), &self.cost.state_weight, p);
        (k, RiccatiState { riccati_kernel })
    }
}

/// How fast the stored kernel follows the solution, per second.
const FOLLOWING: f64 = 20.0;

/// The state-dependent Riccati policy: `K` is the LQR gain of the model, frozen at each instant.
///
/// The stored kernel only starts each solve, and trails the solution by 50 ms. Where the frozen
/// model has no stabilising solution, the gain is NaN, which runners report as divergence.
#[derive(Clone, Debug, PartialEq)]
pub struct AlgebraicRiccati<T: Float, N: With<M>, M: Size> {
    cost: Cost<T, N, M>,
}

impl<T: Float, N: With<M>, M: Size> AlgebraicRiccati<T, N, M> {
    /// Minimises `cost`.
    pub fn new(cost: Cost<T, N, M>) -> Self {
        Self { cost }
    }
}

impl<T: Float, N: With<M>, M: Size> Neocortex<T, N, M> for AlgebraicRiccati<T, N, M> {
    type State = RiccatiState<T, N>;

    fn start(&self, recall: &Recall<T, N, M>) -> Result<Self::State, Error> {
        let (Coefficients { a, b, .. }, cost) = (&recall.model, &self.cost);
        cost.check(b)?;
        let regulator = care::<T, N, M>(a, b, &cost.state_weight, &cost.input_weight);
        Ok(RiccatiState { riccati_kernel: regulator.map_err(unsolved)?.solution })
    }

    fn eval(
        &self,
        state: &Self::State,
        recall: &Recall<T, N, M>,
    ) -> (OMatrix<T, M, N>, Self::State) {
        let (Coefficients { a, b, .. }, cost) = (&recall.model, &self.cost);
        let near = &state.riccati_kernel;
        let p = care_update::<T, N, M>(a, b, &cost.state_weight, &cost.input_weight, near)
            .map_or_else(|_| near * T::of(f64::NAN), |regulator| regulator.solution);
        (cost.gain(b, &p), RiccatiState { riccati_kernel: (p - near) * T::of(FOLLOWING) })
    }

    fn longest_step(&self) -> f64 {
        1.0 / FOLLOWING
    }
}

/// Why a model has no optimal policy, in the laws' error type.
pub(crate) fn unsolved(error: adaptrol_riccati::Error) -> Error {
    Error::Fault(match error {
        adaptrol_riccati::Error::NotFinite { .. } => "the model's coefficients are not finite",
        adaptrol_riccati::Error::NotStabilisable { .. } => "the model's inputs cannot stabilise it",
        _ => "the model has no stabilising optimal policy: give every drifting state a weight",
    })
}
