package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/server/servertest"
	"github.com/weirflow/weir/tests/internal/harness"
)

// withoutVerb has the operations that the command line leaves to other clients.
var withoutVerb = []string{"watchStatus"}

// watchOperations points the shell at a proxy, and returns a function that
// lists the operations of the server's API that have not succeeded through it.
func (s *shell) watchOperations(address string) (unused func() []string) {
	var description struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	require.NoError(s.t, json.Unmarshal([]byte(s.weir("server", "openapi")), &description))
	require.NotEmpty(s.t, description.Paths)
	target, err := url.Parse(address)
	require.NoError(s.t, err)
	var pending sync.Map
	routes := http.NewServeMux()
	for path, methods := range description.Paths {
		for method, operation := range methods {
			pending.Store(operation.OperationID, true)
			proxy := httputil.NewSingleHostReverseProxy(target)
			proxy.ModifyResponse = func(answer *http.Response) error {
				if answer.StatusCode < http.StatusBadRequest {
					pending.Delete(operation.OperationID)
				}
				return nil
			}
			routes.Handle(strings.ToUpper(method)+" "+path, proxy)
		}
	}
	proxy := httptest.NewServer(routes)
	s.t.Cleanup(proxy.Close)
	s.env = append(s.env, "WEIR_SERVER="+proxy.URL)
	return func() (ids []string) {
		for id := range pending.Range {
			ids = append(ids, id.(string))
		}
		return ids
	}
}

// json runs a command with --json, and returns a field of its answer.
func (s *shell) json(line string, path ...any) any {
	s.t.Helper()
	var answer any
	output := s.weir(append(strings.Fields(line), "--json")...)
	require.NoError(s.t, json.Unmarshal([]byte(output), &answer), "weir %s printed:\n%s", line, output)
	for _, step := range path {
		if key, isKey := step.(string); isKey {
			answer = answer.(map[string]any)[key]
		} else {
			answer = answer.([]any)[step.(int)]
		}
	}
	return answer
}

func (s *shell) text(line string, path ...any) string {
	s.t.Helper()
	return s.json(line, path...).(string)
}

func TestEveryOperationHasAVerbThatAnswersInJSON(t *testing.T) {
	sh := newShell(t)
	provider := servertest.NewProvider(t, map[string]any{"email": "kim@example.com", "email_verified": true})
	sh.env = []string{"WEIR_ADMIN_TOKEN=operator", "WEIR_OIDC_CLIENT_SECRET=" + servertest.ClientSecret}
	serving := sh.start(weir, "serve", "--listen", "127.0.0.1:0", "--data", "data", "--max-traps", "1", "--oidc-issuer", provider.URL, "--oidc-client-id", servertest.ClientID)
	address := sh.await(serving, `listening on (\S+)\n`)[1]
	sh.env = []string{"WEIR_SERVER=" + address, "WEIR_TOKEN=operator", "HOME=" + sh.dir, "XDG_CONFIG_HOME=" + sh.dir}
	unused := sh.watchOperations(address)
	run := func(lines ...string) {
		t.Helper()
		for _, line := range lines {
			sh.json(line)
		}
	}
	await := func(count float64, path ...any) {
		t.Helper()
		require.Eventually(t, func() bool { return sh.json("flow status f", path...) == count }, patience, patience/1e4)
	}

	sh.write("m.wasm", string(testguests.Versioned(t, "1")))
	sh.write("two.wasm", string(testguests.Versioned(t, "2")))
	sh.write("f.yaml", through(versioned+`, properties: {Poison: "${a:toUpper()}"}`)+"services: [{name: versions, type: VersionLookup, module: m}]\n")
	sh.write("nifi.json", sh.weir("export", "f.yaml"))
	for _, content := range []string{"count", "same", "crash 1"} {
		sh.write(strings.Fields(content)[0], content)
	}
	run("server health", "server ready", "server openapi", "server metrics", "server components", "module upload m.wasm", "module list", "inspect m",
		"flow deploy f.yaml", "flow list", "flow get f", "flow get f 1", "flow revisions f", "flow diff f", "flow rollback f 1", "flow translate nifi.json",
		"service disable f versions", "service enable f versions", "draft review f", "module trust --none")
	sh.write("draft.json", sh.weir("draft", "get", "f"))
	run("draft save f draft.json")
	assert.Equal(t, "X", sh.text("draft preview f step Poison --attr a=x", "result"))

	for _, place := range []string{"", " --quarantine"} {
		if run("port send f in crash crash crash"); place != "" {
			run("flow start f")
			await(3, "quarantined")
			run("flow stop f", "replay f")
		}
		uuid := sh.text("queue list f in->step"+place, "flowFiles", 0, "uuid")
		assert.Equal(t, "Y3Jhc2ggMQ==", sh.text("queue download f in->step "+uuid+place, "base64"))
		run("queue view f in->step "+uuid+place, "provenance show "+uuid, "queue empty f in->step "+uuid+place)
		dropped := uuid + " " + sh.text("provenance search --type drop --since 1h --uuid "+uuid, "events", 0, "id")
		assert.Equal(t, "Y3Jhc2ggMQ==", sh.text("provenance download --before "+dropped, "base64"))
		run("provenance lineage "+uuid, "provenance event "+dropped)
		run("queue empty f in->step " + sh.text("provenance replay "+dropped, "uuid"))
		if uuid = sh.text("queue list f in->step"+place, "flowFiles", 0, "uuid"); place != "" {
			run("queue requeue f in->step " + uuid + place)
		}
		run("queue requeue f in->step"+place, "queue empty f in->step"+place, "queue empty f in->step")
	}
	run("port send f in same", "module upload two.wasm --name m --stage", "module rehearse m", "module swap m", "module rollback m", "module download m -o copy.wasm")
	assert.Equal(t, sh.read("m.wasm"), sh.read("copy.wasm"))

	run("port send f in count", "flow run-once f", "flow start f")
	await(2, "connections", 1, "queued", "count")
	assert.Equal(t, "1", sh.text("state show f step", "count"))
	assert.Contains(t, sh.text("logs f step --max 1", "message"), "saw")
	lease := sh.text("port receive f out --keep", "lease")
	run("port extend f out "+lease, "port release f out "+lease, "state clear f step")
	run("port acknowledge f out " + sh.text("port receive f out --keep --max 1", "lease"))
	assert.Equal(t, "Y291bnQ=", sh.text("port receive f out", "flowFiles", 0, "content"))

	sh.write("slow.yaml", through(versioned+", penaltyDuration: 1 hour"))
	sh.write("penalize", "penalize")
	run("flow deploy slow.yaml --start", "module swap m")
	penalized := sh.text("port send slow in penalize", "uuids", 0)
	require.Eventually(t, func() bool { return sh.json("flow status slow", "connections", 1, "penalized") == 1.0 }, patience, patience/1e4)
	run("queue requeue slow step->out "+penalized, "flow delete slow --force", "flow delete f", "module delete m")

	sh.stdin = "a-long-secret"
	token := sh.text("token create viewer", "id")
	run("token list", "token show "+token, "token revoke "+token, "token whoami", "member set email=kim@example.com editor", "member list",
		"tenant set default --grant http=api.example.com:443", "credential set api https://api.example.com", "credential list", "credential delete api",
		"tenant create acme", "tenant list", "tenant show acme", "tenant suspend acme", "tenant resume acme", "tenant export acme",
		"tenant usage", "tenant usage acme", "tenant audit acme", "tenant audit --operator", "tenant delete acme")
	login := sh.start(weir, "login")
	page, err := http.Get(sh.await(login, `(http://\S+)\n`)[1])
	require.NoError(t, err)
	require.NoError(t, page.Body.Close())
	require.NoError(t, login.Wait())
	run("logout")

	assert.ElementsMatch(t, withoutVerb, unused(), "each operation of the API needs a verb, and a call of it in this test")

	refused, _ := sh.command(weir, "flow", "status", "nope", "--json").Output()
	assert.JSONEq(t, `{"status": 404, "detail": "there is no flow \"nope\""}`, string(refused))
}

func TestPortsCarryFilesWithoutLosingOrMisplacingThem(t *testing.T) {
	sh := newShell(t)
	sh.serve().run("f", through(passOn))
	large := strings.Repeat("0123456789", 2_000_000)
	sh.write("large.bin", large)
	sh.write("a.txt", "a")
	assert.Contains(t, sh.fails("port", "send", "f", "in", "a.txt", "missing.txt"), "missing.txt")
	sh.weir("port", "send", "f", "in", "large.bin", "a.txt", "--attr", "site=north")
	sh.weir("port", "send", "f", "in", "a.txt", "--idempotency-key", "k")
	assert.Contains(t, sh.weir("port", "send", "f", "in", "a.txt", "--idempotency-key", "k"), "Nothing is added")
	for _, filename := range []string{"../escaped", ".bashrc", "\x1b[2J"} {
		sh.weir("port", "send", "f", "in", "--attr", "filename="+filename)
	}
	require.Eventually(t, func() bool { return sh.json("flow status f", "connections", 1, "queued", "count") == 6.0 }, patience, patience/1e4)

	if full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0); err == nil {
		defer full.Close()
		failing := sh.command(weir, "port", "receive", "f", "out")
		failing.Stdout = full
		require.Error(t, failing.Run())
	}
	assert.NotContains(t, sh.weir("port", "receive", "f", "out", "--output", "got", "--wait", "1m"), "\x1b")
	assert.Equal(t, large, sh.read("got/large.bin"))
	saved, err := os.ReadDir(sh.path("got"))
	require.NoError(t, err)
	assert.Len(t, saved, 6)
	assert.NoFileExists(t, sh.path("escaped"))
	assert.NoFileExists(t, sh.path("got/.bashrc"))
	assert.Empty(t, sh.weir("port", "receive", "f", "out"))
}

func TestLogsAreFollowedAcrossARestart(t *testing.T) {
	sh := newShell(t)
	s := sh.serve()
	s.run("f", through(`type: LogMessage, properties: {Log Message: "${text}"}`))
	say := func(text string) { sh.weir("port", "send", "f", "in", "--attr", "text="+text) }
	say("before")
	following := sh.start(weir, "logs", "f", "--follow")
	sh.await(following, `INFO f/step: before\n`)
	say("\x1b[2Jclear\n2030-01-01 forged")
	sh.await(following, `␛\[2Jclear\n    2030-01-01 forged\n`)

	s.await("f", func(status engine.Status) bool { return status.Connections[1].Queued.Count == 2 })
	require.NoError(t, s.Stop(syscall.SIGTERM))
	sh.serve("--listen", strings.TrimPrefix(s.URL, "http://"))
	say("after")
	sh.await(following, `f/step: after\n`)
	require.NoError(t, following.Stop(os.Interrupt))
	assert.Equal(t, 1, strings.Count(following.Output(), "before"))
}

func TestNamesAreCompleted(t *testing.T) {
	sh := newShell(t)
	s := sh.serve()
	s.upload("m", testguests.Versioned(t, "1"))
	s.run("orders", through(versioned))
	s.run("other", strings.Replace(through(passOn), "{from: in,", `{name: "$(touch owned) x", from: in,`, 1))
	for line, want := range map[string]string{
		"flow status o":             "orders other",
		"flow start orders s":       "step",
		"queue list orders ":        "in->step step->out",
		"port send orders ":         "in",
		"port receive orders ":      "out",
		"module swap ":              "m",
		"push --rehearse --flow or": "orders",
		"tenant suspend ":           "default",
		"logs --tenant ":            "default",
		"flow rollback orders ":     "1",
		"queue list nope ":          "",
	} {
		names, _, _ := strings.Cut(sh.weir(append([]string{"__complete"}, strings.Split(line, " ")...)...), ":")
		assert.Equal(t, want, strings.Join(strings.Fields(names), " "), line)
	}
	assert.Regexp(t, `^m@[0-9a-f]{12}\n`, sh.weir("__complete", "module", "swap", "m@"))

	sh.env = append(sh.env, "PATH="+binDir+string(os.PathListSeparator)+os.Getenv("PATH"), "WEIR_TOKEN="+harness.Token)
	offered, err := sh.command("bash", "-c", `source <(weir completion bash)
_get_comp_words_by_ref() { words=(weir queue list other ""); cword=4; cur=; prev=other; }
__start_weir 2>/dev/null; printf '%s\n' "${COMPREPLY[@]}"`).Output()
	require.NoError(t, err)
	assert.Contains(t, string(offered), "step-")
	assert.NoFileExists(t, sh.path("owned"), "a name is never run")
}
