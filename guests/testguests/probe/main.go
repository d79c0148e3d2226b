// Command probe shows what a Go guest sees of its surroundings. Each FlowFile's
// content is a question, and is replaced by the answer.
package main

import (
	"crypto/rand"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata"

	"github.com/weirflow/weir/guests/sdk"
)

func init() {
	sdk.Export(sdk.Processor{
		Descriptor: sdk.Descriptor{Type: "Probe", Relationships: []sdk.Relationship{{Name: sdk.Success}}},
		Trigger:    sdk.Each(probe),
	}, sdk.Processor{
		Descriptor: sdk.Descriptor{Type: "Copy", Relationships: []sdk.Relationship{{Name: sdk.Success}}},
		Trigger:    sdk.Transform(copyAndCount),
	})
}

// Garbage keeps the compiler from putting an allocation on the stack.
var Garbage []byte

func probe(_ sdk.Session, file sdk.FlowFile) (string, error) {
	content := make([]byte, file.Size())
	_, _ = file.ReadAt(content, 0)
	question, argument, _ := strings.Cut(string(content), " ")
	answer, err := ask(question, argument)
	if err != nil {
		answer = err.Error()
	}
	_, err = file.WriteString(answer)
	return sdk.Success, err
}

func ask(question, argument string) (answer string, err error) {
	switch question {
	case "time":
		answer = time.Now().UTC().Format(time.RFC3339)
	case "zone":
		var zone *time.Location
		if zone, err = time.LoadLocation(argument); err == nil {
			answer = time.Now().In(zone).Format("15:04 MST")
		}
	case "random":
		answer = rand.Text()
	case "environment":
		answer = strings.Join(append(os.Environ(), os.Args...), " ")
	case "open":
		_, err = os.ReadFile(argument)
	case "stdout":
		_, err = os.Stdout.WriteString(argument)
	case "stderr":
		_, err = os.Stderr.WriteString(argument)
	case "sleep":
		duration, _ := time.ParseDuration(argument)
		start := time.Now()
		time.Sleep(duration)
		answer = strconv.FormatBool(time.Since(start) >= duration)
	case "index":
		answer = argument[len(question)*10:]
	case "exit":
		code, _ := strconv.Atoi(argument)
		os.Exit(code)
	default:
		Garbage = make([]byte, 1024)
	}
	return answer, err
}

var (
	stats  runtime.MemStats
	digits = make([]byte, 0, 20)
)

// copyAndCount copies content, or replaces an empty one by the number of
// allocations so far.
func copyAndCount(in io.Reader, out io.Writer) error {
	copied, err := io.Copy(out, in)
	if copied == 0 && err == nil {
		runtime.ReadMemStats(&stats)
		_, err = out.Write(strconv.AppendUint(digits, stats.Mallocs, 10))
	}
	return err
}

func main() {}
