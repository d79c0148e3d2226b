package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
)

// guideBlock is a block of code, with the file that the line before it names.
var guideBlock = regexp.MustCompile("(?s)(?:`([\\w.]+)`:\n\n)?```(\\w+)\n(.*?)```")

// The guide's commands run as they are written, but for the server's port.
func TestTheGuideLeadsFromNothingToADeployedProcessor(t *testing.T) {
	sh := newShell(t)
	guide, err := os.ReadFile(filepath.Join(root, "docs/guide.md"))
	require.NoError(t, err)
	assert.NotRegexp(t, `unsafe|uintptr`, string(guide))
	// Until the server is up, its address is one that cannot be dialled.
	sh.env = []string{"PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"), "GOPROXY=off", "WEIR_SERVER=none"}
	var server, output string
	for _, block := range guideBlock.FindAllStringSubmatch(string(guide), -1) {
		switch file, language, code := block[1], block[2], block[3]; {
		case language == "text":
			for line := range strings.Lines(code) {
				require.Contains(t, output, strings.TrimSpace(line))
			}
		case language != "sh":
			sh.save(file, code)
		case code == "weir serve\n":
			server = sh.await(sh.start(weir, "serve", "--listen", "127.0.0.1:0"), `listening on (\S+)\n`)[1]
			sh.env = append(sh.env, "WEIR_SERVER="+server)
		default:
			printed, err := sh.command("sh", "-ec", code+"echo; pwd").CombinedOutput()
			require.NoError(t, err, "%s\n%s", code, printed)
			output = strings.TrimSpace(string(printed))
			sh.dir = output[strings.LastIndex(output, "\n")+1:]
		}
	}
	require.NotEmpty(t, server)

	compiled := compiledModule(t, sh, "upper")
	assert.Contains(t, sh.fails("test", "upper"), `+"hello"`)
	assert.Equal(t, compiled, compiledModule(t, sh, "upper"), "an unchanged module is not compiled again")
}

// compiledModule describes the files of a project's native code in the cache.
func compiledModule(t *testing.T, sh *shell, project string) (description string) {
	t.Helper()
	digest := regexp.MustCompile(`sha256:([0-9a-f]{12,})`).FindStringSubmatch(sh.weir("inspect", project))
	require.NotNil(t, digest)
	require.NoError(t, filepath.Walk(os.Getenv("WEIR_CACHE_DIR"), func(path string, info os.FileInfo, err error) error {
		if err == nil && strings.Contains(path, digest[1]) && strings.Contains(path, "wazero") && !info.IsDir() {
			description += path + info.ModTime().String()
		}
		return nil // other tests' entries come and go
	}))
	require.NotEmpty(t, description)
	return description
}

func TestAFlowFileIsTestedWithoutAServer(t *testing.T) {
	sh := newShell(t)
	sh.write("upper.wasm", string(upperModule(t)))
	sh.write("flow.yaml", through("type: Upper, module: upper"))
	const cases = "flow: flow.yaml\ncases:\n- {name: right, input: [a], expect: {out: [A]}}\n- {name: wrong, input: [a], expect: {out: [B]}}\n"
	sh.write("flow.test.yaml", cases)
	assert.Contains(t, sh.weir("test", "--run", "RIGHT"), "1 passed, 0 failed")
	assertContainsAll(t, sh.fails("test", "--junit", "report.xml"), "FAIL  wrong", "flow.test.yaml:4: out", `-"B"`, `+"A"`, "1 passed, 1 failed")
	assert.Contains(t, sh.read("report.xml"), `<testsuites tests="2" failures="1" errors="0"`)
	assert.NoDirExists(t, sh.path("weir-data"))

	assert.Contains(t, sh.fails("test", "--run", "nothing"), `no case's name matches "nothing"`)
	sh.write("flow.test.yaml", strings.Replace(cases, "input", "inputs", 1))
	assert.Contains(t, sh.fails("test"), `flow.test.yaml:3: a case has no key "inputs"; did you mean "input"?`)
}

func TestATestShowsLogsAndTellsARejectionFromACrash(t *testing.T) {
	sh := newShell(t)
	sh.write("misbehave.wasm", string(testguests.Misbehaving(t)))
	sh.write("a.test.yaml", "module: misbehave.wasm\ncases: [{name: rejects, input: [warn]}, {name: crashes, input: [panic]}]")
	rejected, crashed := sh.fails("test", "--run", "rejects"), sh.fails("test", "--run", "crashes")
	assertContainsAll(t, rejected, "WARN  Misbehave: this looks wrong", "rejected with an error", "the input was rejected")
	assert.NotContains(t, rejected, "CRASH")
	assertContainsAll(t, crashed, "CRASH", "panic: bad price (in main.parsePrice, main.go:", "at main.misbehave")
	assert.NotContains(t, crashed, "rejected")
}
