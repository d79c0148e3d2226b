package expr

import (
	"os"
	"regexp"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSyntax(t *testing.T) {
	table{
		"":                                           "",
		"<${filename}|${missing}|${'a b'}>":          "<report.csv||spaced>",
		"${ n : plus ( 1 ) }/${n}":                   "13/12",
		"${n # it's {odd\n :plus(1) # more\n}":       "13",
		"${length}${count:isNull()}":                 "true",
		"$$$${n} $$$$${n} $n $$ {n}":                 "$${n} $$12 $n $$ {n}",
		"$${a:b(${n})}":                              "${a:b(12)}",
		"${n} $$${open":                              "12 $$${open",
		"${open ${n}":                                "${open ${n}",
		`${n:append('\'\"\\\t\d}')}`:                 "12'\"\\\t\\d}",
		`${n:append("${x:append('\\')}!")}`:          `122.5\!`,
		`${n:append('$${x} $$${x}')}`:                "12${x} $2.5",
		`${n:append('\${x}\\${x}')}`:                 `122.5\2.5`,
		"${'part.${n:minus(11)}'}":                   "one",
		"${missing:replaceNull('${gone}'):isNull()}": "true",
		"${literal(-3)} ${literal(.5e1)} ${literal(false)} ${literal(null)}": "-3 5.0 false null",
	}.give(t, sample)
}

func TestParameters(t *testing.T) {
	table{
		"#{dir}/#{'a b'}/#{a b}#{unset}":   "out/x/x",
		"##{dir} ###{dir} ####{dir} # #{x": "#{dir} #out ##{dir} # #{x",
		"#{rule} ${#{rule}}":               "13 ${n:plus(1)}",
		"#{again}":                         "#{dir}",
		"${#{dir}:toUpper()}":              "OUT",
		"${n:append(#{quote})}":            "12'}",
		"${n:append('#{dir} ${#{dir}}')}":  "12#{dir} out",
		"${#{unset}:isNull()}":             "true",
	}.give(t, sample)
	table{"#{nope}": "no parameter nope", "${n:append(#{nope})}": "no parameter nope"}.failToCompile(t)
}

func TestOptionsTurnReferencesIntoPlainText(t *testing.T) {
	template, err := Compile("$${a} ${b:c(#{dir})}", Options{Parameter: testParameter})
	require.NoError(t, err)
	assert.True(t, template.IsConstant())
	assert.Equal(t, "$${a} ${b:c(out)}", template.Prefix())

	template, err = Compile("##{dir} #{dir}", Options{Expressions: true})
	require.NoError(t, err)
	assert.Equal(t, "##{dir} #{dir}", template.Prefix())

	_, err = Compile("${#{dir}}", Options{Expressions: true})
	assert.ErrorContains(t, err, "cannot be used here")
}

func TestTemplateDescribesItself(t *testing.T) {
	compile := func(source string, options Options) *Template {
		template, err := Compile(source, options)
		require.NoError(t, err)
		return template
	}
	template := compile("#{dir}/a-${n}/${x}", bothKinds)
	assert.False(t, template.IsConstant())
	assert.Equal(t, "out/a-", template.Prefix())
	assert.Equal(t, "out/a-${n}/${x}", template.Source())

	assert.True(t, compile("#{unset}#{unset}", bothKinds).Unset())
	assert.False(t, compile("#{unset}.", bothKinds).Unset())
	assert.False(t, compile("", bothKinds).Unset())
	assert.Equal(t, "${n}", Constant("${n}").Prefix())

	changed := Options{Expressions: true, Parameter: func(string) (string, bool, error) { return "other", true, nil }}
	assert.NotEqual(t, compile("${n:append(#{dir})}", bothKinds).Source(), compile("${n:append(#{dir})}", changed).Source())
}

func TestMistakesAreFoundWhileCompiling(t *testing.T) {
	table{
		"é ${a:toUper()}":                 `character 7: unknown function "toUper"; did you mean toUpper?`,
		"${a\n  :toLowerCase()}":          "line 2, character 4: unknown function \"toLowerCase\"; did you mean toLower?",
		"${uuid()}":                       "did you mean UUID?",
		"${trim()}":                       "trim needs a subject",
		"${a:now()}":                      "now takes no subject",
		"${a:trim}":                       "expected ( after trim",
		"${queueDateIndex}":               "queueDateIndex is not kept",
		"${a b}":                          "character 5: expected : and a function",
		"${}":                             "expected an attribute's name",
		"${7}":                            "needs quotes",
		"${a:append(b)}":                  "write 'b' for the text or ${b} for the attribute",
		"${a:append('b',)}":               "expected an argument",
		"${a:substring()}":                "must be 1 to 2, not 0",
		"${a:in()}":                       "1 or more",
		"${a:plus(99999999999999999999)}": "not a 64-bit whole number",
		"${a:isNull():plus(1)}":           "expected a number, but this is true or false",
		"${a:and(1)}":                     "expected true or false",
		"${a:find('(')}":                  "character 10: find: invalid regular expression",
		"${a:replaceAll('x', '$2')}":      "group 2",
		"${a:replaceByPattern('x')}":      "not a rule",
		"${a:format('yyyy-ii')}":          "the letter i means nothing",
		"${a:format('yyyy', 'Mars')}":     "unknown time zone",
		"${a:plusDuration('1 moon')}":     "not an amount",
		"${a:jsonPath('$.a..')}":          "invalid JSONPath",
		"${a:hash('CRC')}":                "unknown algorithm",
		"${a:UUID5('x')}":                 "invalid UUID",
		"${a:math('sqr')}":                "did you mean sqrt?",
		"${a:math('pow')}":                "needs a second number",
		"${math('abs')}":                  "only method",
		"${allAttributes('a'):trim()}":    "must end in join, count",
		"${anyAttribute('a'):count()}":    "must end in a function that gives true or false",
		"${anyAttribute(' '):isNull()}":   "cannot be empty",
	}.failToCompile(t)
}

func TestPlainAttributesDoNotAllocate(t *testing.T) {
	template, err := Compile("in/${filename}.${n}", bothKinds)
	require.NoError(t, err)
	var scope Scope = sample
	buffer := make([]byte, 0, 64)
	assert.Zero(t, testing.AllocsPerRun(100, func() { buffer, _ = template.Append(buffer[:0], scope) }))
	assert.Equal(t, "in/report.csv.12", string(buffer))
}

func TestTemplatesAreShared(t *testing.T) {
	template, err := Compile(`${json:jsonPath('$.list[?(@.id in [2,3])].id')} ${tags:replaceAll(${n:replace('12', '(?<=r)e')}, '_')}`, bothKinds)
	require.NoError(t, err)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 100 {
				result, err := template.Append(nil, sample)
				assert.NoError(t, err)
				assert.Equal(t, "2 r_d,gr_en", string(result))
			}
		})
	}
	group.Wait()
}

func TestManualCoversEveryFunctionAndItsExamplesHold(t *testing.T) {
	manual, err := os.ReadFile("../../docs/expressions.md")
	require.NoError(t, err)
	for _, hasSubject := range []bool{true, false} {
		for name := range functionTable(hasSubject) {
			assert.Regexp(t, "`"+name+`\(`, string(manual))
		}
	}
	examples := table{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\$+\\{.*?)` \\| `(.*?)` \\|").FindAllStringSubmatch(string(manual), -1) {
		examples[row[1]] = row[2]
	}
	require.NotEmpty(t, examples)
	examples.give(t, sample)
}
