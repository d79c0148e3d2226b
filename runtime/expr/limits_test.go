package expr

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestResultsAreBounded(t *testing.T) {
	const tooLarge = "larger than the limit of 16 MiB"
	scope := testScope{Attributes: Attributes{"big": strings.Repeat("<", 9<<20), "small": strings.Repeat("a", 5000)}}
	table{
		"${big}${big}":                                                tooLarge,
		"${big:trim()}${big}":                                         tooLarge,
		"${big:append(${big})}":                                       tooLarge,
		"${literal('${big}${big}')}":                                  tooLarge,
		"${small:repeat(9223372036854775807)}":                        tooLarge,
		"${small:padLeft(2000000000)}":                                tooLarge,
		"${literal(1):toRadix(2, 99999999999)}":                       tooLarge,
		"${small:replace('a', ${big})}":                               tooLarge,
		"${small:replaceAll('.', ${big})}":                            tooLarge,
		"${big:escapeXml()}":                                          tooLarge,
		"${allDelineatedValues(${small}, ''):join(${big})}":           tooLarge,
		"${literal('[1,2]'):jsonPathSet('$[*]', ${big})}":             tooLarge,
		"${big" + strings.Repeat(":trim()", 40) + "}":                 "limit of 256 MiB",
		"${allDelineatedValues(${small}, ''):equals(${big}):count()}": "limit of 256 MiB",
	}.failToEvaluate(t, scope)
}

func TestNestingIsBounded(t *testing.T) {
	table{
		strings.Repeat("${", 100_000) + "a" + strings.Repeat("}", 100_000): "nested more than 64 deep",
		strings.Repeat("${a}", maxOperands+1):                              "more than 100000",
	}.failToCompile(t)
	table{"${loop:evaluateELString()}": "character 8: evaluateELString: character 8: evaluateELString: the text refers to itself"}.failToEvaluate(t, sample)

	// Wide recursion that stops short of the depth limit must still run out of work.
	wide := Attributes{"h": "."}
	for level := 'a'; level < 'h'; level++ {
		wide[string(level)] = strings.Repeat("${"+string(level+1)+":evaluateELString():length()}", 14)
	}
	table{"${a:evaluateELString()}": "limit of 256 MiB"}.failToEvaluate(t, wide)
}

func TestLongWorkCanBeStopped(t *testing.T) {
	scope := testScope{checkpoint: func() { panic("stopped") }, Attributes: Attributes{
		"list": strings.Repeat("a,", 20_000), "json": "[" + strings.Repeat("[[1]],", 5000) + "1]",
	}}
	for _, source := range []string{
		"${anyDelineatedValue(${list}, ','):equals('b')}",
		"${list:matches('(a,){1,900}b.*')}",
		"${list:find('(?=b)')}",
		strings.Repeat("${missing}", 2000),
		"${json:jsonPath('$..*..*')}",
		"${list:repeat(2):hash('MD2')}",
		"${literal('$${a:trim()}'):repeat(100):evaluateELString()}",
	} {
		assert.PanicsWithValue(t, "stopped", func() { _, _ = evaluate(source, scope) }, source)
	}
}

var awkwardTexts = []string{
	"", " ", "0", "-1", "2.5", "9223372036854775807", "-9223372036854775808", "1.0e308", "NaN", "true", "a,b", "é😀", "\xff\xf0\x9f",
	`\`, `"`, "$", "$1", "${a}", "(a|)*", "[", "yyyy-MM-dd", "UTC", "3 years", "$..*", `{"a":[1,{}]}`, "2030-01-31T08:00:00Z", "MD5", "pow", "ceilMod",
}

func TestNoFunctionPanicsOnAwkwardValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, hasSubject := range []bool{true, false} {
		functions := functionTable(hasSubject)
		for _, name := range slices.Sorted(maps.Keys(functions)) {
			fn := functions[name]
			for range 400 {
				attributes := Attributes{}
				for _, key := range "abcdefgh" {
					if i := random.IntN(len(awkwardTexts) + 1); i < len(awkwardTexts) {
						attributes[string(key)] = awkwardTexts[i]
					}
				}
				arguments := strings.Fields("${b} ${c} ${d} ${e} ${f} ${g} ${h}")[:len(fn.parameters)-random.IntN(fn.optional+1)]
				source := name + "(" + strings.Join(arguments, ",") + ")"
				if hasSubject {
					source = []string{"a:", "a:", "a:toDate():", "a:toDecimal():"}[random.IntN(4)] + source
				}
				require.NotPanics(t, func() { _, _ = evaluate("${"+source+":notNull()}", attributes) }, "%s %q", source, attributes)
			}
		}
	}
}

func TestMutatedExpressionsFailCleanly(t *testing.T) {
	seeds := []string{
		`a $$${filename:replaceAll('(?i)(?<x>[a-f&&[^c]]{1,2})\.\Qc\E', "$1${n:plus(1.5e1)}")} #{dir} ##{x}`,
		`${allMatchingAttributes('p.*', ${#{'a b'}}) # note` + "\n" + `:padLeft(5, '\''):join(",")}`,
		`${json:jsonPath("$..list[?(@.id in [1,{'a':2}] && !(@['x'] =~ /a\/b/i))][0:1].length()")}`,
		`${now():format("ppd MMM ''yy[ HH:mm]XXX zzzz", 'GMT+2'):toDate("ppd MMM ''yy[ HH:mm]XXX zzzz"):plusDuration('1 day')}`,
	}
	const alphabet = `${}#()[]'"\:,.*?@/ -+019azZé` + "\n\x00"
	random := rand.New(rand.NewPCG(3, 4))
	evaluated := 0
	for range 40_000 {
		source := []byte(seeds[random.IntN(len(seeds))])
		for range 1 + random.IntN(3) {
			at := random.IntN(len(source))
			source = slices.Delete(source, at, min(at+random.IntN(3), len(source)))
			if random.IntN(3) > 0 {
				source = slices.Insert(source, at, alphabet[random.IntN(len(alphabet))])
			}
		}
		require.NotPanics(t, func() {
			if _, err := evaluate(string(source), sample); err == nil {
				evaluated++
			}
		}, "%q", source)
	}
	assert.Greater(t, evaluated, 4000, "most mutations should not stop at the first character")
}

func TestEncodingsRoundTrip(t *testing.T) {
	alphabet := []rune("ab1 ,;\"'\\/&#<>%+=~*u\n\r\té€\u00a0😀")
	random := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		characters := make([]rune, random.IntN(12))
		for i := range characters {
			characters[i] = alphabet[random.IntN(len(alphabet))]
		}
		original := string(characters)
		trips := table{
			"${s:urlEncode():urlDecode()}":                                             original,
			"${s:base64Encode():base64Decode()}":                                       original,
			`${s:escapeJson():prepend('["'):append('"]'):jsonPath('$[0]')}`:            original,
			"${literal('{}'):jsonPathPut('$', 'k', ${s}):jsonPath('$.k')}":             original,
			"${literal(${n:toRadix(29)}):fromRadix(29):equals(${n}):ifElse(${s}, '')}": original,
		}
		for _, format := range []string{"Json", "Xml", "Csv", "Html3", "Html4"} {
			trips["${s:escape"+format+"():unescape"+format+"()}"] = original
		}
		trips.give(t, Attributes{"s": original, "n": strconv.FormatInt(int64(random.Uint64()), 10)})
	}
}
