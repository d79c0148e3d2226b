package routing

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNoPeriodExceedsTheLimitAndLittleIsWasted(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 30 {
		l := limit{period: 1 + rng.Int64N(5000), most: usage{1 + rng.Int64N(100), math.MaxInt64}}
		var (
			stored string
			passed []int64
		)
		for now := int64(1 << 40); len(passed) < 500; now += rng.Int64N(l.period/l.most.count + 1) {
			w := parseWindow(stored, l, now)
			if at := w.readyAt(l, usage{count: 1}); at != 0 {
				require.LessOrEqual(t, at, passed[len(passed)-int(l.most.count)]+l.period+l.period/slotsPerPeriod)
				now = at
				w = parseWindow(stored, l, now)
				require.Zero(t, w.readyAt(l, usage{count: 1}))
			}
			w.add(l, usage{count: 1}, now)
			stored, passed = w.String(), append(passed, now)
			require.LessOrEqual(t, len(w.slots), 2*slotsPerPeriod)
		}
		for i, at := range passed[l.most.count:] {
			require.GreaterOrEqual(t, at-passed[i], l.period)
		}
	}
}
