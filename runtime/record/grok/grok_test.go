package grok

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/elastic/go-grok/patterns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/record"
)

func TestStandardPatternsCompile(t *testing.T) {
	for name := range standard() {
		_, err := Compile("%{"+name+"}", "", Everything)
		assert.NoError(t, err, name)
	}
}

// A new release of the library could reword a pattern, which would leave it unadapted.
func TestAdaptationsFindTheirText(t *testing.T) {
	library := maps.Clone(patterns.Default)
	library["COMMONAPACHELOG"] = patterns.Httpd["HTTPD_COMMONLOG"]
	for name, changes := range adaptations {
		for change := range slices.Chunk(changes, 2) {
			assert.Contains(t, library[name], change[0], name)
		}
	}
}

func TestCaptures(t *testing.T) {
	for _, c := range [][3]string{
		{"%{IPV4:a}", "1234.0.2.7 192.0.2.7", `{"a":"192.0.2.7"}`},
		{"%{LOGLEVEL:a} x", "finest X finest x", `{"a":"finest"}`},
		{"%{NUMBER:a:double} %{NUMBER:b:float}", "-.50 3", `{"a":-0.50,"b":3.0}`},
		{"%{WORD:a:int}", "x", `{"a_grokfailure":"\"x\" is not an integer","a":"x"}`},
		{"%{DATA:a;date;dd.MM.yyyy HH:mm}$", "04.03.2026 09:15", `{"a":"2026-03-04T09:15:00Z"}`},
		{"%{GREEDYDATA:a}", `"x" or "y"`, `{"a":"\"x\" or \"y\""}`},
		{`%{PAIR:a=\d{2}}`, "1 23", `{"a":"23"}`},
	} {
		e, err := Compile(c[0], "", Named)
		require.NoError(t, err)
		found, err := Search{}.Find(e, c[1])
		require.NoError(t, err)
		require.NotNil(t, found, c[0])
		assert.Equal(t, c[2], record.Nested(found).Text())
	}
}

func TestALineThatDefeatsBacktrackingIsStillAnswered(t *testing.T) {
	e, err := Compile("(?:%{IP:a}|"+strings.Repeat("%{DATA} ", 12)+"!|%{GREEDYDATA:rest})", "", Named)
	require.NoError(t, err)
	line := strings.Repeat("x ", 100)
	found, err := Search{}.Find(e, line)
	require.NoError(t, err)
	assert.JSONEq(t, `{"rest":"`+line+`"}`, record.Nested(found).Text())
}

func TestMistakes(t *testing.T) {
	var doubling strings.Builder
	for c := 'A'; c < 'Z'; c++ {
		doubling.WriteString(string(c) + " " + strings.Repeat("%{"+string(c+1)+"}", 4) + "\n")
	}
	for _, c := range [][3]string{
		{"%{A}", "A %{B}\nB %{A}", "uses itself"},
		{"%{A}", doubling.String() + "Z z", "longer than the limit"},
		{"%{A}", "# note\nA=x", "line 2 of the patterns"},
		{"%{WORD:a", "", "lacks its closing }"},
		{"%{WORD:a:text}", "", `"text" is not a type`},
		{"(%{WORD}", "", "with its patterns written out"},
	} {
		_, err := Compile(c[0], c[1], Named)
		assert.ErrorContains(t, err, c[2])
	}
}
