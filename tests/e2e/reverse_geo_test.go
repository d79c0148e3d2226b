package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
)

func TestReverseGeocoding(t *testing.T) {
	t.Parallel()
	geocoder := filepath.Join(t.TempDir(), "geocoder")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", geocoder, filepath.Join(root, "examples/reverse-geo/geocoder")).CombinedOutput()
	require.NoError(t, err, string(output))

	for _, name := range []string{"flow.yaml", "script.yaml"} {
		t.Run(name, func(t *testing.T) {
			sh, flow := newShell(t), filepath.Join(root, "examples/reverse-geo", name)
			run := func(mode string, args ...string) string {
				output, err := sh.command(geocoder, append([]string{"-mode", mode, weir, "run", flow, "--until-idle", "--log-level", "debug"}, args...)...).CombinedOutput()
				require.NoError(t, err, string(output))
				assert.NotRegexp(t, "example-key|mistyped", string(output))
				return string(output)
			}
			fails := func(reason, output string) {
				t.Helper()
				assert.Regexp(t, `failed: (.*\n    )+.*record.error.message.*\s+Value: .*`+reason, output)
				assert.NotContains(t, output, "found: ")
			}

			output := run("up")
			assert.Regexp(t, `INFO found: (.*\n    )+.*"longitude":13.3777,"address":"Pariser Platz, 10117 Berlin, Germany"}`, output)
			assert.Regexp(t, `INFO not found: (.*\n    )+.*"South Pacific".*-123.3933}`, output)
			assert.NotContains(t, output, "failed: ")

			// The other runs spare building the module again.
			source, err := os.ReadFile(flow)
			require.NoError(t, err)
			sh.write("geo.wasm", string(testguests.Build(t, "./guests/examples/reverse-geo")))
			copied := strings.Replace(string(source), "../../guests/examples/reverse-geo", "geo.wasm", 1)
			flow = sh.path(name)
			sh.write(name, copied)
			fails(`timeout: \S+ sent nothing for 100ms`, run("slow", "--param", "timeout=100 ms"))
			fails(`broken: `, run("dead"))
			fails(`REQUEST_DENIED: The key \*{8} is`, run("up", "--param", "key=mistyped/&"))
			sh.write(name, regexp.MustCompile(`(?m)^ +grants:.*$`).ReplaceAllString(copied, ""))
			fails(`it needs grants: \{http: \["127.0.0.1:\d+`, run("up"))
		})
	}
}
