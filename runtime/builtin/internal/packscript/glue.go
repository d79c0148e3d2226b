package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/weirflow/weir/guests/script"
	"github.com/weirflow/weir/hostabi"
)

// glue is what guests/script/glue.wat is filled in with.
type glue struct {
	ImportModule     string
	Imports, Natives []native
	// Constants is a run of C strings.
	Constants, Placeholder data
}

// native is a function that the prelude can call.
type native struct {
	Name         string
	Index, Count int
	// Signature is that of an import, and Call the expression that gives the result.
	Signature, Call string
}

// data prints as the inside of a string in WebAssembly text.
type data string

func (d data) Size() int { return len(d) }

func (d data) String() string {
	var text strings.Builder
	for _, b := range []byte(d) {
		fmt.Fprintf(&text, `\%02x`, b)
	}
	return text.String()
}

// Offset finds one of the constants.
func (g *glue) Offset(name string) (int, error) {
	if at := strings.Index(string(g.Constants), "\x00"+name+"\x00"); at >= 0 {
		return at + 1, nil
	}
	return 0, fmt.Errorf("there is no constant %q", name)
}

// Reversed has the natives in the order in which their blocks open.
func (g *glue) Reversed() []native {
	reversed := slices.Clone(g.Natives)
	slices.Reverse(reversed)
	return reversed
}

func writeGlue() ([]byte, error) {
	g := &glue{ImportModule: hostabi.ImportModule, Placeholder: data(script.Placeholder)}
	for _, function := range hostabi.Imports() {
		g.Imports = append(g.Imports, imported(function))
	}
	g.Natives = append(slices.Clone(g.Imports),
		native{Name: "decode", Count: 3, Call: "(call $decode)"},
		native{Name: "encode", Count: 1, Call: "(call $encode)"},
		native{Name: "evaluate", Count: 2, Call: "(call $evaluate)"},
		native{Name: "runJobs", Call: "(call $runJobs)"},
		native{Name: "abort", Count: 1, Call: "(call $abort)"},
	)
	g.Constants = "\x00natives\x00prelude\x00enter\x00onRejected\x00onHandled\x00onImport\x00"
	for i := range g.Natives {
		g.Natives[i].Index = i
		g.Constants += data(g.Natives[i].Name + "\x00")
	}
	form, err := template.New("glue.wat").Parse(script.Glue)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = form.Execute(&text, g)
	return text.Bytes(), err
}

func imported(function hostabi.Function) native {
	var signature string
	call := "(call $host." + function.Name
	for i, kind := range function.Params {
		load := func(part string) { call += fmt.Sprintf(" (call $%s (i32.const %d))", part, i) }
		switch kind {
		case 'I':
			signature += "(param i64) "
			load("wide")
		case 'b':
			signature += "(param i32 i32) "
			load("narrow")
			load("length")
		default:
			signature += "(param i32) "
			load("narrow")
		}
	}
	switch call += ")"; function.Result {
	case "i":
		signature, call = signature+"(result i32)", "(i64.extend_i32_u "+call+")"
	case "I":
		signature, call = signature+"(result i64)", "(call $number "+call+")"
	default:
		call = "(block (result i64) " + call + " (global.get $undefined))"
	}
	return native{Name: function.Name, Count: len(function.Params), Signature: signature, Call: call}
}
