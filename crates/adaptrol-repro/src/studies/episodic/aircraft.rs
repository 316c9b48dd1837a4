//! The two plants, their regimes, and each controller's settings for them.

use adaptrol_baselines::{Combined, CombinedGains, Features};
use adaptrol_core::Plant;
use adaptrol_core::nalgebra::{
    Const, Matrix2, RowSVector, SMatrix, SVector, U1, U4, U24, Vector1, Vector2, Vector3, Vector6,
};
use adaptrol_core::{Size, With};
use adaptrol_mann::{Envelope, Episodic, Layout, ModelBuilder, Mrac, ReferenceModel};
use adaptrol_plants::aircraft::{b747, b747_command};
use adaptrol_plants::{Linear, WingRock};
use adaptrol_sim::Random;
use anyhow::Result;

pub const PERIOD: f64 = 0.01;
/// The delay that every controller must tolerate, in seconds.
pub const MARGIN: f64 = 0.2;

/// The coefficients of `f` in one regime.
pub type Regime = Vector6<f64>;

/// `ẋ = Ax + B(u + f) + B_r r`.
pub struct Aircraft<const N: usize> {
    pub name: &'static str,
    pub linear: Linear<f64, Const<N>, U1>,
    pub command_input: SVector<f64, N>,
    /// The size of the reference, of `f`, and of the last two states, on which `f` depends.
    pub size: f64,
    pub uncertainty: fn(&Regime, &SVector<f64, N>) -> f64,
    /// Draws the regime of an index.
    pub regime: fn(usize, &mut Random) -> Regime,
    /// `K`, if it is not the LQR gain for unit costs.
    gain: Option<RowSVector<f64, N>>,
    pub pi: Gains<N>,
    pub combined: Gains<N>,
}

type Gains<const N: usize> = CombinedGains<f64, Const<N>, U1>;

/// `rates` are `ω`, `ω_d`, `γ` and `λ`. All come from a search, on other flights than the study's.
fn gains<const N: usize>(proportional: [f64; N], integral: [f64; N], rates: [f64; 4]) -> Gains<N> {
    let [filter_bandwidth, observer_bandwidth, tracking_rate, prediction_rate] = rates;
    let (proportional, integral) =
        (RowSVector::from_row_slice(&proportional), RowSVector::from_row_slice(&integral));
    Gains {
        proportional,
        integral,
        filter_bandwidth,
        observer_bandwidth,
        tracking_rate,
        prediction_rate,
    }
}

/// `f = c₀ + c₁α + c₂p + c₃(α² + p²)`.
pub fn boeing() -> Aircraft<3> {
    let sizes = |_, random: &mut Random| {
        Regime::new(0.05, 0.5, 0.5, 5.0, 0.0, 0.0).map(|size| random.uniform(-size, size))
    };
    Aircraft {
        name: "B-747",
        linear: b747(),
        command_input: b747_command(),
        size: 0.1,
        uncertainty: |c, x: &Vector3<f64>| {
            c[0] + c[1] * x[1] + c[2] * x[2] + c[3] * (x[1] * x[1] + x[2] * x[2])
        },
        regime: sizes,
        gain: None,
        pi: gains([-13.80, -8.267, -3.587], [-4.620, -11.27, -2.888], [106.8, 0.0, 0.0, 0.0]),
        combined: gains(
            [-12.59, -7.279, -3.725],
            [-4.366, -17.89, -3.658],
            [147.2, 0.0406, 0.0, 0.0121],
        ),
    }
}

/// The first regime has the usual weights, and the others each weight times up to ±1.5.
pub fn wing_rock() -> Result<Aircraft<2>> {
    Ok(Aircraft {
        name: "Wing rock",
        linear: Linear::new(Matrix2::new(0.0, 1.0, 0.0, 0.0), Vector2::y())?,
        command_input: Vector2::y(),
        size: 1.0,
        uncertainty: |weights, x| {
            WingRock::new(*weights).map_or(f64::NAN, |wing| wing.rate(0.0, x, &Vector1::zeros())[1])
        },
        regime: |index, random| {
            let usual = *WingRock::<f64>::default().weights();
            if index == 0 { usual } else { usual.map(|weight| weight * random.uniform(-1.5, 1.5)) }
        },
        gain: Some([1.0, 1.4].into()),
        pi: gains([6.695, 3.603], [6.532, 1.116], [204.2, 0.0, 0.0, 0.0]),
        combined: gains([7.593, 4.201], [10.55, 0.3023], [1314.0, 0.0066, 0.0108, 0.0014]),
    })
}

impl<const N: usize> Aircraft<N> {
    pub fn model(&self) -> Result<ReferenceModel<f64, Const<N>, U1>> {
        Ok(self.design().build()?)
    }

    pub fn episodic<S: Size>(
        &self,
        slots: S,
        seed: u64,
    ) -> Result<Episodic<f64, Const<N>, U1, U24, S>>
    where
        U24: With<S>,
    {
        let layout = Layout { neurons: Const::<24>, slots, seed };
        Ok(Episodic::<f64, Const<N>, U1, U24, S>::new(self.model()?, &self.envelope(), layout)?)
    }

    /// A conventional law with the features that [`episodic`](Self::episodic) has.
    pub fn conventional(
        &self,
        gains: &Gains<N>,
        seed: u64,
    ) -> Result<Combined<f64, Const<N>, U1, U24, impl Features<f64, Const<N>, U24> + Clone + use<N>>>
    {
        let twin = self.episodic(Const::<0>, seed)?;
        let model = twin.model().clone();
        // The law has a constant of its own.
        let features =
            move |x: &SVector<f64, N>| twin.features(x) - SVector::<f64, 24>::ith(0, 1.0);
        Ok(Combined::new(model, features, gains.clone())?)
    }

    /// The paper's controller, under the calibrated reading.
    pub fn working_memory(&self, seed: u64) -> Result<Mrac<f64, Const<N>, U1, U4, U1>> {
        let model = self.design().lyapunov_weight(SMatrix::identity() * 0.2).build()?;
        Ok(Mrac::published(model, Layout { neurons: U4, slots: U1, seed })?)
    }

    fn design(&self) -> ModelBuilder<f64, Const<N>, U1> {
        let design = ReferenceModel::builder(*self.linear.a(), *self.linear.b())
            .command_input(self.command_input);
        match self.gain {
            Some(gain) => design.baseline_gain(gain),
            None => design,
        }
    }

    fn envelope(&self) -> Envelope<f64, Const<N>, U1> {
        let state_range =
            SVector::from_fn(|i, _| if i + 2 < N { f64::INFINITY } else { self.size });
        Envelope {
            period: PERIOD,
            delay: MARGIN,
            state_range,
            uncertainty: Vector1::new(self.size),
        }
    }
}
