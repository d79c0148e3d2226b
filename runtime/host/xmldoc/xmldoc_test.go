package xmldoc

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
)

// evaluate also checks that the memory is given back.
func evaluate(t *testing.T, document, path string, asNode bool) (string, error) {
	t.Helper()
	call := hosttest.New(t, host.Access{}, Operations())
	answer, err := call.Run("xml.select", call.Add(document), true, asNode, 0, path)
	require.Zero(t, call.Memory)
	answer.Bool()
	return answer.Text(), err
}

func TestPaths(t *testing.T) {
	const document = `<r><a n="1"><b n="2">x<c n="3">2</c></b><?p d?></a><c n="4">5</c><![CDATA[y]]>z</r>`
	for path, want := range map[string]string{
		"normalize-space(//c[. > 1])":                            "2",
		"name(//following-sibling::*)":                           "c",
		"(//c/ancestor::*)[2]/@n":                                "1",
		"string-join(/r/descendant::*[c]//c/@n, ',')":            "3",
		"string-join(//c/preceding::*/@n, ')')":                  "1)2)3",
		"concat('(//a,', //c[. > 1], \"]//\")":                   "(//a,2]//",
		"concat(/r/*:c[last()], //a/*[last()]/@n, '/a[last()]')": "52/a[last()]",
		"/r/text()":          "yz",
		"count(/r/a/node())": "2",
		"count(/r/a/b/preceding-sibling::node())":    "0",
		"concat(upper, 1 div 4, ends-with(/r, 'z'))": "0.25true",
		"-1 div 0":   "-Infinity",
		"number(/r)": "NaN",
		"string-join(/r/descendant::*[last()]/@n, '')": "4",
	} {
		got, err := evaluate(t, document, path, false)
		require.NoError(t, err, path)
		assert.Equal(t, want, got, path)
	}
	for _, path := range []string{
		"", "a b", "a)", "'a", "a eq 1", "$x", "if (a) then b else c", "upper-case(a)", "matches (a, 'b')", "//processing-instruction()",
		"concat(string-join(a, ''), 'b')", "descendant::*[position() < 3][2]", strings.Repeat("a/", 3000) + "a",
	} {
		_, err := evaluate(t, document, path, false)
		assert.Error(t, err, path)
	}
}

func TestArithmeticTakesTheFirstMatch(t *testing.T) {
	const document = `<r><div><div><n-1>2</n-1></div><n-1>7</n-1></div><n-1>30</n-1></r>`
	for path, want := range map[string]string{
		"//div/n-1 + 1": "3", "1+//div/n-1": "3", "-//div/n-1": "-2", "//div/n-1 - //n-1[. > 0]": "0",
		"//div/n-1*//*/n-1": "4", "//div/n-1 div 2": "1", "9 mod //div/n-1": "1", "//div/*[not(*)] * 1.5": "3",
		"concat(//div/n-1 * 2, '//a + 1')": "4//a + 1", "count(/r[//div/n-1 + 1 = 3 and //div/n-1 = 7])": "1",
		"//div/n-1 + 5 != //div/n-1": "true", "(//div/n-1) + 1": "3", "count(r/div[div/n-1 + 1 <= ../n-1 * 1])": "1",
	} {
		got, err := evaluate(t, document, path, false)
		require.NoError(t, err, path)
		assert.Equal(t, want, got, path)
	}
}

func TestCostlyPathsAreMetered(t *testing.T) {
	document := "<r>" + strings.Repeat("<a><b>1</b><b>2</b></a>", 2000) + "</r>"
	checkpoints := func(path string) int {
		call := hosttest.New(t, host.Access{}, Operations())
		_, err := call.Run("xml.select", call.Add(document), false, false, 0, path)
		require.NoError(t, err)
		return call.Checkpoints
	}
	assert.Less(t, checkpoints("(//a/b[. > 1])[1]"), 40)
	for _, path := range []string{"/r/a[last()]/b", "/r/*:a[last()]", "/r/a[1999]", "sum(//b)", "//a[b = 2]"} {
		assert.Less(t, checkpoints(path), 40, path)
	}
	assert.Greater(t, checkpoints("count(//a[position() < 200][count(//b) > 1])"), 200)
}

func TestEntitiesCannotMultiply(t *testing.T) {
	document := `<!DOCTYPE r [<!ENTITY e "` + strings.Repeat("x", 1000) + `">]><r>`
	_, err := evaluate(t, document+strings.Repeat("&e;", 100_000)+"</r>", "/r", false)
	require.ErrorIs(t, err, hostabi.Limit)
	_, err = evaluate(t, strings.Repeat("<a>", 1001), "/r", false)
	require.ErrorIs(t, err, hostabi.Limit)
}

func TestPiecesThatOutgrowTheirDocumentAreWrittenOnce(t *testing.T) {
	uri := strings.Repeat("u", 2000)
	call := hosttest.New(t, host.Access{}, Operations())
	file := call.Add(`<r xmlns="` + uri + `">` + strings.Repeat("<a/>", 1000) + "</r>")
	answer, err := call.Run("xml.split", file, file, 1)
	require.NoError(t, err)
	assert.EqualValues(t, 1000, answer.Int())
	piece := declaration + `<a xmlns="` + uri + `"></a>` + "\x00"
	assert.Equal(t, 1000, strings.Count(call.Written(file), piece))
	assert.Len(t, call.Written(file), 1000*len(piece))
	assert.Zero(t, call.Memory)
}

func TestWhatIsReadCanBeWrittenAndReadAgain(t *testing.T) {
	const document = `<r xmlns="u:d" xmlns:p="u:p"><p:a k="1&#10;&quot;
">t&#13;&amp;<![CDATA[<]]><b/><!--c--></p:a></r>`
	random, sound := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		changed := []byte(document)
		changed[random.IntN(len(changed))] = document[random.IntN(len(document))]
		const path = "concat(/*/*[1], '|', /*/*[1]/@*[1], '|', namespace-uri(/*/*[1]))"
		want, err := evaluate(t, string(changed), path, false)
		if err != nil {
			require.ErrorIs(t, err, hostabi.Invalid)
			continue
		}
		written, err := evaluate(t, string(changed), "/*/*[1]", true)
		require.NoError(t, err)
		got, err := evaluate(t, "<r>"+strings.TrimPrefix(written, declaration)+"</r>", path, false)
		require.NoError(t, err, written)
		require.Equal(t, want, got, "%s", changed)
		sound++
	}
	assert.Greater(t, sound, 100)
}
