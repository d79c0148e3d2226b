package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/engine"
)

func TestFlowCommands(t *testing.T) {
	sh := newShell(t)
	s := sh.serve("--profile", "edge")
	sh.write("tags.yaml", through(passOn+", properties: {colour: red}"))
	assert.Equal(t, "tags can be deployed\n", sh.weir("flow", "deploy", "tags.yaml", "--dry-run"))
	assert.NotContains(t, sh.weir("flow", "list"), "tags")
	assert.Equal(t, "tags is at revision 1 and running\n", sh.weir("flow", "deploy", "tags.yaml", "--start"))
	assert.Regexp(t, `tags +running +1 `, sh.weir("flow", "list"))

	assert.Regexp(t, `step +UpdateAttribute .* stopped`, sh.weir("flow", "stop", "tags", "step"))
	s.send("tags", "a")
	assert.Regexp(t, `in->step +1 \(1 B\)`, sh.weir("flow", "status", "tags"))
	sh.weir("flow", "run-once", "tags", "step")
	assert.Equal(t, "a", s.receive("tags"))
	assert.Contains(t, sh.weir("flow", "stop", "tags"), "tags is stopped")
	assert.Contains(t, sh.weir("flow", "start", "tags"), "tags is running")

	saved := sh.weir("flow", "get", "tags")
	sh.write("mine.yaml", strings.Replace(saved, "red", "blue", 1))
	sh.write("theirs.yaml", strings.Replace(saved, "red", "green", 1))
	assert.Contains(t, sh.weir("flow", "deploy", "mine.yaml", "--name", "tags"), "revision 2")
	assert.Contains(t, sh.fails("flow", "deploy", "theirs.yaml", "--name", "tags"), "revision 2")
	assert.Regexp(t, `(?m)^-.*red.*\n\+.*blue`, sh.weir("flow", "diff", "tags"))
	assert.Contains(t, sh.weir("flow", "rollback", "tags", "1"), "saved as revision 3")
	assert.Regexp(t, `(?m)^-.*blue.*\n\+.*red`, sh.weir("flow", "diff", "tags", "2", "3"))
	assert.Contains(t, sh.weir("flow", "get", "tags", "2"), "blue")
	assert.Regexp(t, `(?s)\n3 .*\n2 .*\n1 `, sh.weir("flow", "revisions", "tags"))

	sh.write("tags.yaml", through("type: UpdateAtribute"))
	assert.Regexp(t, `tags.yaml:4: .*UpdateAttribute`, sh.fails("flow", "deploy", "tags.yaml"))

	s.send("tags", "b")
	s.await("tags", func(status engine.Status) bool { return node(status, "step").In.Count == 2 })
	sh.write("tags.yaml", strings.ReplaceAll(through(passOn), "step", "other"))
	assert.Contains(t, sh.fails("flow", "deploy", "tags.yaml"), "step->out")
	assert.Contains(t, sh.weir("flow", "deploy", "tags.yaml", "--force"), "revision 4")
	s.send("tags", "c")
	sh.fails("flow", "delete", "tags")
	sh.weir("flow", "delete", "tags", "--force")
	assert.Contains(t, sh.fails("flow", "status", "tags"), `"tags"`)

	assert.Contains(t, sh.fails("flow", "list", "--tenant", "nobody"), "nobody")
	require.NoError(t, s.Stop(syscall.SIGTERM))
	assert.Contains(t, sh.fails("flow", "list"), "no answer from the server at "+s.URL)
}

func TestCommandsFindTheTokenOfALocalServer(t *testing.T) {
	sh := newShell(t)
	running := sh.start(weir, "serve", "--listen", "127.0.0.1:0")
	url := sh.await(running, `listening on (\S+)\n`)[1]
	assert.Contains(t, sh.weir("flow", "list", "--server", url), "FLOW")
	assert.NotContains(t, running.Output(), strings.TrimSpace(sh.read("weir-data/server/keys/admin-token")))

	sh.env = []string{"WEIR_TOKEN=not-the-token"}
	assert.Contains(t, sh.fails("flow", "list", "--server", url), "token")
}

func TestServiceCommands(t *testing.T) {
	sh := newShell(t)
	s := sh.serve()
	s.upload("lookup", testguests.Build(t, "./tests/e2e/testdata/lookup"))
	s.run("lookups", "groups: [{name: inner group, services: [{name: echo, type: Echo, module: lookup}]}]")
	assert.Regexp(t, `inner group/echo +Echo +disabled`, sh.weir("service", "disable", "lookups", "inner group/echo"))
	assert.Regexp(t, `inner group/echo +Echo +enabled`, sh.weir("service", "enable", "lookups", "inner group/echo"))
	assert.Contains(t, sh.fails("service", "enable", "lookups", "nope"), "nope")
}

func TestQueueCommands(t *testing.T) {
	const hostile = "\x1b]0;title\a\u009b2J"
	sh := newShell(t)
	s := sh.serve("--max-traps", "1")
	s.upload("misbehave", testguests.Misbehaving(t))
	s.run("orders", through(misbehave))
	require.NoError(t, s.Flow("orders").Send(t.Context(), "in", "", map[string]string{"filename": hostile}, strings.NewReader(hostile)))
	s.send("orders", "panic", "second", "third")
	s.await("orders", func(status engine.Status) bool {
		return status.Quarantined == 1 && status.Connections[1].Queued.Count == 3
	})
	list := func(args ...string) (page client.Page) {
		require.NoError(t, json.Unmarshal([]byte(sh.weir(append([]string{"queue", "list", "--json", "orders"}, args...)...)), &page))
		return page
	}

	files := list("step->out").FlowFiles
	require.Len(t, files, 3)
	firstTwo := sh.weir("queue", "list", "orders", "step->out", "--max", "2")
	assert.Equal(t, files[2:], list("step->out", "--after", regexp.MustCompile(`--after (\S+)`).FindStringSubmatch(firstTwo)[1]).FlowFiles)
	for _, shown := range []string{firstTwo, sh.weir("queue", "view", "orders", "step->out", files[0].UUID)} {
		assert.Contains(t, shown, "␛]0;title␇�2J")
	}
	assert.Equal(t, hostile, sh.weir("queue", "download", "orders", "step->out", files[0].UUID), "a pipe gets the very bytes")
	sh.weir("queue", "download", "orders", "step->out", files[1].UUID, "-o", "saved")
	assert.Contains(t, sh.fails("queue", "download", "orders", "step->out", files[2].UUID, "-o", "saved"), "exists")
	assert.Equal(t, "second", sh.read("saved"))
	assert.Equal(t, "Deleted 1 FlowFile\n", sh.weir("queue", "empty", "orders", "step->out", files[1].UUID))
	assert.Equal(t, "Deleted 2 FlowFiles\n", sh.weir("queue", "empty", "orders", "step->out"))

	assert.Empty(t, list("in->step").FlowFiles)
	culprit := list("in->step", "--quarantine").FlowFiles[0].UUID
	assertContainsAll(t, sh.weir("queue", "view", "--quarantine", "orders", "in->step", culprit), "bad price", "parsePrice")
	assert.Equal(t, "panic", sh.weir("queue", "download", "--quarantine", "orders", "in->step", culprit))
	assert.Contains(t, sh.weir("flow", "status", "orders"), "bad price")
	s.run("orders", through(passOn))
	assert.Equal(t, "Requeued 1 FlowFile\n", sh.weir("queue", "requeue", "--quarantine", "orders", "in->step"))
	assert.Equal(t, "panic", s.receive("orders"))
}
