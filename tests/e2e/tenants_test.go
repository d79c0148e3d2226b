package e2e

import (
	"archive/zip"
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/server/servertest"
)

// as is the shell of someone else, in the same directory.
func (s *shell) as(tenant, token string) *shell {
	other := *s
	other.env = append(append([]string{}, s.env...), "WEIR_TENANT="+tenant, "WEIR_TOKEN="+strings.TrimSpace(token))
	return &other
}

func TestATenantFromCreationToDeletion(t *testing.T) {
	sh := newShell(t)
	s := sh.serve("--tenant-modules", "7")
	sh.weir("tenant", "create", "acme", "--quota", "memory=256 MiB", "--quota", "flows=1", "--grant", "http=a.test:443", "--grant", "env=A")
	assert.Contains(t, sh.fails("tenant", "create", "acme"), "already exists")
	assert.Contains(t, sh.fails("tenant", "set", "acme", "--quota", "flow=2"), `"flow"`)
	assert.Regexp(t, `(?s)memory +256 MiB.*flows +1 +0.*modules +7.*http +a.test:443\nlisten +none\nenv +none`, sh.weir("tenant", "set", "acme", "--grant", "env="))

	admin := sh.as("acme", sh.weir("token", "create", "admin", "--tenant", "acme", "--name", "kim"))
	sh.write("pass.yaml", through(passOn))
	admin.weir("flow", "deploy", "pass.yaml", "--start")
	assert.Contains(t, admin.fails("flow", "deploy", "pass.yaml", "--name", "more"), `quota "flows" is 1`)
	assert.Contains(t, admin.fails("tenant", "set", "acme", "--quota", "flows=9"), "operator")
	device := client.New(s.URL, "acme", strings.TrimSpace(admin.weir("token", "create", "data", "--port", "pass/in"))).Flow("pass")
	require.NoError(t, device.Send(t.Context(), "in", "", nil, strings.NewReader("hello")))
	admin.weir("token", "revoke", regexp.MustCompile(`(\w+) +acme +data`).FindStringSubmatch(admin.weir("token", "list"))[1])
	require.ErrorContains(t, device.Send(t.Context(), "in", "", nil, nil), "not valid")

	sh.weir("tenant", "suspend", "acme", "--reason", "unpaid")
	assert.Contains(t, admin.fails("flow", "list"), "suspended: unpaid")
	assert.Regexp(t, `acme +suspended`, sh.weir("tenant", "list"))
	rows, err := csv.NewReader(strings.NewReader(sh.weir("tenant", "usage", "--csv"))).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, []string{"bytesIn", "acme", "5"}, []string{rows[0][8], rows[1][0], rows[1][8]})
	sh.weir("tenant", "resume", "acme")
	assert.Regexp(t, `kim +127.0.0.1 +201 +putFlow +flows/pass +revision 1`, admin.weir("tenant", "audit"))

	admin.weir("tenant", "export", "acme")
	archive, err := zip.OpenReader(sh.path("acme.zip"))
	require.NoError(t, err)
	defer archive.Close()
	_, err = archive.Open("flows/pass/flow.yaml")
	require.NoError(t, err)
	sh.fails("tenant", "delete", "acme")
	sh.weir("tenant", "delete", "acme", "--force")
	assert.Regexp(t, `204 +deleteTenant.*"bytesIn":5`, sh.weir("tenant", "audit", "--operator", "--max", "1"))
}

func TestSigningAModule(t *testing.T) {
	sh := newShell(t)
	sh.serve()
	sh.write("upper.wasm", string(upperModule(t)))
	sh.weir("key", "generate", "release")
	sh.fails("key", "generate", "release")
	key, err := os.Stat(sh.path("release.key"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), key.Mode().Perm())
	assert.Contains(t, sh.fails("module", "trust", "release.key"), "not an ed25519 public key")
	assert.Contains(t, sh.weir("module", "trust", "release.pub"), strings.Split(sh.read("release.pub"), "\n")[1])

	assert.Contains(t, sh.fails("module", "upload", "upper.wasm"), "no signature")
	sh.weir("key", "sign", "release.key", "upper.wasm")
	assert.Regexp(t, `(?s)^upper@sha256:.*Upper +none.*attached`, sh.weir("module", "upload", "upper.wasm"))
	sh.weir("module", "delete", "upper")
	assert.NotContains(t, sh.weir("module", "list"), "upper")
	assert.Contains(t, sh.weir("module", "trust", "--none"), "no signature")
}

func TestSigningInOverTLS(t *testing.T) {
	sh := newShell(t)
	provider := servertest.NewProvider(t, map[string]any{"email": "kim@example.com", "email_verified": true})
	chain, key := servertest.Certificate(t)
	sh.write("tls/chain.pem", string(chain))
	sh.write("tls/key.pem", string(key))
	sh.env = []string{"WEIR_ADMIN_TOKEN=operator", "WEIR_OIDC_CLIENT_SECRET=" + servertest.ClientSecret}
	serving := sh.start(weir, "serve", "--listen", "127.0.0.1:0", "--data", "data", "--tls-cert", "tls/chain.pem", "--tls-key", "tls/key.pem",
		"--oidc-issuer", provider.URL, "--oidc-client-id", servertest.ClientID)
	sh.env = []string{"WEIR_SERVER=" + sh.await(serving, `listening on (https://\S+)\n`)[1], "HOME=" + sh.dir, "XDG_CONFIG_HOME=" + sh.dir}
	assert.Contains(t, sh.as("default", "operator").fails("flow", "list"), "certificate")
	sh.env = append(sh.env, "WEIR_CA_FILE=tls/chain.pem")
	operator := sh.as("default", "operator")
	operator.weir("member", "set", "email=kim@example.com", "editor")

	login := sh.start(weir, "login")
	page, err := http.Get(sh.await(login, `(http://\S+)\n`)[1])
	require.NoError(t, err)
	require.NoError(t, page.Body.Close())
	require.NoError(t, login.Wait())
	assert.Regexp(t, `editor +kim@example.com`, sh.weir("token", "whoami"))

	operator.weir("tenant", "set", "default", "--grant", "files="+sh.path("tls"))
	sh.write("key.yaml", through(passOn+", properties: {key: '#{key}'}")+fmt.Sprintf("parameters: {key: {file: %q}}", sh.path("tls/key.pem")))
	assert.Contains(t, sh.fails("flow", "deploy", "key.yaml"), "the server's own storage")

	sh.weir("logout")
	assert.Contains(t, sh.fails("flow", "list"), "weir login")
	assert.NotContains(t, operator.weir("token", "list"), "kim")
}

func TestCredentialsAreAttachedInARunAndOnAServer(t *testing.T) {
	sh := newShell(t)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, fmt.Sprint(r.Header.Get("Authorization") == "Bearer the-secret"))
	}))
	defer api.Close()
	source := through(fmt.Sprintf("type: InvokeHTTP, properties: {HTTP URL: %q}, grants: {credentials: [api]}, autoTerminate: [Original, Retry, No Retry, Failure]", api.URL))
	sh.write("call.yaml", strings.Replace(source, "success", "Response", 1))
	sh.write("credentials.yaml", fmt.Sprintf("api: {origin: %q, value: Bearer the-secret}", api.URL))
	sh.weir("validate", "call.yaml")
	run := []string{"run", "call.yaml", "--until-idle", "--send", "in=call.yaml", "--receive", "out"}
	assert.Contains(t, sh.fails(run...), `no usable credential "api"`)
	assert.Equal(t, "true", sh.weir(append(run, "--credentials", "credentials.yaml")...))

	s := sh.serve()
	sh.weir("tenant", "set", "default", "--grant", "http="+api.Listener.Addr().String())
	sh.stdin = "Bearer the-secret\n"
	sh.weir("credential", "set", "api", api.URL)
	assert.NotContains(t, sh.weir("credential", "list", "--json"), "the-secret")
	sh.weir("flow", "deploy", "call.yaml", "--start")
	s.send("call", "")
	assert.Equal(t, "true", s.receive("call"))
}
