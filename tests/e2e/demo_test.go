package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePrintedLinesOfMakeRunWorkTwice(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("the printed lines need curl")
	}
	sh := newShell(t)
	for range 2 {
		running := sh.start("make", "-s", "-C", root, "--old-file", weir, "run", "BIN="+binDir, "LISTEN=127.0.0.1:0", "DATA="+sh.path("my data"))
		// Make passes this signal on to the server, which killing it would leave behind.
		stop := func() { _ = running.Stop(syscall.SIGTERM) }
		t.Cleanup(stop)
		lines := sh.await(running, `(?s)\n\n(  AUTH=.*?)\n\n`)[1]

		output, err := sh.command("sh", "-ec", lines).CombinedOutput()
		require.NoError(t, err, string(output))
		answers := strings.Split(strings.TrimSpace(string(output)), "\n")
		assert.Contains(t, answers[0], `"type":"Upper"`)
		assert.Contains(t, string(output), `"count":1`)
		assert.Equal(t, "HELLO, WEIR", answers[len(answers)-1])

		sh.await(running, `Open the canvas.*#link=`)
		url := sh.await(running, `listening on (\S+)`)[1]
		status := sh.weir("flow", "status", "shout", "--json", "--server", url, "--token-file", "my data/keys/admin-token")
		assert.Contains(t, status, "\n  \"queued\": 0,", "the last line acknowledges the result")
		stop()
	}
}

func example(name string) string { return filepath.Join(root, "examples", name, "flow.yaml") }

func TestEveryExampleIsValid(t *testing.T) {
	sh := newShell(t)
	flows, err := filepath.Glob(example("*"))
	require.NoError(t, err)
	require.NotEmpty(t, flows)
	output := sh.weir(append([]string{"validate"}, flows...)...)
	assert.Equal(t, len(flows), strings.Count(output, " is valid\n"), output)
}

func TestExamplesDoWhatTheySay(t *testing.T) {
	t.Parallel()
	t.Run("hello", func(t *testing.T) {
		output, err := newShell(t).command(weir, "run", example("hello"), "--until-idle", "--param", "who=you").CombinedOutput()
		require.NoError(t, err, string(output))
		assert.Equal(t, 1, strings.Count(string(output), "greet: Hello, YOU!"), string(output))
	})
	t.Run("shout", func(t *testing.T) {
		sh := newShell(t)
		sh.stdin = "hello\n"
		assert.Equal(t, "HELLO\n", sh.weir("run", example("shout"), "--until-idle", "--send", "in=-", "--receive", "out"))
	})
	t.Run("shout-lines", func(t *testing.T) {
		sh, text := newShell(t), strings.Repeat("one\n\ntwo\r\nthree\n", 500)+"end"
		sh.write("in/poem.txt", text)
		sh.weir("run", example("shout-lines"), "--until-idle")
		assert.Equal(t, strings.ToUpper(text), sh.read("out/poem.txt"))
	})
	t.Run("sort-files", func(t *testing.T) {
		sh := newShell(t)
		sh.write("in/a.TXT", "a")
		sh.write("in/b", "b")
		sh.weir("run", example("sort-files"), "--until-idle")
		assert.Equal(t, "a", sh.read("out/txt/a.TXT"))
		assert.Equal(t, "b", sh.read("out/other/b"))
		assert.NoFileExists(t, sh.path("in/b"))
	})
}
