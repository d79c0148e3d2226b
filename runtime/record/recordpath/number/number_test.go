package number

import (
	"bytes"
	"fmt"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/record"
)

func of(t *testing.T, text string) record.Value {
	n, err := Need(record.String(text))
	require.NoError(t, err)
	return n
}

func TestOrderAndKeysAgreeWithExactFractions(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	pick := func(texts ...string) string { return texts[rng.IntN(len(texts))] }
	random := func() (record.Value, *big.Rat) {
		text := fmt.Sprint(pick("", "-"), pick("0", "1", "10", "9007199254740992", "9007199254740993", "92233720368547758080"),
			pick("", ".0", ".1", ".10000000000000000001"), pick("", "", "e1", "E-1", "e400"))
		exact, _ := new(big.Rat).SetString(text)
		return of(t, text), exact
	}
	for range 5000 {
		a, x := random()
		b, y := random()
		require.Equal(t, x.Cmp(y), Compare(a, b), "%s and %s", a.Text(), b.Text())
		require.Equal(t, x.Cmp(y), bytes.Compare(AppendKey(nil, a), AppendKey(nil, b)), "%s and %s", a.Text(), b.Text())
	}
}

func TestArithmetic(t *testing.T) {
	for _, c := range [][4]string{
		{"007", "+", "+1", "8"},
		{"-7", "/", "2", "-3"},
		{"-7", "%", "2", "-1"},
		{"7.0", "/", "2", "3.5"},
		{"9223372036854775807", "+", "1", "9223372036854775808"},
		{"-9223372036854775808", "/", "-1", "9223372036854775808"},
		{"0.12345678901234567890", "*", "10", "1.234567890123456789"},
	} {
		result, err := Operator(c[1][0]).Apply(of(t, c[0]), of(t, c[2]))
		require.NoError(t, err, c)
		assert.Equal(t, c[3], result.Text(), c)
	}
	_, err := Operator('*').Apply(of(t, "1e999999999"), of(t, "2"))
	assert.ErrorIs(t, err, errTooLong)
}

func TestRoundGoesByTheDigits(t *testing.T) {
	rounded, err := Round(record.Float(-1.005), 2, false)
	require.NoError(t, err)
	assert.Equal(t, "-1.01", rounded.Text())

	rng := rand.New(rand.NewPCG(7, 8))
	for range 5000 {
		n := of(t, fmt.Sprintf("%de-%d", (rng.Int64()>>(1+rng.IntN(62)))*int64(1-2*rng.IntN(2)), rng.IntN(8)))
		places, cut := rng.Int64N(20)-2, rng.IntN(2) == 0
		want, err := roundExactly(n, places, cut)
		require.NoError(t, err)
		got, err := Round(n, places, cut)
		require.NoError(t, err)
		require.Equal(t, want.Text(), got.Text(), "%s to %d places", n.Text(), places)
	}
}

func TestShortDecimalsAreExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		a := of(t, fmt.Sprintf("%d.%02d", rng.IntN(20_000)-10_000, rng.IntN(100)))
		b := of(t, fmt.Sprintf("%d.%d", 1+rng.IntN(1000), rng.IntN(10_000)))
		for _, operator := range []Operator("+-*%") {
			got, err := operator.ApplyDecimal(a, b)
			require.NoError(t, err)
			want, err := operator.exactly(a, b)
			require.NoError(t, err)
			require.Zero(t, Compare(want, got), "%s %c %s gave %s", a.Text(), operator, b.Text(), got.Text())
		}
	}
}
