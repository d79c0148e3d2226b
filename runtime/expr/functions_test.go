package expr

import (
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLogic(t *testing.T) {
	table{
		"${empty:isNull()} ${empty:notNull()} ${blank:isEmpty()} ${missing:isEmpty()}":    "false true true true",
		"${n:equals(12)} ${n:toDecimal():equals(12)} ${missing:equals(${gone})}":          "true false false",
		"${key:equalsIgnoreCase('FileName')} ${n:in(1, 12)} ${empty:in(null, 'a')}":       "true true false",
		"${n:gt(${x})} ${n:ge(12.0)} ${n:lt(12)} ${key:le(1)} ${literal('NaN'):lt(1)}":    "true true false false false",
		"${literal(9007199254740993):gt(9007199254740992)}":                               "true",
		"${yes:and(true)} ${missing:and(true)} ${missing:or(${yes})} ${missing:not()}":    "true false true true",
		"${yes:or(${n:mod(0):gt(1)})} ${yes:ifElse('a', ${n:mod(0)})} ${n:ifElse(1, 2)}":  "true a 2",
		"${blank:replaceEmpty('-')}${empty:replaceNull('-')}${missing:replaceEmpty('+')}": "-+",
		"${tags:startsWith('red')} ${tags:endsWith('red')} ${tags:contains(${missing})}":  "true false false",
	}.give(t, sample)
}

func TestText(t *testing.T) {
	table{
		"${literal('Maße'):toUpper()} ${literal('ΟΔΟΣ'):toLower()} ${yes:trim()}":                "MASSE οδος True",
		"${emoji:length()} ${emoji:indexOf('b')} ${tags:lastIndexOf('r')} ${gone:indexOf('r')}":  "4 3 5 -1",
		"${emoji:substring(1, 3)} ${emoji:substring(2)} ${emoji:substring(0, 2)}":                "😀 \ufffdb a\ufffd",
		"[${n:substring(3)}${n:substring(-1)}${n:substring(2, 1)}${missing:substring(0)}]":       "[]",
		"${tags:substringBefore('e')} ${tags:substringBeforeLast('e')} ${n:substringBefore('')}": "r red,gre 12",
		"${tags:substringAfter('e')} ${tags:substringAfterLast('e')} ${n:substringAfter('?')}":   "d,green n 12",
		"${n:padLeft(7, 'ab')} ${n:padRight(3)} ${n:padLeft(-1)} ${emoji:padLeft(5, 0)}":         "ababa12 12_ 12 0a😀b",
		"${missing:append('a')}${missing:toUpper():isNull()} ${n:repeat(2)} ${n:repeat(2, 2)}":   "atrue 1212 1212",
		`${filename:replace('.', '$1')} ${filename:replaceFirst('[or]', '<$0>')}`:                "report$1csv <r>eport.csv",
		`${filename:replaceAll('(?<stem>\w+)\.(\w+)', '$2\$-$${stem}')}`:                         "csv$-report",
		`${filename:matches('\w+')} ${filename:find('\w+')} ${filename:find(${missing})}`:        "false true false",
		`${n:replaceByPattern('1:one, \d+:a:b, .*:other')} ${key:replaceByPattern('f:x')}`:       "a:b filename",
		"${literal('$${n} #{dir}'):evaluateELString()}":                                          "12 ",
	}.give(t, sample)
	table{
		"${n:repeat(0)}":              "must be above 0",
		"${n:repeat(3, 2)}":           "above the greatest",
		"${n:substring(${key})}":      "character 17: substring: argument 1 has no value or is not a number",
		"${n:replace(${gone}, '')}":   "argument 1 has no value",
		"${n:find(${n:append('[')})}": "closing ] is missing",
	}.failToEvaluate(t, sample)
}

func TestLists(t *testing.T) {
	scope := testScope{Attributes: Attributes{"row": `1,"a, \"b\"",c\,d`, "list": ";;b;;a;b;"}}
	table{
		"${row:getDelimitedField(2)}":                                                          `"a, \"b\""`,
		`${row:getDelimitedField(2, ',', '"', '\\', true)}`:                                    `a, "b"`,
		"${row:getDelimitedField(3)}|${row:getDelimitedField(4)}|${row:getDelimitedField(0)}":  `c\,d||`,
		"${list:unique(';')} ${list:compactDelimitedList(';')} ${list:trimDelimitedList(';')}": ";b;a b;a;b b;;a;b",
		"${literal('xxaxxx'):trimDelimitedList('xx')} ${list:unique('')}":                      "axxx ;;b;;a;b;",
	}.give(t, scope)
	table{"${row:getDelimitedField(1, '::')}": "one character", `${row:getDelimitedField(1, '"')}`: "must all differ"}.failToEvaluate(t, scope)
}

func TestManyValues(t *testing.T) {
	table{
		"${anyAttribute('n', 'x'):lt(3)} ${allAttributes('n', 'x'):lt(3)}":                           "true false",
		"${allAttributes('n', 'gone', ${key}):join('/')}":                                            "12//report.csv",
		"${allAttributes('n', 'gone', 'x'):count()} ${allAttributes('n', 'x'):gt(3):count()}":        "2 1",
		`${allMatchingAttributes('part\..', 'n'):toUpper():join('')}`:                                "ONETWO12",
		"${allMatchingAttributes('q'):isNull()} ${anyMatchingAttribute('q'):equals('')}":             "true false",
		"${allDelineatedValues(',a,,b,,', ','):join('|')}":                                           "|a||b",
		"${allDelineatedValues(${gone}, ','):count():plus(5)}":                                       "5",
		`${anyDelineatedValue(${tags}, '\W'):equals('green'):and(${allAttributes('n', 'x'):gt(0)})}`: "true",
	}.give(t, sample)
}

func TestNumbers(t *testing.T) {
	table{
		"${n:divide(5)} ${n:divide(5.0)} ${n:mod(-5)} ${x:mod(2)} ${n:minus(${x})} ${x:multiply(2)}":             "2 2.4 2 0.5 9.5 5.0",
		"${literal(9223372036854775807):plus(1)} ${literal(-9223372036854775808):divide(-1)}":                    "-9223372036854775808 -9223372036854775808",
		"${x:multiply(4000000)} ${x:divide(10000)} ${x:divide(0)} ${x:mod(0)} ${x:multiply(-0.0)}":               "1.0E7 2.5E-4 Infinity NaN -0.0",
		"${literal('-0x1f'):toNumber()} ${literal('010'):toNumber()} ${literal('0x1.8p1'):toDecimal()}":          "-31 10 3.0",
		"[${literal('12e4'):toNumber()}${literal('1.'):toNumber()}${literal('1_0'):toNumber()}${key:plus(1)}]":   "[]",
		"${literal('-2.9'):toNumber()} ${literal('1.0e99'):toNumber()}":                                          "-2 9223372036854775807",
		"${n:toRadix(2, 6)} ${literal(-35):toRadix(36, 3)} ${literal('fF'):fromRadix(16)}":                       "001100 -0z 255",
		"${x:math('round')} ${literal(-2.5):math('round')} ${x:math('rint')} ${n:math('max', 20)}":               "3 -2 2.0 20",
		"${literal(1000):math('log10')} ${literal(2):math('pow', 2.5)} ${n:math('scalb', 2)}":                    "3.0 5.656854249492381 48.0",
		"${literal(-7):math('floorDiv', 2)} ${literal(-7):math('floorMod', 2)} ${literal(7):math('ceilDiv', 2)}": "-4 1 4",
		"${random():ge(0)} ${math('random'):lt(1)}":                                                              "true true",
	}.give(t, sample)
	table{
		"${n:divide(0)}":                             "division by zero",
		"${n:repeat(12):plus(1)}":                    "does not fit a 64-bit whole number",
		"${n:toRadix(37)}":                           "from 2 to 36",
		"${key:fromRadix(16)}":                       "in base 16",
		"${x:math('floorMod', 2)}":                   "takes whole numbers",
		"${n:math('addExact', 9223372036854775807)}": "overflows",
	}.failToEvaluate(t, sample)
}

func TestEncodings(t *testing.T) {
	table{
		"${s:escapeJson()}":  `<\u00E9\u20AC\uD83D\uDE00\"'\/\n\u0001>`,
		"${s:escapeXml()}":   "&lt;é€😀&quot;&apos;/\n&gt;",
		"${s:escapeHtml3()}": "&lt;&eacute;€😀&quot;'/\n\x01&gt;",
		"${s:escapeHtml4()}": "&lt;&eacute;&euro;😀&quot;'/\n\x01&gt;",
		"${s:escapeCsv()}":   "\"<é€😀\"\"'/\n\x01>\"",
		"${literal('&#65;&#x42;&euro;&amp;lt;&no;&'):unescapeXml()}":         "AB&euro;&lt;&no;&",
		`${literal('\101\q\ud83dx'):unescapeJson()}`:                         "Aq\ufffdx",
		"${literal('a b~*/é'):urlEncode()}":                                  "a+b%7E*%2F%C3%A9",
		"${literal('aGk'):base64Decode()} ${literal('/w=='):base64Decode()}": "hi \ufffd",
		"${literal('weir'):hash('MD2')}":                                     "1f4fd5f8bdf3ed833300dd3a20153791",
		"${literal('weir'):hash('sha-1')}":                                   "73359e52b959cf85f75158a9bf78501ee2c9f529",
		"${literal('weir'):UUID5('6ba7b810-9dad-11d1-80b4-00c04fd430c8')}":   "e3213722-c6f2-5690-a73d-a52d70059219",
		"${literal('weir'):UUID3(null)}":                                     "4d27fd3f-eab3-323f-ada7-d599c41a96f1",
		"${getUri('https', 'a@b', '::1', 8443, '/x y?', 'q=é#', '%')}":       "https://a%40b@[::1]:8443/x%20y%3F?q=é%23#%25",
		"${getUri('file', null, null, -1, '/tmp', null, null)}":              "file:/tmp",
	}.give(t, testScope{Attributes: Attributes{"s": "<é€😀\"'/\n\x01>"}})
	table{
		"${literal('%z'):urlDecode()}":                         "invalid URL escape",
		"${filename:base64Decode()}":                           "illegal base64",
		`${literal('\u12'):unescapeJson()}`:                    "four hexadecimal digits",
		"${getUri('http', null, 'a/b', -1, '', null, null)}":   "not a host",
		"${getUri('http', null, 'a', -1, '.b.c', null, null)}": "must start with /",
		"${getUri('http', null, null, -1, '//b', null, null)}": "cannot start with //",
		"${getUri('http', null, 'a', 'x', '', null, null)}":    "port must be a number",
	}.failToEvaluate(t, sample)
}

func TestJSON(t *testing.T) {
	table{
		"${json:jsonPath('$.z')} ${json:jsonPath('a')} ${json:jsonPath('$..id')} [${json:jsonPath('$.no')}]": "1.10 é/ [1,2] []",
		"${json:jsonPathDelete('$.list')}":                                                                `{"z":1.10,"a":"é/"}`,
		"${json:jsonPathSet('$.list', ${n:toNumber()})}":                                                  `{"z":1.10,"list":12,"a":"é/"}`,
		"${json:jsonPathSet('$.list', ${n})}":                                                             `{"z":1.10,"list":"12","a":"é/"}`,
		"${literal('[]'):jsonPathAdd('$', true):jsonPathAdd('$', null):jsonPathAdd('$', ${x:divide(0)})}": `[true,null,"Infinity"]`,
		`${literal('{ }'):jsonPathPut('$', 'k"', 1):jsonPathSet('$.no', 2)}`:                              `{"k\"":"1"}`,
		"[${json:jsonPathAdd('$.z', 1)}] ${json:isJson()} ${n:isJson()} ${gone:isJson()}":                 "[] true false false",
	}.give(t, sample)
	table{"${gone:jsonPath('$')}": "empty, not JSON", "${tags:jsonPath('$')}": "invalid JSON"}.failToEvaluate(t, sample)
}

func TestDates(t *testing.T) {
	table{
		"${now()} ${now():toNumber()} ${now():equals(1896076800123)}":                                                      "Thu Jan 31 08:00:00 UTC 2030 1896076800123 true",
		"${literal(${now()}):format('yyyy-MM-dd HH:mm', 'Asia/Tokyo')}":                                                    "2030-01-31 17:00",
		"${literal('2030/01/31 08:00:00.5'):format('S')} ${n:format('SSS')}":                                               "5 012",
		"${literal('1 feb 30'):toDate('dd MMM yy', '+01:00'):toInstant()}":                                                 "2030-01-31T23:00:00Z",
		"${n:toDate('yyyy'):format('u')} ${n:toNumber():toDate('yyyy'):toNumber()}":                                        "12 12",
		"${now():plusDuration('1 Month'):minusDuration('2 days'):format('MMM d')}":                                         "Feb 26",
		"${now():plusInstantDuration('7 nanoseconds'):toNanos()}":                                                          "1896076800123000007",
		"${literal('2030-01-31T09:00:00.000001+01:00'):toInstant():toMicros()}":                                            "1896076800000001",
		"${now():minusInstantDuration('1 year'):formatInstant('uuuu', 'UTC')}":                                             "2029",
		"${literal('29.02'):isValidDate('dd.MM')} ${literal('29.02.30'):isValidDate('dd.MM.yy')} ${n:isValidDate(${key})}": "true false false",
		"${literal('Thu, 31 Jan 2030 08:00:00 GMT'):isValidInstant()} ${n:isValidInstant()}":                               "true false",
		"[${gone:toDate('yyyy'):format('yyyy')}${key:toDate()}${n:format(${gone})}]":                                       "[]",
	}.give(t, sample)
	table{
		"${key:toDate('yyyy')}":                        "does not fit the pattern",
		"${key:format('yyyy')}":                        "read it with toDate",
		"${n:format('yyyy', ${key})}":                  "unknown time zone",
		"${now():plusDuration('300 years'):toNanos()}": "overflows",
	}.failToEvaluate(t, sample)
}

func TestDatesDefaultToTheScopesZone(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	table{
		"${now()}": "Thu Jan 31 09:00:00 CET 2030",
		"${literal('2030-03-30 12'):toDate('yyyy-MM-dd HH'):plusDuration('1 day'):toInstant()}": "2030-03-31T10:00:00Z",
	}.give(t, testScope{zone: zone})
}

type operatorScope struct{ testScope }

func (operatorScope) Operator() bool                  { return true }
func (operatorScope) Sequence() int64                 { return 41 }
func (operatorScope) State(key string) (string, bool) { return "7", key == "total" }

func TestOnlyTheOperatorSeesTheMachine(t *testing.T) {
	t.Setenv("WEIR_TEST_SECRET", "hidden")
	table{
		"${hostname()} ${hostname(true)} ${ip()}":                       "localhost localhost 127.0.0.1",
		"${WEIR_TEST_SECRET}${allMatchingAttributes('WEIR.*'):count()}": "0",
	}.give(t, sample)

	name, err := os.Hostname()
	require.NoError(t, err)
	table{"${hostname(true)}": name}.give(t, operatorScope{})
	address, err := evaluate("${ip()}", operatorScope{})
	require.NoError(t, err)
	assert.True(t, netip.MustParseAddr(address).Is4())
}

func TestScopeSuppliesStateAndSequence(t *testing.T) {
	table{"${getStateValue('total'):plus(${nextInt()})} ${getStateValue('other'):isNull()}": "48 true"}.give(t, operatorScope{})
	table{
		"${getStateValue('total'):isNull()} ${nextInt():minus(${nextInt()})}": "true -1",
		"${UUID():length()} ${UUID():equals(${UUID()})} ${thread()}":          "36 false main",
	}.give(t, sample)
}
