// Command misbehave is a processor that does on request what a faulty or
// hostile one might. A FlowFile's content names the misdeed; any other content
// passes on unchanged.
package main

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
)

func init() {
	sdk.Export(sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type:          "Misbehave",
			Summary:       "Misbehaves as each FlowFile's content says.",
			Relationships: []sdk.Relationship{{Name: sdk.Success}},
		},
		Trigger: sdk.Each(misbehave),
	})
}

// These keep the compiler from removing the work.
var (
	Total int
	kept  [][]byte
)

var content [16]byte

func misbehave(s sdk.Session, file sdk.FlowFile) (string, error) {
	n, _ := file.ReadAt(content[:], 0)
	switch string(content[:n]) {
	case "loop":
		for {
			Total++
		}
	case "recurse":
		Total = fibonacci(90)
	case "deep":
		Total = descend(0)
	case "hog":
		for {
			keepMebibyte()
		}
	case "panic":
		Total = parsePrice(content[:n])
	case "warn":
		s.Warn("this looks wrong")
		fallthrough
	case "fail":
		return "", errors.New("the input was rejected")
	case "leak":
		keepMebibyte()
	case "undeclared":
		return "nope", nil
	case "length":
		writeImpossibleLength(file)
	case "forget":
		return "", nil
	}
	return sdk.Success, nil
}

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func descend(depth int) int {
	if depth < 0 {
		return 0
	}
	return descend(depth+1) + 1
}

func keepMebibyte() {
	block := make([]byte, 1<<20)
	for i := 0; i < len(block); i += 4096 {
		block[i] = 1
	}
	kept = append(kept, block)
}

//go:noinline
func parsePrice(text []byte) int {
	if len(text) > 0 {
		panic("bad price")
	}
	return 0
}

func main() {}
