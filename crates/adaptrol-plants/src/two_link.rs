mod regressor;

use crate::Perturbation;
use adaptrol_core::{
    Coefficients, Error, Float, Manipulator, Plant, Sdc, check, manipulator_coefficients,
};
use nalgebra::{Matrix2, U2, U4, Vector2, Vector4, matrix, vector};

/// One link of a [`TwoLinkArm`], in SI units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// `m`.
    pub mass: f64,
    /// `l`, from the link's joint to the next joint or the tip.
    pub length: f64,
    /// `l_c`, from the link's joint to its centre of mass.
    pub centre: f64,
    /// `I`, about the centre of mass.
    pub inertia: f64,
}

impl Link {
    /// The reference model of Perrusquía and Guo, IEEE/CAA J. Autom. Sinica 10(1), 2023, Table I.
    pub const REFERENCE_ARM: [Self; 2] = [
        Self { mass: 1.0, length: 0.5, centre: 0.25, inertia: 0.08 },
        Self { mass: 1.0, length: 0.5, centre: 0.25, inertia: 0.08 },
    ];

    /// The real arm of the same table.
    pub const REAL_ARM: [Self; 2] = [
        Self { mass: 2.0, length: 0.8, centre: 0.4, inertia: 0.5 },
        Self { mass: 1.4, length: 0.8, centre: 0.4, inertia: 0.1 },
    ];

    /// The link with each of its four numbers multiplied by `factor`.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        Self {
            mass: factor * self.mass,
            length: factor * self.length,
            centre: factor * self.centre,
            inertia: factor * self.inertia,
        }
    }

    /// The link with its mass and its inertia each scaled by their own factor.
    #[must_use]
    pub fn perturbed(self, perturbation: &mut Perturbation) -> Self {
        let (mass, inertia) = perturbation.scale_each((self.mass, self.inertia));
        Self { mass, inertia, ..self }
    }
}

/// A planar arm with two revolute joints. The state and output are `(q₁, q₂, q̇₁, q̇₂)`, and the
/// input is the joint torques. At `q = 0` the arm is stretched out level.
///
/// ```text
/// M = [a + 2b cos q₂, d + b cos q₂; d + b cos q₂, d]
/// C = b sin q₂ [−q̇₂, −(q̇₁ + q̇₂); q̇₁, 0]
/// G = g (h₁ cos q₁ + h₂ cos(q₁ + q₂), h₂ cos(q₁ + q₂))
///
/// a = m₁ l_c1² + m₂ l₁² + I₁ + d    b = m₂ l₁ l_c2    d = m₂ l_c2² + I₂
/// h₁ = m₁ l_c1 + m₂ l₁              h₂ = m₂ l_c2
/// ```
///
/// As a [`Regressor`](adaptrol_core::Regressor), its parameters are `a`, `b`, `d`, `h₁`, `h₂` and
/// the viscous friction of each joint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TwoLinkArm<T = f64> {
    a: T,
    b: T,
    d: T,
    moments: Vector2<T>,
    viscous: Vector2<T>,
    lengths: [f64; 2],
    gravity: T,
    coriolis_sign: T,
}

impl TwoLinkArm {
    /// An arm that moves in a level plane, without friction.
    pub fn new(links: [Link; 2]) -> Result<Self, Error> {
        for link in links {
            check::positive("link mass", link.mass)?;
            check::positive("link length", link.length)?;
            check::range("link centre", link.centre, true, "finite")?;
            check::non_negative("link inertia", link.inertia)?;
        }
        let [upper, fore] = links;
        let about_joint = |link: Link| link.mass * link.centre * link.centre + link.inertia;
        let arm = Self {
            a: about_joint(upper) + fore.mass * upper.length * upper.length + about_joint(fore),
            b: fore.mass * upper.length * fore.centre,
            d: about_joint(fore),
            moments: vector![
                upper.mass * upper.centre + fore.mass * upper.length,
                fore.mass * fore.centre
            ],
            viscous: Vector2::zeros(),
            lengths: [upper.length, fore.length],
            gravity: 0.0,
            coriolis_sign: 1.0,
        };
        // The determinant of M is least when the arm is stretched out.
        check::positive_definite("mass matrix", &arm.mass_matrix(&Vector2::zeros()), 2)?;
        Ok(arm)
    }
}

impl<T: Float> TwoLinkArm<T> {
    /// The arm in an upright plane, under the acceleration `gravity` (9.81 m/s² on Earth).
    pub fn with_gravity(self, gravity: f64) -> Result<Self, Error> {
        check::range("gravity", gravity, true, "finite")?;
        Ok(Self { gravity: T::of(gravity), ..self })
    }

    /// The arm with a further point `mass` at its tip.
    pub fn with_payload(mut self, mass: f64) -> Result<Self, Error> {
        check::non_negative("payload mass", mass)?;
        let [l1, l2] = self.lengths;
        self.a += T::of(mass * (l1 * l1 + l2 * l2));
        self.b += T::of(mass * l1 * l2);
        self.d += T::of(mass * l2 * l2);
        self.moments += vector![mass * l1, mass * l2].map(T::of);
        Ok(self)
    }

    /// The arm with viscous friction at each joint, in N·m·s/rad.
    pub fn with_viscous_friction(self, viscous: [f64; 2]) -> Result<Self, Error> {
        viscous.iter().try_for_each(|&joint| check::non_negative("viscous friction", joint))?;
        Ok(Self { viscous: viscous.map(T::of).into(), ..self })
    }

    /// The arm with `C₂₁` negated, as Perrusquía and Guo print it. It does not conserve energy.
    #[must_use]
    pub fn with_printed_coriolis_sign(self) -> Self {
        Self { coriolis_sign: -T::one(), ..self }
    }

    /// The same arm over another number type, such as `f32` or dual numbers.
    pub fn cast<U: Float>(&self) -> TwoLinkArm<U> {
        let convert = |value: T| U::of(value.as_f64());
        TwoLinkArm {
            a: convert(self.a),
            b: convert(self.b),
            d: convert(self.d),
            moments: self.moments.map(convert),
            viscous: self.viscous.map(convert),
            lengths: self.lengths,
            gravity: convert(self.gravity),
            coriolis_sign: convert(self.coriolis_sign),
        }
    }

    /// `M`.
    #[inline(always)]
    fn mass(&self, q: &Angles<T>) -> Matrix2<T> {
        let (a, coupling, d) = (self.a, self.b * q.cos_elbow, self.d);
        matrix![a + coupling + coupling, d + coupling; d + coupling, d]
    }

    /// `C`.
    #[inline(always)]
    fn coriolis(&self, q: &Angles<T>, v: &Vector2<T>) -> Matrix2<T> {
        let h = self.b * q.sin_elbow;
        matrix![-h * v[1], -h * (v[0] + v[1]); self.coriolis_sign * h * v[0], T::zero()]
    }

    /// `G`.
    #[inline(always)]
    fn weight(&self, q: &Angles<T>) -> Vector2<T> {
        let fore = self.moments[1] * q.cos_fore;
        vector![self.moments[0] * q.cos_upper + fore, fore] * self.gravity
    }

    /// `M⁻¹`.
    #[inline(always)]
    fn mobility(&self, q: &Angles<T>) -> Matrix2<T> {
        let m = self.mass(q);
        let determinant = m[(0, 0)] * m[(1, 1)] - m[(0, 1)] * m[(0, 1)];
        matrix![m[(1, 1)], -m[(0, 1)]; -m[(0, 1)], m[(0, 0)]] * determinant.recip()
    }

    /// `C + D`.
    #[inline(always)]
    fn drag(&self, q: &Angles<T>, v: &Vector2<T>) -> Matrix2<T> {
        self.coriolis(q, v) + Matrix2::from_diagonal(&self.viscous)
    }
}

/// All that the dynamics need of `q`.
struct Angles<T> {
    cos_upper: T,
    sin_elbow: T,
    cos_elbow: T,
    cos_fore: T,
}

impl<T: Float> Angles<T> {
    #[inline(always)]
    fn new(q: &Vector2<T>) -> Self {
        let [sin, cos] = T::sines_and_cosines([q[0], q[1], q[0] + q[1]]);
        Self { cos_upper: cos[0], sin_elbow: sin[1], cos_elbow: cos[1], cos_fore: cos[2] }
    }
}

impl<T: Float> Manipulator<T, U2> for TwoLinkArm<T> {
    #[inline]
    fn joints(&self) -> U2 {
        U2
    }

    #[inline]
    fn mass_matrix(&self, q: &Vector2<T>) -> Matrix2<T> {
        self.mass(&Angles::new(q))
    }

    #[inline]
    fn coriolis_matrix(&self, q: &Vector2<T>, v: &Vector2<T>) -> Matrix2<T> {
        self.coriolis(&Angles::new(q), v)
    }

    #[inline]
    fn gravity_torque(&self, q: &Vector2<T>) -> Vector2<T> {
        self.weight(&Angles::new(q))
    }

    #[inline]
    fn damping(&self, _: &Vector2<T>) -> Vector2<T> {
        self.viscous
    }

    #[inline]
    fn forward_dynamics(&self, q: &Vector2<T>, v: &Vector2<T>, torque: &Vector2<T>) -> Vector2<T> {
        let q = Angles::new(q);
        self.mobility(&q) * (torque - self.drag(&q, v) * v - self.weight(&q))
    }

    #[inline]
    fn state_coefficients(&self, x: &Vector4<T>) -> Coefficients<T, U4, U2> {
        let (q, v) = (Angles::new(&x.xy()), vector![x[2], x[3]]);
        manipulator_coefficients::<T, U2>(&self.mobility(&q), &self.drag(&q, &v), &self.weight(&q))
    }
}

impl<T: Float> Plant for TwoLinkArm<T> {
    type State = Vector4<T>;
    type Input = Vector2<T>;
    type Output = Vector4<T>;

    #[inline]
    fn rate(&self, _: f64, x: &Vector4<T>, torque: &Vector2<T>) -> Vector4<T> {
        self.state_rate(x, torque)
    }

    #[inline]
    fn output(&self, x: &Vector4<T>) -> Vector4<T> {
        *x
    }
}

impl<T: Float> Sdc<T, U4, U2> for TwoLinkArm<T> {
    #[inline]
    fn sizes(&self) -> (U4, U2) {
        (U4, U2)
    }

    #[inline]
    fn coefficients(&self, x: &Vector4<T>) -> Coefficients<T, U4, U2> {
        self.state_coefficients(x)
    }
}
