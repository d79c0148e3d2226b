package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAReplayHidesEscapedAndUnmarkedSecrets(t *testing.T) {
	r := replayer{secrets: newRedactor([]string{"it's é!"})}
	for text, want := range map[string]string{
		"?q=it's%20%C3%A9!":            "?q=********",
		"?q=it%27s+%C3%A9%21":          "?q=********",
		"at ftp://bob:p@ss@host:21/@a": "at ftp://bob:********@host:21/@a",
		"Bearer abc.def":               "Bearer ********",
	} {
		assert.Equal(t, want, r.hide(text))
	}
	for _, text := range []string{"https://host:8443/a@b", "https://bob:${password}@host", "Bearer #{token}", "bearer of news"} {
		assert.Equal(t, text, r.hide(text))
	}
}
