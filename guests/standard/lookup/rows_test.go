package lookup

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRowsAgreeWithAMap(t *testing.T) {
	random, got, want := rand.New(rand.NewPCG(1, 2)), newRows(), map[string]string{}
	const keys = 5000
	for i := range 2 * keys {
		key, length := strconv.Itoa(random.IntN(keys)), random.IntN(300)
		if i%500 == 0 {
			length += chunkBytes - 150
		}
		row := strings.Repeat(string(rune('a'+i%26)), length)
		_, had := want[key]
		require.Equal(t, had, got.put([]byte(key), []byte(row)))
		want[key] = row
	}
	require.Equal(t, len(want), got.count)
	for i := range keys {
		row, found := got.get(strconv.Itoa(i))
		wanted, has := want[strconv.Itoa(i)]
		require.Equal(t, has, found)
		require.Equal(t, wanted, string(row))
	}
}
