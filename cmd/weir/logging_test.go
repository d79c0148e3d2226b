package main

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAJSONLogHasOnlyRecords(t *testing.T) {
	var out strings.Builder
	screen := notes{(&logOptions{level: slog.LevelError, json: true}).structured(&out)}
	fmt.Fprint(screen, "")
	fmt.Fprintln(screen, "line 3:\nno such type")
	(&logOptions{level: levelTrace, json: true}).structured(&out).Log(t.Context(), levelTrace, "detail")
	assert.Regexp(t, `^\{.*"level":"INFO","msg":"line 3:\\nno such type"\}\n\{.*"level":"TRACE","msg":"detail"\}\n$`, out.String())
}
