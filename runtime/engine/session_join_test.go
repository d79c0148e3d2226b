package engine

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/store"
)

func TestAJoinKeepsWhatItsParentsAgreeOn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 4000 {
		mode := []hostabi.JoinMode{hostabi.JoinCommon, hostabi.JoinUnique}[round%2]
		j := &join{kept: map[string]string{}, disputed: map[string]bool{}}
		values, holders, parents := map[string]map[string]bool{}, map[string]int{}, 1+random.IntN(6)
		var shared store.Attributes
		for i := range parents {
			parent := shared
			for range random.IntN(3) {
				if key := strconv.Itoa(random.IntN(4)); random.IntN(4) == 0 {
					parent.Remove(key)
				} else {
					parent.Set(key, strconv.Itoa(random.IntN(4)/3))
				}
			}
			j.addAttributes(&parent, mode, i == 0)
			for key, value := range parent.All() {
				if holders[key]++; values[key] == nil {
					values[key] = map[string]bool{}
				}
				values[key][value] = true
			}
			if random.IntN(3) == 0 {
				shared = parent.Share()
			}
		}
		want := map[string]string{}
		for key, seen := range values {
			for value := range maps.Keys(seen) {
				if len(seen) == 1 && (mode == hostabi.JoinUnique || holders[key] == parents) {
					want[key] = value
				}
			}
		}
		require.Equal(t, want, j.kept)
	}
}
