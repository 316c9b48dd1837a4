//! Equations as text. exmex parses them, and running its result once on symbols gives a tree in
//! which names are already resolved and constants folded.

use std::f64::consts::PI;
use std::str::FromStr;

use exmex::{BinOp, Express, FlatEx, MakeOperators, Operator};

use crate::error::{Error, Result, unknown};

/// The most operations in one expression, with its parameters written out.
const LARGEST: usize = 2000;

#[derive(Clone, Debug)]
pub(crate) enum Expression {
    Number(f64),
    Time,
    State(usize),
    Input(usize),
    Sum(Box<[Self; 2]>),
    Difference(Box<[Self; 2]>),
    Product(Box<[Self; 2]>),
    Quotient(Box<[Self; 2]>),
    Square(Box<Self>),
    Unary(fn(f64) -> f64, Box<Self>),
    Binary(fn(f64, f64) -> f64, Box<[Self; 2]>),
}

impl Expression {
    /// The value at the time `t`, the state `x` and the input `u`.
    #[inline(always)]
    pub fn at(&self, t: f64, x: &[f64], u: &[f64]) -> f64 {
        // Half of all nodes are leaves, and they need no call.
        match self {
            Self::Number(value) => *value,
            Self::State(i) => x[*i],
            _ => self.compute(t, x, u),
        }
    }

    fn compute(&self, t: f64, x: &[f64], u: &[f64]) -> f64 {
        match self {
            Self::Number(value) => *value,
            Self::Time => t,
            Self::State(i) => x[*i],
            Self::Input(i) => u[*i],
            Self::Sum(of) => of[0].at(t, x, u) + of[1].at(t, x, u),
            Self::Difference(of) => of[0].at(t, x, u) - of[1].at(t, x, u),
            Self::Product(of) => of[0].at(t, x, u) * of[1].at(t, x, u),
            Self::Quotient(of) => of[0].at(t, x, u) / of[1].at(t, x, u),
            Self::Square(of) => of.at(t, x, u).powi(2),
            Self::Unary(f, of) => f(of.at(t, x, u)),
            Self::Binary(f, of) => f(of[0].at(t, x, u), of[1].at(t, x, u)),
        }
    }

    pub fn constant(name: &str) -> Option<Self> {
        matches!(name, "pi" | "π").then_some(Self::Number(PI))
    }

    fn operands(&self) -> &[Self] {
        match self {
            Self::Number(_) | Self::Time | Self::State(_) | Self::Input(_) => &[],
            Self::Square(of) | Self::Unary(_, of) => std::slice::from_ref(of),
            Self::Sum(of) | Self::Difference(of) | Self::Product(of) => &**of,
            Self::Quotient(of) | Self::Binary(_, of) => &**of,
        }
    }

    fn size(&self) -> usize {
        1 + self.operands().iter().map(Self::size).sum::<usize>()
    }

    fn folded(self) -> Self {
        let constant = |operand: &Self| matches!(operand, Self::Number(_));
        match self.operands() {
            operands @ [_, ..] if operands.iter().all(constant) => {
                Self::Number(self.at(0.0, &[], &[]))
            }
            _ => self,
        }
    }

    /// Reads `text`. `look_up` gives the meaning of a name, and `fault` places a complaint.
    pub fn parse(
        text: &str,
        look_up: &mut dyn FnMut(&str) -> Result<Self>,
        fault: &dyn Fn(String) -> Error,
    ) -> Result<Self> {
        let (shape, operands) = shape(text, look_up, fault)?;
        let parsed = FlatEx::<Term, Operators>::parse(&shape).map_err(|e| fault(e.to_string()))?;
        let term = parsed.eval(&operands).map_err(|error| fault(error.to_string()))?;
        Ok(term.close())
    }
}

/// A part of an expression. exmex reads `-x^2` as `(-x)^2` and `a^b^c` as `(a^b)^c`, so signs and
/// powers stay open until a bracket or a weaker operator closes them.
#[derive(Clone, Debug)]
enum Term {
    Closed(Expression),
    Negated(Box<Self>),
    Power(Expression, Box<Self>),
}

impl Term {
    fn close(self) -> Expression {
        match self {
            Self::Closed(expression) => return expression,
            Self::Negated(of) => Expression::Product([Expression::Number(-1.0), of.close()].into()),
            Self::Power(base, exponent) => match exponent.close() {
                Expression::Number(2.0) => Expression::Square(base.into()),
                Expression::Number(3.0) => Expression::Unary(|x| x * x * x, base.into()),
                exponent => Expression::Binary(f64::powf, [base, exponent].into()),
            },
        }
        .folded()
    }

    fn raised(self, exponent: Self) -> Self {
        match self {
            Self::Closed(base) => Self::Power(base, exponent.into()),
            Self::Negated(of) => Self::Negated(of.raised(exponent).into()),
            Self::Power(base, first) => Self::Power(base, first.raised(exponent).into()),
        }
    }

    fn join(self, other: Self, by: fn(Box<[Expression; 2]>) -> Expression) -> Self {
        Self::Closed(by([self.close(), other.close()].into()).folded())
    }

    fn through(self, function: fn(f64) -> f64) -> Self {
        Self::Closed(Expression::Unary(function, self.close().into()).folded())
    }
}

impl Default for Term {
    fn default() -> Self {
        Self::Closed(Expression::Number(0.0))
    }
}

impl FromStr for Term {
    type Err = std::num::ParseFloatError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self::Closed(Expression::Number(text.parse()?)))
    }
}

macro_rules! functions {
    ($($name:literal => $function:expr),+) => {
        &[$(($name, |term| term.through($function))),+]
    };
}

type OfOne = fn(Term) -> Term;
type OfTwo = fn(Term, Term) -> Term;

/// Comparisons are written so that a NaN stays one.
const OF_ONE: &[(&str, OfOne)] = functions![
    "sin" => f64::sin, "cos" => f64::cos, "tan" => f64::tan,
    "asin" => f64::asin, "acos" => f64::acos, "atan" => f64::atan,
    "sinh" => f64::sinh, "cosh" => f64::cosh, "tanh" => f64::tanh,
    "exp" => f64::exp, "ln" => f64::ln, "log" => f64::ln, "log10" => f64::log10,
    "sqrt" => f64::sqrt, "abs" => f64::abs, "floor" => f64::floor,
    "sign" => |x| if x == 0.0 { 0.0 } else { x.signum() },
    "step" => |x| if x.is_nan() { x } else { f64::from(x >= 0.0) }
];

const OF_TWO: &[(&str, OfTwo)] = &[
    ("min", |a, b| {
        a.join(b, |of| Expression::Binary(|a, b| if a < b || a.is_nan() { a } else { b }, of))
    }),
    ("max", |a, b| {
        a.join(b, |of| Expression::Binary(|a, b| if a > b || a.is_nan() { a } else { b }, of))
    }),
    ("atan2", |a, b| a.join(b, |of| Expression::Binary(f64::atan2, of))),
];

#[derive(Clone, Debug)]
struct Operators;

impl MakeOperators<Term> for Operators {
    fn make<'a>() -> Vec<Operator<'a, Term>> {
        let binary = |prio, apply: OfTwo| BinOp { apply, prio, is_commutative: false };
        let arithmetic = [
            Operator::make_bin_unary("+", binary(1, |a, b| a.join(b, Expression::Sum)), |a| a),
            Operator::make_bin_unary(
                "-",
                binary(1, |a, b| a.join(b, Expression::Difference)),
                |a| Term::Negated(a.into()),
            ),
            Operator::make_bin("*", binary(2, |a, b| a.join(b, Expression::Product))),
            Operator::make_bin("/", binary(2, |a, b| a.join(b, Expression::Quotient))),
            Operator::make_bin("^", binary(3, Term::raised)),
            Operator::make_unary("closed", |a: Term| Term::Closed(a.close())),
        ];
        let of_one = OF_ONE.iter().map(|&(name, apply)| Operator::make_unary(name, apply));
        let of_two = OF_TWO.iter().map(|&(name, apply)| Operator::make_bin(name, binary(0, apply)));
        arithmetic.into_iter().chain(of_one).chain(of_two).collect()
    }
}

/// The length of the number or the name at the start of `text`.
fn operand_length(text: &str) -> usize {
    let numeric = text.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    let inside = |&(i, c): &(usize, char)| match c {
        '.' => numeric,
        '+' | '-' => numeric && text[..i].ends_with(['e', 'E']),
        _ => c.is_alphanumeric() || c == '_',
    };
    text.char_indices().find(|at| !inside(at)).map_or(text.len(), |(i, _)| i)
}

/// `text` with numbered blanks for its numbers and names, and what fills them. exmex would match
/// names by their beginnings, and mistakes nested calls with two arguments, so those become infix.
fn shape(
    text: &str,
    look_up: &mut dyn FnMut(&str) -> Result<Expression>,
    fault: &dyn Fn(String) -> Error,
) -> Result<(String, Vec<Term>)> {
    let text = text.replace("**", "^").replace(['−', '–'], "-");
    let (mut shape, mut operands, mut size) = (String::new(), Vec::new(), 0);
    // For each open bracket: the function that still awaits a comma, and the text that closes it.
    let mut open: Vec<(Option<&str>, &str)> = Vec::new();
    let (mut rest, mut after_value) = (text.trim_start(), false);
    while let Some(first) = rest.chars().next() {
        let length = operand_length(rest);
        let (token, after) = rest.split_at(length.max(first.len_utf8()));
        rest = after.trim_start();
        let is_operand = length > 0;
        if after_value && (is_operand || token == "(") {
            return Err(fault(format!("an operator such as * is missing before `{token}`")));
        }
        if !after_value && matches!(token, "*" | "/" | "^" | ")" | ",") {
            return Err(fault(format!("a value is missing before `{token}`")));
        }
        let numeric = first.is_ascii_digit() || first == '.';
        let call = is_operand && !numeric && rest.starts_with('(');
        (after_value, size) = (token == ")" || is_operand && !call, size + 1);
        match token {
            _ if call => {
                rest = rest[1..].trim_start();
                if OF_ONE.iter().any(|known| known.0 == token) {
                    shape += &format!("{token}(");
                    open.push((None, ")"));
                } else if OF_TWO.iter().any(|known| known.0 == token) {
                    shape += "closed((";
                    open.push((Some(token), "))"));
                } else {
                    let known = OF_ONE.iter().map(|f| f.0).chain(OF_TWO.iter().map(|f| f.0));
                    return Err(fault(unknown("function", token, &known.collect::<Vec<_>>())));
                }
            }
            _ if is_operand => {
                let malformed = |_| fault(format!("`{token}` is not a number. Is a * missing?"));
                let operand = match numeric {
                    true => Expression::Number(token.parse().map_err(malformed)?),
                    false => look_up(token)?,
                };
                size += operand.size() - 1;
                // exmex orders the blanks alphabetically.
                shape += &format!("{{{:04}}}", operands.len());
                operands.push(Term::Closed(operand));
            }
            "(" => {
                shape += "closed(";
                open.push((None, ")"));
            }
            "," => match open.last_mut().and_then(|bracket| bracket.0.take()) {
                Some(function) => shape += &format!(") {function} ("),
                None => return Err(fault("a comma is out of place. Decimals take a point".into())),
            },
            ")" => match open.pop() {
                Some((None, end)) => shape += end,
                Some((Some(name), _)) => return Err(fault(format!("`{name}` takes two values"))),
                None => return Err(fault("a `)` has no `(`".into())),
            },
            "+" | "-" | "*" | "/" | "^" => shape += token,
            _ => return Err(fault(format!("`{token}` has no meaning in an expression"))),
        }
        if size > LARGEST {
            return Err(fault(format!("the expression has more than {LARGEST} parts")));
        }
    }
    match (after_value, open.is_empty()) {
        (false, _) => Err(fault("a value is missing at the end".into())),
        (true, false) => Err(fault("a `(` has no `)`".into())),
        (true, true) => Ok((shape, operands)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn value(text: &str, x: f64) -> Result<f64> {
        let fault = |problem| Error::input("test", problem);
        let mut look_up = |name: &str| match name {
            "x" | "e1" | "cost" | "minimum" => Ok(Expression::State(0)),
            _ => Err(fault(name.into())),
        };
        Ok(Expression::parse(text, &mut look_up, &fault)?.at(0.0, &[x], &[]))
    }

    #[test]
    fn follows_the_conventions_of_mathematics() {
        for (text, expected) in [
            ("-x^2", -9.0),
            ("(-x)^2", 9.0),
            ("2^x^2", 512.0),
            ("(2^x)^2", 64.0),
            ("2**-x", 0.125),
            ("18/x/2*4", 12.0),
            ("1 - -x - 1e-1*10", 3.0),
            ("e1*cost - minimum", 6.0),
            ("max(-1, min(x, 2)) + 1", 3.0),
            ("-abs(x)^2 + step(0) + sign(0)", -8.0),
        ] {
            assert_eq!(value(text, 3.0).unwrap(), expected, "{text}");
        }
    }

    /// Text with only the brackets that it needs, its precedence, and its value at x = 0.7.
    fn formulas() -> impl Strategy<Value = (String, u8, f64)> {
        let leaf = prop_oneof![
            Just(("x".to_owned(), 5, 0.7)),
            (1..40).prop_map(|n| (format!("{n}e-1"), 5, f64::from(n) / 10.0))
        ];
        leaf.prop_recursive(5, 40, 2, |inner| {
            (inner.clone(), inner, 0..9).prop_map(|(a, b, operation)| {
                let within = |(text, level, _): &(String, u8, f64), least| {
                    if *level < least { format!("({text})") } else { text.clone() }
                };
                let infix =
                    |sign, left, right| format!("{}{sign}{}", within(&a, left), within(&b, right));
                match operation {
                    0 => (infix("+", 1, 2), 1, a.2 + b.2),
                    1 => (infix(" - ", 1, 2), 1, a.2 - b.2),
                    2 => (infix("*", 2, 3), 2, a.2 * b.2),
                    3 => (infix("/", 2, 3), 2, a.2 / b.2),
                    4 => (format!("-{}", within(&a, 3)), 3, -a.2),
                    // Only a constant exponent becomes a product.
                    5 if b.0.contains('x') => (infix("^", 5, 3), 4, a.2.powf(b.2)),
                    5 if b.2 == 2.0 => (infix("^", 5, 3), 4, a.2 * a.2),
                    5 if b.2 == 3.0 => (infix("^", 5, 3), 4, a.2 * a.2 * a.2),
                    5 => (infix("^", 5, 3), 4, a.2.powf(b.2)),
                    6 => (format!("sin({})", a.0), 5, a.2.sin()),
                    7 => (format!("atan2({}, {})", a.0, b.0), 5, a.2.atan2(b.2)),
                    _ => (format!("({})", a.0), 5, a.2),
                }
            })
        })
    }

    proptest! {
        #[test]
        fn a_formula_has_the_value_of_its_tree((text, _, expected) in formulas()) {
            let found = value(&text, 0.7).unwrap();
            prop_assert!(found == expected || found.is_nan() && expected.is_nan(), "{found}");
        }

        #[test]
        fn any_text_gives_a_value_or_an_error(text in "(x|1|e|é|\\.|,| |min|sin|[-+*/^(){}]){0,12}") {
            if value(&text, 1.0).is_ok() {
                prop_assert_eq!(text.matches('(').count(), text.matches(')').count());
            }
        }
    }
}
