package engine_test

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/weirflow/weir/guests/testguests/puppet"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/builtin"
)

// shapes gives the arguments that calls expect, so that most get past their
// first check. The letters are those of scriptMaker.argument.
var shapes = map[string]string{
	"get": "i", "create": "f", "clone": "fii", "join": "ffi", "transfer": "fS", "rollback": "i", "hold": "fti", "take_held": "t",
	"wake_after": "ii", "read": "fiA", "write": "ft", "append": "ffii", "attribute": "ftA", "attributes": "fA", "set_attribute": "ftt",
	"remove_attribute": "ft", "property": "tfA", "log": "it", "call": "ttA", "result": "A", "reply": "t", "yield": "", "commit": "",
	"skip": "f", "remove": "f", "revert": "f", "penalize": "f", "size": "f", "seal": "f",

	hostabi.OpID: "", hostabi.OpDynamicProperties: "", hostabi.OpConnected: "t", hostabi.OpDraining: "", hostabi.OpIsSource: "",
	hostabi.OpCounterAdd: "ti", hostabi.OpProvenance: "ftt", hostabi.OpStateGet: "t", hostabi.OpStateSet: "tt", hostabi.OpStateDelete: "t",
	hostabi.OpStateList: "ti", hostabi.OpBins: "", hostabi.OpBinNote: "tt", hostabi.OpEvaluate: "tftt", hostabi.OpPropertyWith: "tftt",
	hostabi.OpPropertyURL: "tf", hostabi.OpLookup: "tl", hostabi.OpLookupFor: "tfl", hostabi.OpLookupKeys: "t", hostabi.OpSensitive: "t",
	hostabi.OpMask: "t", hostabi.OpConstant: "t", hostabi.OpPenalizeFor: "fi", hostabi.OpYieldFor: "i",
	hostabi.OpParseDuration: "t", hostabi.OpParseSize: "t",

	"archive.write": "ftiftii", "random.write": "fiit", "yaml.parse": "t", "expression.check": "t", "http.request": "ttlttf",
	"text.lines": "fii", "text.encode": "tt", "text.decode": "tt", "regex.match": "tt", "regex.find": "tti", "regex.replace": "ttt",
	"files.scan": "tiittiiiiii", "files.next": "i", "files.identity": "tt", "files.count": "tti", "files.import": "fttti",
	"files.export": "E", "files.remove": "ttt", "query.check": "Q", "query.run": "QRfWf",
	"records.reader": "Rfi", "records.reader_bytes": "Rt", "records.reader_file": "Rt", "records.writer": "Wfri", "records.service": "Nttt",
	"records.copy": "rwi", "records.finish": "w", "records.close": "r", "records.schema": "r", "records.declare": "rtt", "records.survey": "r",
	"records.parse_schema": "t", "records.path": "P", "records.next": "ri", "records.write": "rt", "records.select": "rP",
	"records.set": "rPiiiit", "records.assign": "rPP", "records.focus": "rP", "records.check": "riii", "records.where": "ri",
	"records.json": "r", "records.fields": "r", "records.put": "writl",
}

// callNames includes operations that have no shape, whose arguments are then arbitrary.
var callNames = slices.Compact(slices.Sorted(slices.Values(
	slices.AppendSeq(slices.Collect(maps.Keys(shapes)), maps.Keys(builtin.Operations(builtin.Outside{}))))))

var (
	fuzzNumbers = []int64{0, 1, 2, -1, 0, 1, 3, 9, 100, 9000, 70_000, -2, math.MaxInt32, math.MinInt32, 1 << 32, math.MaxInt64, math.MinInt64}
	fuzzPaths   = []string{"/a", "/b[*]", "//c", "/", "/*", "/d", "/d/c", "concat(/a, 'x')", "/b[0..-1]", "/a[. > 0]", ".."}
	fuzzTexts   = []string{
		"", "a", "b", "success", "filename", "uuid", ".", "..", "\xff\x00", "${a:toUpper()}", "(a|b)*", "$1", "UTF-16", "tar", "zip", "ROUTE",
		"\x01\x00\x00\x00", "\x02\x00\x00\x00", `{"a": [1, {"c": null}]}`, "a,b\n1,2\n", "<r><a>1</a><a/></r>", strings.Repeat("long ", 2000),
		`{"type": "record", "name": "r", "fields": [{"name": "a", "type": ["null", "long"]}]}`,
		"CSVReader", "CSVRecordSetWriter", "XMLReader", "XMLRecordSetWriter", "AvroReader", "AvroRecordSetWriter",
	}
)

// scriptMaker spends a fuzzer's bytes on choices.
type scriptMaker struct {
	puppet.Script
	choices                 []byte
	files, readers, writers []puppet.Cell
	// commits is true if the script may make its work final before it ends.
	commits bool
}

func (m *scriptMaker) choose(among int) int {
	if len(m.choices) == 0 {
		return 0
	}
	choice := int(m.choices[0])
	m.choices = m.choices[1:]
	return choice % among
}

func pick[T any](m *scriptMaker, from ...T) T { return from[m.choose(len(from))] }

func (m *scriptMaker) handle(known []puppet.Cell) any {
	if len(known) == 0 || m.choose(16) == 15 {
		return m.argument('i')
	}
	return pick(m, known...)
}

func (m *scriptMaker) argument(kind rune) any {
	if usual := map[rune][]string{'S': {"success"}, 'Q': {"Query"}, 'R': {"Reader", "own"}, 'W': {"Writer", "own"}, 'N': {"own"}, 'P': fuzzPaths}[kind]; usual != nil && m.choose(8) < 7 {
		return pick(m, usual...)
	}
	switch kind {
	case 'i':
		return pick(m, fuzzNumbers...)
	case 'f':
		return m.handle(m.files)
	case 'r':
		return m.handle(m.readers)
	case 'w':
		return m.handle(m.writers)
	case 'l':
		return m.arguments("tt")
	case 'E':
		return m.arguments("ftttiiiitt")
	case 'A':
		return pick(m, puppet.Answer, puppet.Answer, puppet.Buffer{}, puppet.Zeros(1<<20), puppet.Buffer{At: -1, Length: 2}, puppet.Buffer{Length: -1})
	}
	if m.choose(4) < 3 {
		return pick(m, fuzzTexts...)
	}
	text := m.choices[:min(m.choose(64), len(m.choices))]
	m.choices = m.choices[len(text):]
	return string(text)
}

func (m *scriptMaker) arguments(shape string) (arguments []any) {
	for _, kind := range shape {
		arguments = append(arguments, m.argument(kind))
	}
	return arguments
}

func (m *scriptMaker) step() {
	name := pick(m, callNames...)
	shape, known := shapes[name]
	if !strings.Contains(name, ".") {
		m.callImport(name, m.arguments(shape))
		return
	}
	if !known || m.choose(16) == 15 {
		shape = shape[:m.choose(len(shape)+1)]
		for range m.choose(8) {
			shape += pick(m, "i", "t", "f", "l")
		}
	}
	m.Call(name, m.arguments(shape)...)
	if strings.HasPrefix(name, "records.reader") {
		m.readers = append(m.readers, m.Answered())
	} else if name == "records.writer" {
		m.writers = append(m.writers, m.Answered())
	}
}

func (m *scriptMaker) callImport(name string, arguments []any) {
	switch result := m.Do(name, arguments...); name {
	case "create", "clone":
		m.files = append(m.files, result)
	case "transfer", "remove", "skip", "hold":
		if m.choose(8) < 7 { // or else the stale handle is used again
			m.files = slices.DeleteFunc(m.files, func(file puppet.Cell) bool { return file == arguments[0] })
		}
	case "commit", "rollback":
		m.commits, m.files = m.commits || name == "commit", nil
	}
}

// script takes two more inputs, and has a batch of records from the first.
func (m *scriptMaker) script() string {
	m.files = []puppet.Cell{m.Do("get", 8), m.Do("get", 8), m.Do("create", 0), puppet.Input}
	m.readers = []puppet.Cell{m.Must("records.reader", "Reader", m.files[0], 0)}
	m.Must("records.next", m.readers[0], 2)
	for steps := 0; len(m.choices) > 0 && steps < 40; steps++ {
		m.step()
	}
	for _, file := range m.files {
		m.Do("transfer", file, "success")
	}
	return m.End(0)
}
