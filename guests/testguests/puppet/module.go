// Package puppet is a tiny processor that makes whatever host calls its input
// lists, so that a test can use or misuse the ABI without building a module.
package puppet

import (
	"strings"

	w "github.com/weirflow/weir/guests/testguests/wasmtest"
	"github.com/weirflow/weir/hostabi"
)

// Manifest describes the processor Puppet. Its user-named properties take expressions.
const Manifest = `{"components": [{"type": "Puppet", "serial": true, "needs": ["files", "http"],
"dynamic": {"expressions": "flowfile"}, "relationships": [{"name": "success"}],
"properties": [{"name": "Reader", "service": "RecordReaderFactory"}, {"name": "Writer", "service": "RecordSetWriterFactory"}, {"name": "Query"}]}]}`

// The module's memory holds the manifest, a few cells, room for answers, and
// then the script. The rest is zeros.
const (
	// Input holds the handle of the FlowFile that the script came in.
	Input Cell = 1024

	answerAt, answerBytes = 2048, 2048
	scriptAt              = 4096
	// MemoryBytes is the size of the module's memory.
	MemoryBytes = 2 << 20
)

// A step is its number, the cell for its result and the cells of its arguments,
// each a u32. The steps after the imports are the puppet's own.
const (
	mostArguments = 6
	stepBytes     = 4 * (2 + mostArguments)
)

var ownSteps = []string{"add", "jump", "check", "end"}

// Imports declares every host function, in the order of hostabi.Imports.
func Imports() (imports []w.Import) {
	types := strings.NewReplacer("i", w.I32, "I", w.I64, "b", w.I32+w.I32)
	for _, f := range hostabi.Imports() {
		imports = append(imports, w.Import{Module: hostabi.ImportModule, Name: f.Name, Params: types.Replace(f.Params), Results: types.Replace(f.Result)})
	}
	return imports
}

// CallHost calls one of [Imports].
func CallHost(name string) w.Code { return w.Call(stepNumber(name)) }

// Processor is a module with all of [Imports], the given manifest and a trigger
// that succeeds after running body.
func Processor(manifest, locals string, body w.Code) w.Module {
	return w.Module{Imports: Imports(), Data: manifest, Functions: []w.Function{
		{Export: hostabi.ExportDescribe, Body: w.Const(0, len(manifest)) + CallHost("reply")},
		{Name: "trigger", Export: hostabi.ExportTrigger, Params: w.I32 + w.I32, Results: w.I32, Locals: locals, Body: body + w.Const(0)},
	}}
}

// Module takes one FlowFile in each trigger, and runs its content as a [Script].
func Module() []byte {
	const (
		step, next             = 0, 1 // locals
		load64, store64, add64 = "\x29\x03\x00", "\x37\x03\x00", "\x7c"
		extend                 = "\xac"
	)
	word := func(n int) w.Code { return w.Get(step) + w.Const(4*n) + w.Add + w.Load }
	argument := func(n int) w.Code { return word(2+n) + w.Load }

	var steps []w.Code
	for i, imported := range Imports() {
		var code w.Code
		for n := range len(imported.Params) {
			code += word(2+n) + map[string]w.Code{w.I32: w.Load, w.I64: load64}[imported.Params[n:n+1]]
		}
		result := map[string]w.Code{"": w.Const64(0), w.I32: extend}[imported.Results]
		steps = append(steps, word(1)+code+w.Call(i)+result+store64)
	}
	steps = append(steps,
		word(1)+word(2)+load64+word(3)+load64+add64+store64,
		argument(0)+w.Set(next),
		argument(0)+w.Const(0)+w.LtS+w.If(w.Const(answerAt, answerAt, answerBytes)+CallHost("result")+CallHost("reply")+w.Const(1)+w.Return),
		argument(0)+w.Return,
	)
	dispatch := w.Get(next) + w.Set(step) + w.Get(step) + w.Const(stepBytes) + w.Add + w.Set(next)
	for number, code := range steps {
		dispatch += word(0) + w.Const(number) + w.Sub + w.Eqz + w.If(code)
	}
	input := w.Const(int(Input)) + w.Load
	module := Processor(Manifest, "",
		w.Const(int(Input), 8)+CallHost("get")+extend+store64+input+w.Eqz+w.If(w.Const(0)+w.Return)+
			input+w.Const64(0)+w.Const(scriptAt, MemoryBytes-scriptAt)+CallHost("read")+w.Drop+
			w.Const(scriptAt)+w.Load+w.Set(next)+w.Forever(dispatch))
	module.Pages = MemoryBytes >> 16
	return module.Bytes()
}
