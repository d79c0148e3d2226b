package text

import (
	"encoding/binary"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
)

func requireLines(t *testing.T, content string, most int) {
	t.Helper()
	call := hosttest.New(t, host.Access{}, Operations())
	file := call.Add(content)
	var got []string
	for offset := 0; offset < len(content); {
		answer, err := call.Run("text.lines", file, offset, most)
		require.NoError(t, err)
		page := answer.Bytes()
		require.NotEmpty(t, page)
		require.LessOrEqual(t, len(page), 8*most)
		for ; len(page) > 0; page = page[8:] {
			packed := int(binary.LittleEndian.Uint64(page))
			line := content[offset:][:packed>>2]
			require.Equal(t, len(line)-len(strings.TrimRight(line, "\r\n")), packed&3)
			got, offset = append(got, line), offset+len(line)
		}
	}
	require.Equal(t, regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`).FindAllString(content, -1), got)
}

func TestLinesOfRandomText(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		content := make([]byte, rng.IntN(40))
		for i := range content {
			content[i] = "ab\r\n"[rng.IntN(4)]
		}
		requireLines(t, string(content), 1+rng.IntN(20))
	}
}

func TestLineEndingsAtTheEdgeOfAWindow(t *testing.T) {
	for length := windowSize - 2; length <= windowSize+1; length++ {
		for _, tail := range []string{"", "\r", "\n", "\r\n", "\r\nb", "\r\r\n\n"} {
			requireLines(t, strings.Repeat("a", length)+tail, 10)
		}
	}
}

func TestLinesRefuseAnOffsetOutsideTheContent(t *testing.T) {
	call := hosttest.New(t, host.Access{}, Operations())
	for _, offset := range []int{-1, 2} {
		_, err := call.Run("text.lines", call.Add("a"), offset, 1)
		require.ErrorIs(t, err, hostabi.Invalid)
	}
}

func TestCharacterSets(t *testing.T) {
	call := hosttest.New(t, host.Access{}, Operations())
	answer, err := call.Run("text.encode", "ISO-8859-1", "Köln")
	require.NoError(t, err)
	require.Equal(t, "K\xf6ln", answer.Text())
	answer, err = call.Run("text.decode", "gbk", "\xb1\xb1\xbe\xa9")
	require.NoError(t, err)
	require.Equal(t, "北京", answer.Text())

	_, err = call.Run("text.encode", "ISO-8859-1", "北京")
	require.ErrorContains(t, err, "a character that ISO-8859-1 lacks")
	_, err = call.Run("text.decode", "runes", "a")
	require.ErrorContains(t, err, "not a known character set")
}
