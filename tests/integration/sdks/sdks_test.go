//go:build integration

package sdks

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEverySDKConforms(t *testing.T) {
	const suite = "conformance.test.yaml"
	inEachLanguage(t, func(t *testing.T, p *project) {
		require.NoError(t, os.Remove(p.path(mainFiles[p.language])))
		require.NoError(t, os.CopyFS(p.dir, os.DirFS(filepath.Join("conformance", p.language))))
		p.write(suite, read(t, filepath.Join("conformance", suite)))
		assert.Regexp(t, `panic: bad price 7 \(in \S*explode, `+regexp.QuoteMeta(mainFiles[p.language])+`:\d+\)`, p.passes(suite))
	})
}

func TestANewLookupServicePassesItsCases(t *testing.T) {
	inEachLanguage(t, func(_ *testing.T, p *project) {
		p.passes()
		if p.language == "go" {
			assert.Contains(p.t, p.succeeds("go", "test", "-vet=off", "-v"), "--- PASS")
		}
	}, "--kind", "lookup")
}

func TestANewProcessorPassesItsCasesAndIsBuiltOnce(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, p *project) {
		p.passes()
		if p.language == "go" {
			assert.Contains(t, p.succeeds("go", "test", "-vet=off", "-v"), "--- PASS")
		}
		assert.Regexp(t, `^Built my module.wasm \(.*\): MyModule\n$`, p.succeeds(weir, "build"))
		assert.Contains(t, p.succeeds(weir, "build"), "my module.wasm is up to date")

		main := mainFiles[p.language]
		source := read(t, p.path(main))
		p.write(main, source+"\noops oops\n")
		assert.Regexp(t, regexp.QuoteMeta(main)+`:\d+`, p.fails(weir, "build"))
	})
}

// The last example of each manual has a processor AddCity and a service Cities.
const addCityCases = `
module: .
type: AddCity
properties: {Record Reader: in, Record Writer: out, Cities: cities}
services:
  - {name: in, type: JsonTreeReader}
  - {name: out, type: JsonRecordSetWriter}
  - {name: cities, type: Cities, module: ., grants: {http: ["api.example.com:443"]}}
http:
  - {url: "https://api.example.com/city?zip=221%2000", content: Lund}
  - {url: "https://api.example.com/city?zip=0", status: 404}
  - {status: 500}
cases:
  - name: adds the city
    input: [{json: [{zip: 221 00}, {zip: "0", city: Kept}]}, {json: {zip: "1"}}]
    expect:
      success: [{json: [{zip: 221 00, city: Lund}, {zip: "0", city: Kept}]}]
      failure: [{json: {zip: "1"}}]
    expectLogs: [the server answered 500]
`

func TestTheManualsExamplesWork(t *testing.T) {
	t.Parallel()
	for language, firstCases := range map[string]string{
		"rust": `{module: ., properties: {Word: b}, cases: [{name: greps, input: ["a\nb\nab"], expect: {success: ["b\nab\n"]}}]}`,
		"c":    `{module: ., properties: {Limit: 1 B}, cases: [{name: routes, input: [a, abc], expect: {small: [a], large: [{attributes: {excess: 2 bytes}}]}}]}`,
		"js":   `{module: ., cases: [{name: sums, input: [{json: {items: [{price: 2}]}}], expect: {success: [{json: {items: [{price: 2}], total: 2, currency: EUR}}]}}]}`,
	} {
		t.Run(language, func(t *testing.T) {
			p := newProject(t, language)
			examples := regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, "../../../docs/sdk-"+language+".md"), -1)
			require.Len(t, examples, 2)
			for i, cases := range []string{firstCases, addCityCases} {
				p.write(mainFiles[language], examples[i][1])
				p.write("my-module.test.yaml", cases)
				p.passes()
			}
		})
	}
}

func TestCSeesAChangedHeaderAndCompilesNothingElse(t *testing.T) {
	p := newProject(t, "c")
	clang := p.path(".clang")
	require.NoError(t, os.WriteFile(clang, []byte("#!/bin/sh\necho \"$@\" >> .calls\nexec clang \"$@\"\n"), 0o700))
	p.environment = []string{"CLANG=" + clang}
	p.write("main.c", "#include \"../type.h\"\n"+strings.Replace(read(t, p.path("main.c")), `"MyModule"`, "TYPE", 1))
	for _, name := range []string{"First", "First", "Second"} {
		p.write("../type.h", `#define TYPE "`+name+`"`)
		assert.Contains(t, p.succeeds(weir, "build"), name)
	}
	assert.Equal(t, 2, strings.Count(read(t, p.path(".calls")), " -o "))
}

func TestCHelpersHandleTheirEdges(t *testing.T) {
	p := newProject(t, "c")
	p.write("main.c", read(t, "testdata/edges.c"))
	p.write("my-module.test.yaml", read(t, "testdata/edges.yaml"))
	p.passes()
}

func TestARustPanicInATriggerIsNotPlacedInALookup(t *testing.T) {
	p := newProject(t, "rust")
	p.write("src/lib.rs", regexp.MustCompile(`\bbail!\(`).ReplaceAllString(read(t, p.path("src/lib.rs")), "panic!("))
	output := p.fails(weir, "test")
	assert.Contains(t, output, "panic: there is nobody to greet")
	assert.NotContains(t, output, "lookup")
}

func TestAMissingRustTargetIsNamed(t *testing.T) {
	p := newProject(t, "rust")
	p.environment = []string{"RUSTFLAGS=--sysroot=" + t.TempDir()}
	assert.Contains(t, p.fails(weir, "build"), "`rustup target add wasm32-unknown-unknown`")
}

func TestAnOlderSDKIsNoticedAndRefreshed(t *testing.T) {
	p := newProject(t, "c")
	p.write("weir-sdk/weir.h", read(t, p.path("weir-sdk/weir.h"))+"// older\n")
	assert.Contains(t, p.succeeds(weir, "build"), "--refresh-sdk")
	assert.NotContains(t, p.succeeds(weir, "build", "--refresh-sdk"), "--refresh-sdk")
	assert.NotContains(t, read(t, p.path("weir-sdk/weir.h")), "// older")
}

func TestJavaScriptMistakesAreNamed(t *testing.T) {
	p := newProject(t, "js")
	p.write("main.js", read(t, "testdata/mistakes.js"))
	p.write("my-module.test.yaml", read(t, "testdata/mistakes.yaml"))
	p.passes()

	p.write("main.js", `export default {type: "Idle"}`)
	assert.Contains(t, p.fails(weir, "build"), "must have either each or trigger")
}
