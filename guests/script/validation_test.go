package script_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/builtin"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host"
)

func TestProblemsNameTheirCause(t *testing.T) {
	rig := newRig(t)
	const guide = "docs/porting-scripts.md"
	for properties, message := range map[string]string{
		`Script Body: "let a\nlet b = ;\nlet c"`:                 "Script Body, line 2: SyntaxError: unexpected token",
		`Script Body: "if (1) {\n\n"`:                            "Script Body, line 1: SyntaxError",
		`Script Body: "import fs from 'fs'"`:                     "bundle its libraries",
		`Script Body: "def flowFile = session.get()"`:            guide,
		`Script Body: "import json\nx = 1"`:                      guide,
		`Script Body: "x = 1", Script Engine: Groovy`:            guide,
		`Script File: /nowhere/x.txt, Script Language: python`:   guide,
		`Script File: /nowhere/x.groovy`:                         guide,
		`Script File: missing.js`:                                "missing.js",
		`Script Body: " ", Script File: ""`:                      "there is no script",
		`Script Body: "1", Script File: a.js`:                    "not both",
		`Script Body: "1", Module Directory: /opt/jars`:          "Module Directory must be empty",
		`Script Engine: ECMAScript, Script Body: "for (;;);\n)"`: "line 2",
	} {
		problems := rig.Problems(flowAround("type: ExecuteScript, properties: {"+properties+"}", ""))
		require.Len(t, problems, 1, properties)
		assert.Contains(t, problems[0].Message, message)
		assert.False(t, problems[0].Warning)
	}
}

func TestValidationRunsNothing(t *testing.T) {
	assert.Empty(t, newRig(t).Problems(scriptFlow("throw 1 // and no newline", `Script File: ""`, `Module Directory: ""`)))
}

func TestTheInterpreterIsLoadedOnlyForAFlowThatUsesIt(t *testing.T) {
	rig := newRig(t)
	rig.Deploy("name: test\ninputPorts: [{name: in}]\noutputPorts: [{name: out}]\nconnections: [{from: in, to: out}]")
	assert.EqualValues(t, 1, rig.Sandbox.Stats().Modules)
	rig = started(t, scriptFlow("1"))
	assert.EqualValues(t, 2, rig.Sandbox.Stats().Modules)
}

func writes(text string) string { return withFile(`session.write(file, "` + text + `")`) }

func TestAChangedScriptTakesEffect(t *testing.T) {
	rig := started(t, scriptFlow(writes("old")))
	assert.Equal(t, "old", pass(rig, "").Content)
	rig.Deploy(scriptFlow(writes("new")))
	assert.Equal(t, "new", pass(rig, "").Content)
}

func TestAChangedFileTakesEffectAtADeployOrAStart(t *testing.T) {
	rig := newRig(t)
	save := func(source string) { require.NoError(t, os.WriteFile(rig.Path("step.js"), []byte(source), 0o600)) }
	flow := flowAround("type: ExecuteScript, properties: {Script File: step.js}", "")
	save("\uFEFF#!/usr/bin/env qjs\r\n" + writes("first"))
	rig.Deploy(flow)
	rig.Start()
	assert.Equal(t, "first", pass(rig, "").Content)

	save(writes("second"))
	assert.Equal(t, "first", pass(rig, "").Content)
	rig.Deploy(flow)
	assert.Equal(t, "second", pass(rig, "").Content)

	save(writes("third"))
	require.NoError(t, rig.Flow.Stop("step"))
	rig.Start()
	assert.Equal(t, "third", pass(rig, "").Content)

	save("\n\n(")
	assert.Contains(t, rig.Problems(flow)[0].Message, "Script File step.js, line 3: SyntaxError")
}

func TestAScriptFileMustBeTheTenants(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "other.js")
	require.NoError(t, os.WriteFile(outside, []byte("1"), 0o600))
	flow := flowAround("type: ExecuteScript, properties: {Script File: "+quoted(outside)+"}", "")
	assert.Empty(t, newRig(t).Problems(flow))
	problems := newRig(t, flowtest.WithTenant(engine.TenantConfig{Policy: host.Policy{}})).Problems(flow)
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].Message, "grant")
}

func TestTheModuleWorksAsAnUpload(t *testing.T) {
	rig := newRig(t)
	wasm, err := builtin.NewScripts().Wasm()
	require.NoError(t, err)
	rig.Upload("scripts", wasm)
	rig.Deploy(flowAround("module: scripts, "+executeScript(writes("uploaded")), ""))
	rig.Start()
	assert.Equal(t, "uploaded", pass(rig, "").Content)
}

func TestAModuleStandsInOnlyForItsKind(t *testing.T) {
	rig := flowtest.New(t, flowtest.WithModule("one", testguests.Misbehaving(t)))
	problems := rig.Problems(flowAround("type: ScriptedTransformRecord, module: one", "{name: s, type: ScriptedLookupService, module: one}"))
	require.Len(t, problems, 2)
	assert.Contains(t, problems[0].Message, `module "one" has no service type "ScriptedLookupService"`)
	assert.Contains(t, problems[1].Message, `module "one" has no processor type "ScriptedTransformRecord"`)
}
