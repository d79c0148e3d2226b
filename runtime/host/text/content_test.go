package text

import (
	"encoding/binary"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
)

// aroundTheEdge gives short random texts, and others whose random part spans the end of a window.
func aroundTheEdge(letters string) (texts []string) {
	rng := rand.New(rand.NewPCG(3, 4))
	for i := range 200 {
		tail := make([]byte, rng.IntN(16))
		for j := range tail {
			tail[j] = letters[rng.IntN(len(letters))]
		}
		texts = append(texts, strings.Repeat("x", i%2*(windowSize-rng.IntN(8)))+string(tail))
	}
	return texts
}

func TestFindAgreesWithSplit(t *testing.T) {
	call := hosttest.New(t, host.Access{}, Operations())
	for _, content := range aroundTheEdge("ab") {
		answer, err := call.Run("text.find", call.Add(content), 0, 100, "aba")
		require.NoError(t, err)
		var pieces []string
		start := 0
		for place := range slices.Chunk(answer.Bytes(), 8) {
			end := int(binary.LittleEndian.Uint64(place))
			pieces, start = append(pieces, content[start:end]), end+len("aba")
		}
		require.Equal(t, strings.Split(content, "aba"), append(pieces, content[start:]))
	}
}

func TestEditsOfLinesAndBlocksAtTheEdgeOfAWindow(t *testing.T) {
	call := hosttest.New(t, host.Access{}, Operations())
	line := regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`)
	for _, content := range aroundTheEdge("a\r\n") {
		// The oracle is slow, so it sees one x for all of them.
		tail := strings.TrimLeft(content, "x")
		filler := content[:len(content)-len(tail)]
		lines := line.FindAllString(filler[:min(1, len(filler))]+tail, -1)
		for i := range len(lines) - 1 {
			body := strings.TrimRight(lines[i], "\r\n")
			lines[i] = "<" + body + ">" + lines[i][len(body):]
		}
		for choice, want := range map[string]string{
			"except last": strings.Replace(strings.Join(lines, ""), "x", filler, 1),
			"":            "<" + content + ">",
		} {
			file := call.Add(content)
			_, err := call.Run("text.replace", file, "UTF-8", choice, 1<<20, "surround", "<", ">")
			require.NoError(t, err)
			require.Equal(t, want, call.Written(file))
		}
	}
}

// meter notes the most memory that a call was charged.
type meter struct {
	*hosttest.Call
	peak int
}

func (m *meter) Use(bytes int) {
	m.Call.Use(bytes)
	m.peak = max(m.peak, m.Memory)
}

func TestWorkIsPacedAndChargedForWhatItHolds(t *testing.T) {
	const size = 2 << 20
	content := strings.Repeat("abcdefg\n", size/8)
	for _, c := range []struct {
		operation string
		arguments []any
		holdsAll  bool
	}{
		{"text.replace", []any{"all", size, "literal", "a", "b"}, false},
		{"text.replace", []any{"", size, "surround", "a", "b"}, false},
		{"text.replace", []any{"", size, "literal", "a", "b"}, true},
		{"text.match", []any{size, true, "z"}, true},
		{"text.extract", []any{size, 1, 9, 9, "z"}, true},
	} {
		call := &meter{Call: hosttest.New(t, host.Access{}, nil)}
		arguments := hostabi.ReadFields(hosttest.Fields(append([]any{call.Add(content), "UTF-8"}, c.arguments...)...))
		_, err := Operations()[c.operation](call, &arguments, nil)
		require.NoError(t, err)
		require.Equal(t, c.holdsAll, call.peak > size/2, c)
		require.Zero(t, call.Memory, c)
		require.GreaterOrEqual(t, call.Checkpoints, size/windowSize, c)
	}
}

func TestRoutingGivesItsMemoryBack(t *testing.T) {
	call := hosttest.New(t, host.Access{}, Operations())
	answer, err := call.Run("text.route", call.Add("a1\nb2\na3"), "UTF-8", "each", "starts", true, false, "(.).", "a")
	require.NoError(t, err)
	require.Equal(t, []any{int64(0), "a"}, []any{answer.Int(), answer.Text()})
	require.Positive(t, call.Memory)
	output := call.Add("")
	answer, err = call.Run("text.route_next", output)
	require.NoError(t, err)
	require.EqualValues(t, unmatched, answer.Int())
	answer, err = call.Run("text.route_next", 0)
	require.NoError(t, err)
	require.False(t, answer.More())
	require.Equal(t, "a1\na3", call.Written(output))
	require.Zero(t, call.Memory)
}

func TestBadRequestsAreRefused(t *testing.T) {
	call := hosttest.New(t, host.Access{}, Operations())
	file := call.Add(strings.Repeat("a", 1<<20))
	for _, c := range []struct {
		code      hostabi.Code
		operation string
		arguments []any
	}{
		{hostabi.Invalid, "text.find", []any{file, 0, 1, ""}},
		{hostabi.Invalid, "text.find", []any{file, -1, 1, "a"}},
		{hostabi.Invalid, "text.match", []any{file, "runes", 1, true, "a"}},
		{hostabi.Invalid, "text.match", []any{file, "UTF-8", 1, true, "("}},
		{hostabi.Limit, "text.extract", []any{file, "UTF-8", 1 << 20, 1 << 20, 1, 1, "a", "a", "a", "a"}},
		{hostabi.Invalid, "text.replace", []any{file, "UTF-8", "odd", 1, "set", ""}},
		{hostabi.Invalid, "text.replace", []any{file, "UTF-8", "", 1, "shout"}},
		{hostabi.NotFound, "text.replace", []any{file, "UTF-8", "", 1, "pattern", "a", "unset"}},
		{hostabi.Invalid, "text.route", []any{file, "UTF-8", "each", "rhymes", true, true, "", "a"}},
		{hostabi.Invalid, "text.route_next", []any{file}},
	} {
		_, err := call.Run(c.operation, c.arguments...)
		require.ErrorIs(t, err, c.code, c)
		require.Zero(t, call.Memory, c)
	}
}

func TestMatchingLongContent(t *testing.T) {
	call := hosttest.New(t, host.Access{}, Operations())
	file := call.Add(strings.Repeat("-", 4<<20) + "abx ab1")
	answer, err := call.Run("text.match", file, "UTF-8", 8<<20, false, `ab\d`, `ab\s`, `cd\d`)
	require.NoError(t, err)
	require.Equal(t, []bool{true, false, false}, []bool{answer.Bool(), answer.Bool(), answer.Bool()})
}

func TestContentBeyondTheSessionsMemoryIsRefusedUnread(t *testing.T) {
	call := hosttest.New(t, host.Access{}, Operations())
	call.MostMemory = 1 << 20
	_, err := call.Run("text.extract", call.Add(strings.Repeat("a", 2<<20)), "UTF-8", 1<<30, 1, 9, 9, "z")
	require.ErrorIs(t, err, hostabi.Limit)
	require.ErrorContains(t, err, "set a buffer size")
	require.Zero(t, call.Memory)
	require.Zero(t, call.Checkpoints)
}
