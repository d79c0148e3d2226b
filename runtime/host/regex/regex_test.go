package regex_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
	"github.com/weirflow/weir/runtime/host/regex"
)

func TestOperations(t *testing.T) {
	call := hosttest.New(t, host.Access{}, regex.Operations())

	answer, err := call.Run("regex.match", `\p{Alpha}+\.csv`, "a.csv", "a.csv.tmp")
	require.NoError(t, err)
	require.Equal(t, []bool{true, false}, []bool{answer.Bool(), answer.Bool()})

	answer, err = call.Run("regex.find", `b(x)?`, "abb", 1)
	require.NoError(t, err)
	require.Equal(t, "\x01\x00\x00\x00\x02\x00\x00\x00"+strings.Repeat("\xff", 8), answer.Text())
	require.False(t, answer.More())

	answer, err = call.Run("regex.replace", `(\w)(\d)`, "a1 b2", "$2$1")
	require.NoError(t, err)
	require.Equal(t, "1a 2b", answer.Text())
}

func TestErrors(t *testing.T) {
	call := hosttest.New(t, host.Access{}, regex.Operations())
	_, err := call.Run("regex.match", "(", "a")
	require.ErrorIs(t, err, hostabi.Invalid)
	_, err = call.Run("regex.replace", "a", "a", "$1")
	require.ErrorIs(t, err, hostabi.Invalid)
	_, err = call.Run("regex.replace", "a", strings.Repeat("a", 5000), strings.Repeat("b", 5000))
	require.ErrorIs(t, err, hostabi.Limit)
}
