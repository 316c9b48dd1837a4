use adaptrol_core::{Error, Float, Real, check};

/// The gains of a network's and a memory's update laws:
///
/// ```text
/// Ẇ  = C_w (h − s⊙a) qᵀ − λW        ḃ_w = C_b q − λ b_w             s = h⊙(1 − h)
/// V̇  = C_v x (s⊙Wq)ᵀ − λ(V − V₀)    ḃ_v = C_v s⊙Wq − λ(b_v − b_v₀)  λ = σ + κ‖q‖
/// μ̇_i = z_i (c_w h + C_m Wq − μ_i)
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Learning<T> {
    /// `C_w`, for the output weights (11).
    pub output_rate: T,
    /// `C_b`, for the output bias. The paper uses `C_w`.
    pub bias_rate: T,
    /// `C_v`, for the hidden layer (11).
    pub hidden_rate: T,
    /// `C_m`, for the error's share of the memory write. It is 1 in (4).
    pub memory_rate: T,
    /// `c_w`, for the hidden layer's share of the memory write (4).
    pub write_gain: T,
    /// `k_z`, of the robustifying term `−k_z (‖W‖ + ‖V‖ + ‖μ‖) q`.
    pub robust_gain: T,
    /// `σ`, in 1/s: σ-modification pulls the weights back to their initial values.
    pub leakage: T,
    /// `κ`: e-modification does so only while there is an error.
    pub error_leakage: T,
    /// The box that holds the weights, if any.
    pub projection: Option<Projection<T>>,
    /// Whether `Ẇ` has `h + M_r` in place of `h`. In (11) it has not.
    pub read_in_update: bool,
    /// Whether `‖μ‖` counts in the robustifying term. In (13) it does.
    pub memory_in_robust_term: bool,
}

/// Bounds on the size of each weight. With them, each entry of the memory stays within `1 + c_w`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projection<T> {
    /// For `W` and `b_w`.
    pub output: T,
    /// For `V` and `b_v`.
    pub hidden: T,
}

/// `c_w` in the paper and by default.
const WRITE_GAIN: f64 = 0.75;

impl<T: Float> Learning<T> {
    /// The paper's laws and rates: `C_w = C_v = 10`, `c_w = 0.75`, and `k_z = 0` as in its flight
    /// examples. Nothing bounds the weights.
    pub fn published() -> Self {
        Self {
            output_rate: T::of(10.0),
            bias_rate: T::of(10.0),
            hidden_rate: T::of(10.0),
            memory_rate: T::one(),
            write_gain: T::of(WRITE_GAIN),
            robust_gain: T::zero(),
            leakage: T::zero(),
            error_leakage: T::zero(),
            projection: None,
            read_in_update: false,
            memory_in_robust_term: true,
        }
    }

    /// Gains for estimating a function no larger than `uncertainty` from inputs of size one.
    ///
    /// Near any one input the network is an integrator, `df̂/dt = γq`. These gains make `γ` about
    /// `wanted` with half-active neurons, but keep it below `tolerated` whatever the weights.
    pub(crate) fn bounded(wanted: T, tolerated: T, uncertainty: T, sizes: [usize; 3]) -> Self {
        let [inputs, neurons, slots] = sizes.map(|size| size as f64);
        let read = slots.min(1.0);
        // Most uncertainties have a large constant part, so the bias gets about half of γ.
        let bias = 1.0 + neurons * 0.5;
        let typical = bias + neurons * 0.3 * (1.0 + read * WRITE_GAIN);
        let greatest = bias + neurons * (1.0 + read * (WRITE_GAIN + 0.25) + (1.0 + inputs) / 16.0);
        let rate = (wanted / T::of(typical)).min(tolerated / T::of(greatest));
        // The inner layers act through W, twice, so their rates shrink with its square.
        let bound = uncertainty * T::of(2.0);
        let inner_rate = rate / (bound * bound);
        Self {
            output_rate: rate,
            bias_rate: rate * T::of(bias),
            hidden_rate: inner_rate,
            memory_rate: inner_rate * T::of(0.25),
            // Weak enough that any constant within the box is still learnt without error.
            error_leakage: rate / (bound * T::of(2.0)),
            projection: Some(Projection { output: bound, hidden: T::of(8.0) }),
            ..Self::published()
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        check::non_negative("output_rate", self.output_rate)?;
        check::non_negative("bias_rate", self.bias_rate)?;
        check::non_negative("hidden_rate", self.hidden_rate)?;
        check::non_negative("memory_rate", self.memory_rate)?;
        check::non_negative("write_gain", self.write_gain)?;
        check::non_negative("robust_gain", self.robust_gain)?;
        check::non_negative("leakage", self.leakage)?;
        check::non_negative("error_leakage", self.error_leakage)?;
        self.projection.map_or(Ok(()), |bound| {
            check::positive("projection.output", bound.output)?;
            check::positive("projection.hidden", bound.hidden)
        })
    }

    pub(crate) fn cast<U: Real>(&self) -> Learning<U> {
        let bounds =
            |p: Projection<T>| Projection { output: p.output.cast(), hidden: p.hidden.cast() };
        Learning {
            output_rate: self.output_rate.cast(),
            bias_rate: self.bias_rate.cast(),
            hidden_rate: self.hidden_rate.cast(),
            memory_rate: self.memory_rate.cast(),
            write_gain: self.write_gain.cast(),
            robust_gain: self.robust_gain.cast(),
            leakage: self.leakage.cast(),
            error_leakage: self.error_leakage.cast(),
            projection: self.projection.map(bounds),
            read_in_update: self.read_in_update,
            memory_in_robust_term: self.memory_in_robust_term,
        }
    }
}
