package flow_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flow"
)

const contexts = `
parameters: {a: root, b: root, c: root, d: root, e: root}
parameterContext: rootOnly
parameterContexts:
- {name: rootOnly, parameters: {hidden: x}}
- {name: bound, inherits: [first, second], parameters: {a: bound, b: bound}}
- {name: first, inherits: deep, parameters: {b: first}}
- {name: deep, parameters: {c: deep}}
- {name: second, inherits: deep, parameters: {c: second, d: second}}
groups:
- name: g
  parameterContext: bound
  parameters: {a: own}
  processors: [{name: p, type: Kinds, properties: {text: "#{a} #{b} #{c} #{d} #{e}"}}]
`

func TestParameterPrecedence(t *testing.T) {
	text := func(overrides map[string]string) string {
		plan, problems := flow.Check([]byte(contexts), flow.Options{Catalog: catalog{}, Parameters: overrides})
		require.Empty(t, problems)
		return properties(&node(t, plan, "g/p").Component)["text"]
	}
	assert.Equal(t, "own bound deep second root", text(nil))
	assert.Equal(t, "1 2 deep second root", text(map[string]string{"a": "1", "b": "0", "bound/b": "2", "second/c": "3"}))
}

func TestAnUnknownOverrideIsRefused(t *testing.T) {
	plan, problems := flow.Check([]byte(sample(t)), flow.Options{Catalog: catalog{}, Parameters: map[string]string{"pasword": "s3cret"}})
	assert.Nil(t, plan)
	assertProblems(t, problems, `the parameter "pasword", which the flow does not declare; did you mean "password"?`)
	assert.NotContains(t, problems.Error(), "s3cret")
}

func TestContextProblems(t *testing.T) {
	for want, source := range map[string]string{
		"a group does not inherit a context, so give it parameterContext: rootOnly": contexts +
			`- {name: h, processors: [{name: p, type: Kinds, properties: {text: "#{hidden}"}}]}`,
		`cycle: "a" -> "b" -> "a"`: "parameterContext: a\nparameterContexts: [{name: a, inherits: b}, {name: b, inherits: a}]",
		`no parameter context "bse"; did you mean "base"?`: "parameterContext: a\nparameterContexts: [{name: a, inherits: bse}, {name: base}]\n" +
			single(`type: Kinds, properties: {text: "#{x}"}`),
		`"a" is already declared`:             "parameterContexts: [{name: a}, {name: a}]",
		`the parameter name "a/b" may hold`:   "parameters: {a/b: 1}",
		`parameter "a" refers to "bb", which`: "parameters: {a: '#{bb}'}\n" + single(`type: Kinds, properties: {text: "#{a}"}`),
	} {
		t.Run(want, func(t *testing.T) {
			_, problems := check(source)
			assertProblems(t, problems, want)
		})
	}
}

func TestParametersInSettingsAndWithoutValues(t *testing.T) {
	p := node(t, mustPlan(t, "parameters: {n: 3, alias: '#{n}', later: }\n"+single(
		`type: Send, concurrentTasks: "#{alias}", yieldDuration: "#{n} sec", schedule: "#{later}", properties: {Port: "#{later}", Hostname: "#{later}"}`)), "p")
	assert.Equal(t, 3, p.ConcurrentTasks)
	assert.Equal(t, "3s", p.Yield.String())
	assert.Equal(t, map[string]string{"Port": "21"}, properties(&p.Component))
}

func TestValuesFromOutsideAreFetchedOnceAndOnlyIfUsed(t *testing.T) {
	var asked []flow.ParameterSource
	plan, problems := flow.Check([]byte(`
parameters:
  user: {env: USER_NAME}
  key: {file: /run/key, sensitive: true}
  unused: {env: MISSING}
`+single(`type: Send, properties: {Password: "#{key}", a: "#{user}", b: "#{user}"}`)), flow.Options{
		Catalog: catalog{},
		Resolve: func(source flow.ParameterSource) (string, error) {
			asked = append(asked, source)
			return map[string]string{"USER_NAME": "ann", "/run/key": "opens\r\n"}[source.Env+source.File], nil
		},
	})
	require.Empty(t, problems)
	assert.Equal(t, []flow.ParameterSource{{File: "/run/key"}, {Env: "USER_NAME"}}, asked)
	assert.Equal(t, map[string]string{"Port": "21", "Password": "opens", "a": "ann", "b": "ann"}, properties(&node(t, plan, "p").Component))
	assert.Equal(t, []string{"opens"}, plan.Secrets)
}

func TestAParameterFileIsReadAsEditorsSaveIt(t *testing.T) {
	for data, want := range map[string]string{
		"pä\n\n": "pä", "\ufeffpä\r\n \r\n": "pä", "\xff\xfep\x00\xe4\x00\r\x00\n\x00": "pä", " a \n": " a ", "a\n\nb\n": "a\n\nb",
	} {
		plan, problems := flow.Check([]byte("parameters: {key: {file: key}}\n"+single(`type: Send, properties: {a: "#{key}"}`)), flow.Options{
			Catalog: catalog{}, Resolve: func(flow.ParameterSource) (string, error) { return data, nil },
		})
		require.Empty(t, problems)
		assert.Equal(t, want, properties(&node(t, plan, "p").Component)["a"])
	}
}

func TestALostKeyInvalidatesOnlyTheUsersOfSecrets(t *testing.T) {
	sealed, err := flow.Seal([]byte(sample(t)), catalog{}, encrypt)
	require.NoError(t, err)
	plan, problems := flow.Check(sealed, flow.Options{
		Catalog: catalog{},
		Resolve: func(flow.ParameterSource) (string, error) { return "", errors.New("the key is missing") },
	})
	assertProblems(t, problems,
		`line 4: parameter "password": the key is missing`,
		`line 13: prices: property "Key": the key is missing`,
		`line 37: send: property "PIN": the key is missing`)
	assert.Contains(t, node(t, plan, "send").Problems.Error(), `parameter "password": the key is missing`)
	assert.Empty(t, node(t, plan, "save").Problems)
	assert.Len(t, plan.Links, 6)
}

func TestASensitivePropertyMayHoldAnExpression(t *testing.T) {
	plan := mustPlan(t, single(`type: Send, properties: {Password: "${ftp.password}"}`))
	assert.Empty(t, plan.Secrets)
	assert.True(t, node(t, plan, "p").Properties[1].Sensitive)
}

func TestProblemsNeverShowSecrets(t *testing.T) {
	for _, keys := range []string{
		`properties: {PIN: xyzzy}`,
		`properties: {PIN: "#{secret}"}`,
		`properties: {Port: "#{secret}"}`,
		`properties: {Port: "#{alias}"}`,
		`properties: {Password: "rejected \"xyzzy\""}`,
		`properties: {Password: "a#{xyzzy}"}`,
		`properties: {Password: "${a:xyzzy()}"}`,
		`properties: {Password: "${#{xyzzy}}"}`,
		`properties: {Pasword: rejected-xyzzy}`,
		`properties: {Password: *xyzzy}`,
		`properties: {Password: !xyzzy }`,
		`properties: {Password: &xyzzy }`,
		`properties: {Password: {xyzzy}}`,
		`properties: {Password: ab,xyzzy}`,
		`properties: {Password: "\xyzzy"}`,
		`properties: {Hostname: "ftp://me:xyzzy@host"}`,
		`properties: {Lookup: xyzzy}, sensitiveProperties: Lookup`,
		`properties: {token: rejected-xyzzy}, sensitiveProperties: [token]`,
		`properties: {token: rejected-xyzzy}, sensitiveProperties: [tokn]`,
		`penaltyDuration: "#{secret}"`,
	} {
		_, problems := check("parameters: {secret: {value: xyzzy, sensitive: true}, alias: '#{secret}'}\n" + single("type: Send, "+keys))
		assert.True(t, problems.Invalid(), keys)
		assert.NotContains(t, problems.Error(), "xyzzy", keys)
	}
}
