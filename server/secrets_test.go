package server

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
)

const secret = "dummy-hunter2"

func secretFlow(value string) string { return tagFlow("m", "properties: {Password: "+value+"}") }

func parameterFlow(source string) string {
	return secretFlow(`"#{p}"`) + "parameters:\n  p: {" + source + ", sensitive: true}\n"
}

func newSecretRig(t *testing.T, configure ...func(*rig)) *rig {
	r := newRig(t, configure...)
	r.do("PUT", module, tagger{}.wasm()).want(201)
	return r
}

func (r *rig) assertSecretHidden() {
	r.t.Helper()
	for _, path := range []string{"", "/revisions", "/revisions/1", "/diff", "/diff?to=1", "/status"} {
		body := r.get(pipe + path).body
		assert.NotContains(r.t, body, secret, path)
		assert.NotContains(r.t, body, flow.SealedPrefix, path)
	}
	assert.NotContains(r.t, r.do("GET", pipe, nil, "Accept", jsonType).body, secret)
	assert.NotContains(r.t, r.documents(), secret)
	assert.NotContains(r.t, r.logs.String(), secret)
}

func TestSecretsAreUsedButNeverShown(t *testing.T) {
	for name, write := range map[string]func(string) string{
		"property":  secretFlow,
		"parameter": func(value string) string { return parameterFlow("value: " + value) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newSecretRig(t)
			r.run(pipe, write(secret+"-one"))
			r.do("PUT", pipe, write(secret+"-one")).want(200, `"revision":1`)
			r.do("PUT", pipe, write(secret+"-two")).want(200, `"revision":2`)
			r.restart()
			r.assertSecretHidden()
			require.NoError(t, filepath.WalkDir(r.settings.DataDir, func(path string, _ fs.DirEntry, err error) error {
				data, _ := os.ReadFile(path)
				assert.NotContains(t, string(data), secret, path)
				return err
			}))

			masked := r.get(pipe).want(200, flow.Masked, "# A comment that must survive.").body
			r.do("PUT", pipe, masked+"comments: edited\n").want(200)
			assert.Equal(t, secret+"-two", r.process(pipe)["password"])
			r.do("POST", pipe+"/revisions/1/rollback", nil).want(200)
			assert.Equal(t, secret+"-one", r.process(pipe)["password"])
			r.do("PUT", home+"/flows/copy", strings.Replace(r.get(pipe+"/revisions/1").body, "revision: 1\n", "", 1)).want(422)
		})
	}
}

func TestProblemsDoNotQuoteSecrets(t *testing.T) {
	r := newSecretRig(t)
	for _, source := range []string{
		secretFlow(secret) + "unknown: 1\n",
		secretFlow(secret + ", Other: 1"),
		secretFlow("[" + secret + "]"),
		secretFlow("*" + secret),
		secretFlow(`"` + secret + `#{missing}"`),
		strings.Replace(secretFlow(secret), "type: Tag", "type: Tga", 1),
		strings.Replace(secretFlow(secret), "Password", "Pasword", 1),
		tagFlow("m", `penaltyDuration: "#{p}"`) + "parameters: {p: {value: " + secret + ", sensitive: true}}\n",
	} {
		assert.NotContains(t, r.do("PUT", pipe, source).want(422).body, secret, source)
	}
	assert.NotContains(t, r.logs.String(), secret)
}

func TestASecretOfADisabledComponentIsNeverStoredInTheClear(t *testing.T) {
	r := newSecretRig(t)
	disabled := secretFlow(secret) + "    enabled: false\n"
	for _, source := range []string{
		disabled,
		strings.Replace(disabled, "module: m", "module: later", 1),
		strings.Replace(disabled, "type: Tag", "type: Tga", 1),
		strings.Replace(disabled, "Password", "Pasword", 1),
	} {
		assert.NotContains(t, r.do("PUT", pipe, source).body, secret)
		assert.NotContains(t, r.documents(), secret, source)
	}
}

func TestASealedValueOpensOnlyInItsOwnPlace(t *testing.T) {
	r := newSecretRig(t)
	r.run(pipe, secretFlow(secret))
	sealed := regexp.MustCompile(flow.SealedPrefix + `[\w.-]+`).FindString(r.documents())
	require.NotEmpty(t, sealed)
	const other = "/api/v1/tenants/other"
	r.do("PUT", other, nil).want(201)
	r.do("PUT", other+"/modules/m", tagger{}.wasm()).want(201)
	r.do("PUT", other+"/flows/pipe", secretFlow(`"`+sealed+`"`)).want(422, "belongs elsewhere")
	r.do("PUT", home+"/flows/copy", secretFlow(`"`+sealed+`"`)).want(422, "belongs elsewhere")
	r.do("PUT", pipe, parameterFlow(`value: "`+sealed+`"`)).want(422, "belongs elsewhere")
}

func TestAPropertyThatBecomesSensitiveIsSealed(t *testing.T) {
	r := newRig(t)
	r.do("PUT", module, tagger{plainPassword: true}.wasm()).want(201)
	r.run(pipe, secretFlow(secret))
	r.do("PUT", pipe, secretFlow(secret)+"comments: second\n").want(200)
	r.get(pipe).want(200, secret)
	r.do("PUT", module, tagger{}.wasm()).want(200)
	r.assertSecretHidden()
	assert.Equal(t, secret, r.process(pipe)["password"])

	// Nor may a later module bring it to light.
	r.do("PUT", module, tagger{plainPassword: true}.wasm())
	r.assertSecretHidden()
}

func TestAValueThatAnEditMakesSecretLeavesEarlierRevisions(t *testing.T) {
	for _, before := range []string{
		secretFlow("other") + "parameters: {p: " + secret + "}\n",
		secretFlow("other") + "parameters: {header: Bearer " + secret + "}\n",
	} {
		r := newSecretRig(t)
		r.run(pipe, before)
		r.do("PUT", pipe, parameterFlow("value: "+secret)).want(200)
		r.assertSecretHidden()
		r.do("POST", pipe+"/revisions/1/rollback", nil).want(200)
		assert.Equal(t, "other", r.process(pipe)["password"])
	}
}

func TestAMissingKeyCostsOnlyTheSecret(t *testing.T) {
	r := newSecretRig(t)
	r.run(pipe, secretFlow(secret))
	r.do("POST", pipe+"/stop?target=tag", nil).want(200)
	r.send(pipe, "queued")
	r.stop()
	keyFile := filepath.Join(r.settings.DataDir, "keys", "secret-key")
	file, err := os.Stat(keyFile)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), file.Mode().Perm())
	require.NoError(t, os.Remove(keyFile))

	r.start()
	node := r.node(pipe, "tag")
	for _, said := range []string{r.logs.String(), fmt.Sprint(node.Problems), r.get(home + "/flows").body, r.do("PUT", pipe, r.get(pipe).body).want(422).body} {
		for _, part := range []string{"is missing", "secret-key", "WEIR_SECRET_KEY", "enter the value again"} {
			assert.Contains(t, said, part)
		}
	}
	assert.Equal(t, engine.StateInvalid, node.State)
	assert.EqualValues(t, 1, r.status(pipe).Queued)
	assert.NoFileExists(t, keyFile, "the old key can still be put back")

	r.do("PUT", pipe, secretFlow(secret)).want(200)
	r.do("POST", pipe+"/start", nil).want(200)
	assert.Equal(t, secret, r.receive(pipe, 1)[0].Attributes["password"])
	r.restart()
	assert.Equal(t, secret, r.process(pipe)["password"])
}

func TestAFlowRunsAgainOnceItsKeyOrItsSecretIsBack(t *testing.T) {
	const key = "a key from the environment"
	r := newSecretRig(t, func(r *rig) { r.space.SecretKey = key })
	r.run(pipe, secretFlow(secret))
	assert.NoFileExists(t, filepath.Join(r.settings.DataDir, "keys", "secret-key"))
	for _, repair := range []func(){
		func() { r.space.SecretKey = key; r.restart() },
		func() { r.do("PUT", pipe, secretFlow(secret)).want(200) },
	} {
		r.space.SecretKey = "a different key altogether"
		r.restart()
		r.send(pipe, "while broken")
		assert.Equal(t, engine.StateInvalid, r.node(pipe, "tag").State)
		repair()
		assert.Equal(t, secret, r.receive(pipe, 1)[0].Attributes["password"])
	}
}

func TestParametersReachOnlyGrantedVariables(t *testing.T) {
	environment := map[string]string{"GRANTED": secret, "PRIVATE": "not yours"}
	r := newSecretRig(t, func(r *rig) {
		r.space.LookupEnv = func(name string) (string, bool) { value, set := environment[name]; return value, set }
	})
	r.do("PUT", home, `{"grants": {"env": ["GRANTED", "UNSET"]}}`).want(200)
	r.do("PUT", pipe, parameterFlow("env: PRIVATE")).want(422, "PRIVATE is not among the tenant's grants")
	r.do("PUT", pipe, parameterFlow("env: ABSENT")).want(422, "ABSENT is not among the tenant's grants")
	r.do("PUT", pipe, parameterFlow("env: UNSET")).want(422, "UNSET is not set")
	r.run(pipe, parameterFlow("env: GRANTED"))
	r.assertSecretHidden()
	assert.Equal(t, secret, r.process(pipe)["password"])

	r.do("PUT", home, `{}`).want(200)
	assert.Equal(t, engine.StateInvalid, r.node(pipe, "tag").State)
	r.do("PUT", home, `{"grants": {"env": ["GRANTED"]}}`).want(200)
	assert.Equal(t, secret, r.process(pipe)["password"])
}

func TestParametersReachOnlyGrantedFiles(t *testing.T) {
	outside := t.TempDir()
	r := newSecretRig(t, func(r *rig) { r.settings.DataDir, r.space.AdminToken = filepath.Join(outside, "data"), "" }, func(r *rig) {
		require.NoError(t, os.MkdirAll(filepath.Join(r.settings.DataDir, "keys"), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(r.settings.DataDir, "keys", "admin-token"), []byte(adminToken+"\r\n"), 0o600))
	})
	r.do("PUT", "/api/v1/tenants/other", nil).want(201)
	data := r.settings.DataDir
	write := func(path, text string) string {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	own := write(filepath.Join(data, "tenants", "default", "password"), "own\n")
	mounted := write(filepath.Join(outside, "mounted"), "mounted")
	require.NoError(t, os.Symlink(mounted, filepath.Join(data, "tenants", "default", "link")))
	use := func(path string) *answer { return r.do("PUT", pipe, parameterFlow(fmt.Sprintf("file: %q", path))) }

	r.run(pipe, parameterFlow("file: password"))
	assert.Equal(t, "own", r.process(pipe)["password"])
	write(own, "rotated")
	use("password").want(200)
	assert.Equal(t, "rotated", r.process(pipe)["password"])
	for _, path := range []string{mounted, "link", "../../../mounted", "absent", "."} {
		use(path).want(422)
	}
	use(write(own, strings.Repeat("x", 2<<20))).want(422, "1 MiB")

	r.do("PUT", home, fmt.Sprintf(`{"grants": {"files": [%q]}}`, outside)).want(200)
	use(mounted).want(200)
	assert.Equal(t, "mounted", r.process(pipe)["password"])
	use(filepath.Join(data, "keys", "admin-token")).want(422)
	use(filepath.Join(data, "store", "LOCK")).want(422)
	use(write(filepath.Join(data, "tenants", "other", "password"), "theirs")).want(422)
}
