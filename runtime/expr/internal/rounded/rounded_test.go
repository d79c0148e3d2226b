package rounded

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExactResultsAreExact(t *testing.T) {
	for n := -20; n <= 22; n++ {
		assert.Equal(t, float64(n), Log10(math.Pow10(n)))
		assert.Equal(t, math.Pow10(n), Pow(10, float64(n)))
		assert.Equal(t, float64(n), Cbrt(float64(n*n*n)))
	}
	assert.Equal(t, -8.0, Pow(-2, 3))
	assert.Equal(t, math.E, Exp(1))
	assert.Equal(t, math.Pi/4, Atan2(1, 1))
	assert.Equal(t, 1.2246467991473532e-16, Sin(math.Pi))
}

func TestResultsStayCloseToTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		x, unit := random.Float64()*100, random.Float64()*2-1
		require.Equal(t, math.Sqrt(x), Pow(x, 0.5), "a square root is always correctly rounded")
		for i, pair := range [][2]float64{
			{math.Sin(-x), Sin(-x)}, {math.Cos(x), Cos(x)}, {math.Tan(x), Tan(x)}, {math.Log(x), Log(x)}, {math.Exp(-x), Exp(-x)},
			{math.Asin(unit), Asin(unit)}, {math.Acos(unit), Acos(unit)}, {math.Atan2(x, unit), Atan2(x, unit)}, {math.Hypot(x, unit), Hypot(x, unit)},
		} {
			require.InEpsilon(t, pair[0], pair[1], 1e-11, "function %d", i)
		}
	}
}
