// Package rounded has elementary functions whose results are the nearest float64 in all but rare
// cases. Go's can be several steps off, which shows once a result is printed in full:
// its Log10(1000) is 2.9999999999999996, where Java's is 3.0.
package rounded

import "math"

// wide is the unevaluated sum of two floats, good for about 32 digits.
type wide struct{ high, low float64 }

var (
	one       = wide{1, 0}
	ln2       = wide{math.Ln2, 2.3190468138462996e-17}
	ln10      = wide{math.Ln10, -2.1707562233822494e-16}
	rightTurn = wide{math.Pi / 2, 6.123233995736766e-17}
)

func sum(a, b float64) wide {
	high := a + b
	fromB := high - a
	return wide{high, (a - (high - fromB)) + (b - fromB)}
}

func (a wide) plus(b wide) wide {
	s := sum(a.high, b.high)
	return sum(s.high, s.low+a.low+b.low)
}

func (a wide) times(b wide) wide {
	// The conversion keeps the compiler from fusing this product into the next operation.
	high := float64(a.high * b.high)
	return sum(high, math.FMA(a.high, b.high, -high)+a.high*b.low+a.low*b.high)
}

func (a wide) scaled(factor float64) wide { return a.times(wide{factor, 0}) }

func (a wide) over(b wide) wide {
	estimate := a.high / b.high
	return sum(estimate, a.plus(b.scaled(-estimate)).high/b.high)
}

// ordinary excludes the far ends of the range, where the low part would be lost.
func ordinary(x float64) bool { return 1e-140 < math.Abs(x) && math.Abs(x) < 1e140 }

func exp(x wide) wide {
	doublings := math.Round(x.high / math.Ln2)
	rest := x.plus(ln2.scaled(-doublings))
	series := one
	for n := 22.0; n > 0; n-- {
		series = one.plus(series.times(rest).over(wide{n, 0}))
	}
	return series.scaled(math.Ldexp(1, int(doublings)))
}

// log improves Go's answer by one step of Newton's method.
func log(x float64) wide {
	estimate := wide{math.Log(x), 0}
	return estimate.plus(exp(estimate.scaled(-1)).scaled(x).plus(wide{-1, 0}))
}

// Exp returns e to the power of x.
func Exp(x float64) float64 {
	if estimate := math.Exp(x); !ordinary(estimate) {
		return estimate
	}
	return exp(wide{x, 0}).high
}

// Log returns the natural logarithm.
func Log(x float64) float64 {
	if x < 0 || !ordinary(x) {
		return math.Log(x)
	}
	return log(x).high
}

// Log10 returns the decimal logarithm.
func Log10(x float64) float64 {
	if x < 0 || !ordinary(x) {
		return math.Log10(x)
	}
	return log(x).over(ln10).high
}

// Pow returns x to the power of y.
func Pow(x, y float64) float64 {
	estimate := math.Pow(x, y)
	if !ordinary(x) || !ordinary(y) || !ordinary(estimate) {
		return estimate
	}
	return math.Copysign(exp(log(math.Abs(x)).scaled(y)).high, estimate)
}

// Hypot returns the length of the vector (x, y).
func Hypot(x, y float64) float64 {
	estimate := math.Hypot(x, y)
	if !ordinary(estimate) {
		return estimate
	}
	square := func(side float64) wide { return wide{side, 0}.scaled(side) }
	return estimate + square(x).plus(square(y)).plus(square(estimate).scaled(-1)).high/(2*estimate)
}

// maxAngle is where reducing by two floats' worth of π stops being accurate.
const maxAngle = 1e6

// sine returns the sine of x plus some right angles.
func sine(x float64, rightAngles int) wide {
	turns := math.Round(x / rightTurn.high)
	rest := wide{x, 0}.plus(rightTurn.scaled(-turns))
	quadrant := (int(turns) + rightAngles) & 3
	odd := float64(1 - quadrant%2)
	series := one
	for n := 26 + odd; n > 1; n -= 2 {
		series = one.plus(series.times(rest).times(rest).over(wide{-n * (n - 1), 0}))
	}
	if odd == 1 {
		series = series.times(rest)
	}
	return series.scaled(float64(1 - quadrant/2*2))
}

func reducible(x float64) bool { return ordinary(x) && math.Abs(x) < maxAngle }

// Sin returns the sine of x radians.
func Sin(x float64) float64 {
	if !reducible(x) {
		return math.Sin(x)
	}
	return sine(x, 0).high
}

// Cos returns the cosine of x radians.
func Cos(x float64) float64 {
	if !reducible(x) {
		return math.Cos(x)
	}
	return sine(x, 1).high
}

// Tan returns the tangent of x radians.
func Tan(x float64) float64 {
	if !reducible(x) {
		return math.Tan(x)
	}
	return sine(x, 0).over(sine(x, 1)).high
}

// Cbrt returns the cube root.
func Cbrt(x float64) float64 {
	root := math.Cbrt(x)
	if !ordinary(x) {
		return root
	}
	return root - wide{root, 0}.scaled(root).scaled(root).plus(wide{-x, 0}).high/(3*root*root)
}

// Asin returns the arcsine.
func Asin(x float64) float64 {
	angle := math.Asin(x)
	if !ordinary(x) || math.Abs(x) >= 1 {
		return angle
	}
	return angle - sine(angle, 0).plus(wide{-x, 0}).high/math.Cos(angle)
}

// Acos returns the arccosine.
func Acos(x float64) float64 {
	angle := math.Acos(x)
	if !ordinary(x) || math.Abs(x) >= 1 {
		return angle
	}
	return angle + sine(angle, 1).plus(wide{-x, 0}).high/math.Sin(angle)
}

// Atan2 returns the angle of the vector (x, y).
func Atan2(y, x float64) float64 {
	angle := math.Atan2(y, x)
	if !ordinary(x) || !ordinary(y) {
		return angle
	}
	return angle + sine(angle, 1).scaled(y).plus(sine(angle, 0).scaled(-x)).high/math.Hypot(x, y)
}
