package terminal

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestControlCharactersBecomeVisible(t *testing.T) {
	assert.Equal(t, "␛[2J␍␊␉ ���� 北京", Line("\x1b[2J\r\n\t \x7f\u009b\u202e\x9b 北京"))
	assert.Equal(t, "first␍\n    \tsecond␛", Block("first\r\n\tsecond\x1b\n"))
}

func TestCellsCannotBreakATable(t *testing.T) {
	assert.Equal(t, "A      B\na␉b␊c  �\n", Table{{"A", "B"}, {"a\tb\nc", "\xff"}}.String())
}

func TestPipesGetTheVeryBytes(t *testing.T) {
	var out strings.Builder
	require.NoError(t, Copy(&out, strings.NewReader("\x1b\xff")))
	assert.Equal(t, "\x1b\xff", out.String())
}

func TestLogLinesNameTheComponentAndCannotBeForged(t *testing.T) {
	var out strings.Builder
	logger := NewLogger(&out, slog.LevelInfo).With("tenant", "t", "flow", "f", "component", "step")
	logger.Debug("hidden")
	logger.Warn("odd\n12:00:00 ERROR forged", "uuid", "u\x1b")
	assert.Regexp(t, `^\d\d:\d\d:\d\d WARN step: odd\n    12:00:00 ERROR forged uuid=u␛\n$`, out.String())
}

func TestLinesArePrintedAboveThePanel(t *testing.T) {
	const erase = "\r\x1b[2A\x1b[J"
	var out strings.Builder
	screen := NewScreen(&out)
	screen.show("a\nb\n")
	Printf(screen, "log")
	screen.show("")
	assert.Equal(t, "a\nb\n"+erase+"log\na\nb\n"+erase, out.String())
}

func TestCountsAreGrouped(t *testing.T) {
	assert.Equal(t, "999", count(999))
	assert.Equal(t, "5,000,007", count(5_000_007))
}
