// Command probe is a guest whose behaviour the engine's tests spell out.
package main

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

func init() {
	relationships := []sdk.Relationship{{Name: sdk.Success}, {Name: sdk.Failure}}
	properties := []sdk.Property{
		{Name: "Do", Default: "${do}", Expressions: hostabi.ScopeFlowFile},
		{Name: "Table", Service: hostabi.LookupService},
		{Name: "Password", Sensitive: true},
	}
	sdk.Export(
		sdk.Processor{Descriptor: sdk.Descriptor{Type: "Probe", Properties: properties, Relationships: relationships}, Trigger: probe},
		sdk.Processor{Descriptor: sdk.Descriptor{Type: "BinCrasher", Serial: true, Relationships: relationships[:1]}, Trigger: crashOnBin},
		sdk.LookupService{
			Descriptor: sdk.Descriptor{Type: "Table", Properties: []sdk.Property{{Name: "Value"}, {Name: "Parent", Service: hostabi.LookupService}}},
			Start:      startTable,
		},
	)
}

func main() {}

// probe follows the steps in the property Do for each input, and sends to
// success what they leave.
func probe(s sdk.Session) error {
	for file, ok := s.Get(); ok; file, ok = s.Get() {
		open := true
		for step := range strings.FieldsSeq(file.Property("Do").Text) {
			verb, argument, _ := strings.Cut(step, ":")
			switch verb {
			case "fail":
				return errors.New("failed with " + file.Property("Password").Text)
			case "rollback":
				s.Rollback(true)
				return nil
			case sdk.Failure:
				file.Transfer(sdk.Failure)
				open = false
			case "skip":
				file.Skip()
				open = false
			case "remove":
				file.Remove()
				open = false
			default:
				if err := act(s, file, verb, argument); err != nil {
					return err
				}
			}
		}
		if open {
			file.Transfer(sdk.Success)
		}
	}
	return nil
}

func act(s sdk.Session, file sdk.FlowFile, verb, argument string) (err error) {
	number, _ := strconv.Atoi(argument)
	switch verb {
	case "penalize":
		file.Penalize()
	case "yield":
		s.Yield()
	case "rest":
		s.YieldFor(time.Duration(number) * time.Second)
	case "panic":
		panic("asked to")
	case "sleep":
		time.Sleep(time.Duration(number) * time.Millisecond)
	case "set":
		key, value, _ := strings.Cut(argument, "=")
		file.SetAttribute(key, value)
	case "bloat":
		file.SetAttribute("large", strings.Repeat("x", number))
	case "write":
		_, err = file.WriteString(argument)
	case "read":
		_, err = io.Copy(io.Discard, file.Reader())
	case "reread":
		for buffer := make([]byte, 1<<20); err == nil || errors.Is(err, io.EOF); {
			_, err = file.ReadAt(buffer, 0)
		}
	case "fork":
		for range number {
			file.Child().Transfer(sdk.Success)
		}
	case "hoard":
		for {
			file.Child()
		}
	case "count":
		text, _ := s.State("count")
		count, _ := strconv.Atoi(text)
		file.SetAttribute("count", strconv.Itoa(count+1))
		s.Count("counted", 1)
		err = s.SetState("count", strconv.Itoa(count+1))
	case "eval":
		file.SetAttribute("result", file.Evaluate("${"+argument+"}").Text)
	case "leak":
		s.Warn("the password is " + file.Property("Password").Text)
		file.Note("SEND", "ftp://user:"+file.Property("Password").Text+"@host")
	case "lookup":
		var found []sdk.Found
		if found, err = s.Lookup("Table", map[string]string{"key": argument}); err == nil {
			file.SetAttribute("found", found[0].Value)
		}
	default:
		err = errors.New("unknown step " + verb)
	}
	return err
}

func crashOnBin(s sdk.Session) error {
	for file, ok := s.Get(); ok; file, ok = s.Get() {
		file.Hold("bin", 0)
	}
	s.Commit()
	s.WakeAfter(0)
	for _, ok := s.TakeHeld("bin"); ok; {
		if _, ok = s.TakeHeld("bin"); !ok {
			panic("cannot merge")
		}
	}
	return nil
}

func startTable(c sdk.Context) (sdk.Lookup, error) {
	c.Property("Absent") // leaves an error message where the request will be
	value := c.Property("Value").Text
	if value == "crash" {
		panic("the table is broken")
	}
	return func(_ sdk.Context, coordinates map[string]string) (sdk.Found, error) {
		return sdk.Text(coordinates["key"] + "=" + value), nil
	}, nil
}
