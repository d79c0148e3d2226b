//go:build linux

package limits

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests/puppet"
	"github.com/weirflow/weir/hostabi"
)

// sessionLimit is the error for a session that the host holds too much for.
const sessionLimit = "which is what the tenant's memory quota allows"

// misuse is a script for the puppet, and the error that it must meet.
type misuse struct {
	name   string
	script func(s *puppet.Script)
	want   string
}

func (s *server) tryEach(t *testing.T, tenantSettings, processorSettings string, misuses []misuse) {
	for _, test := range misuses {
		s.watch(t, test.name, func(t *testing.T) {
			stranger := s.newTenant(t, cmp.Or(tenantSettings, "{}"))
			stranger.start(t, puppet.Module(), puppetFlow("", processorSettings))
			var script puppet.Script
			test.script(&script)
			stranger.send(t, script.End(0))
			stranger.expectFailure(t, test.want)
		})
	}
}

func calling(operation string, fields ...any) func(*puppet.Script) {
	return func(s *puppet.Script) { s.Must(operation, fields...) }
}

func (s *server) testSessions(t *testing.T) {
	const input = puppet.Input
	large := strings.Repeat("x", 900_000)
	s.tryEach(t, "", "", []misuse{
		{"a buffer outside memory", func(s *puppet.Script) { s.Do("write", input, puppet.Buffer{At: 8, Length: -1}) }, "outside"},
		{"a made-up handle", func(s *puppet.Script) { s.Do("remove", 12345) }, "handle"},
		{"a stale handle", func(s *puppet.Script) { s.Do("transfer", input, "success"); s.Do("remove", input) }, "handle"},
		{"an undeclared relationship", func(s *puppet.Script) { s.Do("transfer", input, "elsewhere") }, "elsewhere"},
		{"a range outside the content", func(s *puppet.Script) { s.Do("clone", input, 1, int64(1<<63-1)) }, "outside"},
		{"forgetting a FlowFile", func(*puppet.Script) {}, "transferred"},
		{"endless FlowFiles", func(s *puppet.Script) {
			s.Forever(func(puppet.Cell) { s.Do("transfer", s.Do("create", 0), "success") })
		}, "limit of 100000 new FlowFiles"},
		{"endless open FlowFiles", func(s *puppet.Script) {
			s.Forever(func(puppet.Cell) { s.Do("set_attribute", s.Do("create", 0), "a", large) })
		}, sessionLimit},
		{"vast attributes", func(s *puppet.Script) {
			for _, key := range "abcde" {
				s.Do("set_attribute", input, string(key), puppet.Zeros(mebibyte))
			}
		}, "4 MiB"},
		{"endless state", func(s *puppet.Script) {
			s.Forever(func(round puppet.Cell) { s.Must(hostabi.OpStateSet, round, large) })
		}, sessionLimit},
		{"endless provenance", func(s *puppet.Script) {
			s.Forever(func(puppet.Cell) { s.Must(hostabi.OpProvenance, input, "ROUTE", large[:1000]) })
		}, sessionLimit},
		{"endless content", func(s *puppet.Script) {
			s.Forever(func(puppet.Cell) { s.Do("write", input, puppet.Zeros(mebibyte)) })
		}, "quota"},
	})
}

func (s *server) testServices(t *testing.T) {
	const evaluate = hostabi.OpEvaluate
	backtracking := []any{`(a+)+\1b`, strings.Repeat("a", 100)}
	s.tryEach(t, "", "", []misuse{
		{"a backtracking pattern", calling("regex.match", backtracking...), "one search took over 2s"},
		{"a replacement that swells", calling("regex.replace", ".", strings.Repeat("a", 100_000), strings.Repeat("b", 100_000)), "too large"},
		{"a vast expression result", calling(evaluate, "${literal('a'):repeat(2000000000)}", 0), "limit of 16 MiB"},
		{"many large expression values", calling(evaluate, strings.Repeat("${literal('a'):repeat(15000000):equals(", 15)+"'a'"+strings.Repeat(")}", 15), 0), sessionLimit},
		{"a vast expression", calling(evaluate, strings.Repeat("${a:trim()}", 40_000), 0), sessionLimit},
		{"an expression that refers to itself", calling(evaluate, "${a:evaluateELString()}", 0, "a", "${a:evaluateELString()}"), "refers to itself"},
		{"a JSONPath over millions of values", calling(evaluate, "${literal('0,'):repeat(3000000):prepend('['):append('0]'):jsonPath('$[*]')}", 0), sessionLimit},
		{"YAML aliases", calling("yaml.parse", aliasBomb()), "alias"},
		{"a file without a grant", calling("files.identity", ".", "a"), "grant"},
	})
	s.tryEach(t, "", "grants: {files: [.]}", []misuse{
		{"a file outside its directory", calling("files.identity", "..", "a"), "the server's own storage"},
	})

	bomb := gzipped(t, 256*mebibyte)
	site := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		switch request.URL.Path {
		case "/bomb":
			answer.Header().Set("Content-Encoding", "gzip")
			_, _ = answer.Write(bomb)
		case "/endless":
			_, _ = io.Copy(answer, zeros{})
		case "/circle":
			http.Redirect(answer, request, "/circle", http.StatusFound)
		default:
			<-request.Context().Done()
		}
	}))
	defer site.Close()
	get := func(path string, options ...any) func(*puppet.Script) {
		return calling("http.request", append([]any{"GET", site.URL + path, []any{}, ""}, options...)...)
	}
	grant := fmt.Sprintf(`{"http": [%q]}`, site.Listener.Addr())
	s.tryEach(t, "", "", []misuse{{"a request without a grant", get("/bomb"), "grant"}})
	s.tryEach(t, `{"grants": `+grant+`}`, "grants: "+grant, []misuse{
		{"a gzip bomb in a reply", get("/bomb", "target", puppet.Input), "times its compressed size"},
		{"an endless reply", get("/endless"), "longer than the limit"},
		{"endless redirects", get("/circle"), "redirect"},
		{"a server that never answers", get("/silent"), "wait limit"},
	})
}

// aliasBomb is YAML whose last value stands for a billion.
func aliasBomb() string {
	text := "k0: &a0 [x]\n"
	for level := range 9 {
		text += fmt.Sprintf("k%d: &a%d [%sx]\n", level+1, level+1, strings.Repeat(fmt.Sprintf("*a%d, ", level), 10))
	}
	return text
}

type zeros struct{}

func (zeros) Read(into []byte) (int, error) {
	clear(into)
	return len(into), nil
}

// gzipped repeats one member, which is quicker than compressing that many zeros.
func gzipped(t *testing.T, size int) []byte {
	const memberBytes = 8 * mebibyte
	var member bytes.Buffer
	packer := gzip.NewWriter(&member)
	_, err := io.CopyN(packer, zeros{}, memberBytes)
	require.NoError(t, cmp.Or(err, packer.Close()))
	return bytes.Repeat(member.Bytes(), size/memberBytes)
}
