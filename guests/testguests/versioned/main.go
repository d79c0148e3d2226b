// Command versioned is a module with two versions, for tests of upgrades. Its
// processor appends the version to each FlowFile, unless the content names a
// way for the versions to agree or differ.
package main

import (
	"crypto/rand"
	"io"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// Marker is rewritten in the built module, which saves building it twice.
var Marker = "the version is 1"

// Spins keeps the compiler from removing a loop.
var Spins int

func version() string { return Marker[len(Marker)-1:] }

func init() {
	sdk.Export(sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "Versioned", Serial: true, Needs: []hostabi.Need{hostabi.NeedFiles, hostabi.NeedHTTP},
			Properties: []sdk.Property{
				{Name: "URL"}, {Name: "Poison", Expressions: hostabi.ScopeFlowFile}, {Name: "Password", Sensitive: true},
				{Name: "Lookup", Service: hostabi.LookupService},
			},
			Relationships: []sdk.Relationship{{Name: sdk.Success}, {Name: "other"}},
		},
		Trigger: func(s sdk.Session) error {
			if s.Draining() {
				merge(s)
			}
			return sdk.Each(treat)(s)
		},
	}, sdk.LookupService{
		Descriptor: sdk.Descriptor{Type: "VersionLookup"},
		Lookup:     func(sdk.Context, map[string]string) (sdk.Found, error) { return sdk.Text(version()), nil },
	})
}

func treat(s sdk.Session, file sdk.FlowFile) (string, error) {
	content, err := io.ReadAll(file.Reader())
	if err != nil {
		return "", err
	}
	second := version() == "2"
	switch text := string(content); text {
	case "same":
		file.SetAttribute("seen", file.Attribute("uuid")+" "+strconv.FormatBool(s.Connected("other")))
		s.Count("seen", 1)
		s.Warn("saw \x1b[31mred")
	case "random":
		file.SetAttribute("nonce", rand.Text())
	case "noise":
		_, err = file.WriteString(rand.Text())
	case "attribute":
		file.SetAttribute("by", "\x1b[31m"+version()+" "+s.Property("Password").Text)
	case "route":
		if second {
			return "other", nil
		}
	case "penalize":
		if second {
			file.Penalize()
		}
	case "crash 1", "crash 2", "crash 12":
		if strings.Contains(text, version()) {
			panic("bad price")
		}
	case "poison":
		return poison(s, file)
	case "loop":
		for second {
			Spins++
		}
	case "flood":
		for block := make([]byte, 1<<20); second; {
			_, _ = file.Write(block)
		}
	case "count":
		before, _ := s.State("count")
		file.SetAttribute("before", before)
		err = s.SetState("count", before+version())
	case "hold":
		file.Hold("bin", 0)
		return "", nil
	case "GET", "POST":
		_, _ = sdk.Request{Method: text, URL: s.Property("URL").Text}.Send()
	case "export":
		delivery := hostabi.Fields(nil).Int(int64(file)).Text("out").Text("exported").Text("token").Bool(true).Bool(true).Int(-1).Int(-1).Text("").Text("")
		_, err = sdk.Call("files.export", sdk.Arguments().Bytes(delivery))
	default:
		_, err = file.WriteString(text + version())
	}
	return sdk.Success, err
}

// poison panics with all that a replay must carry.
func poison(s sdk.Session, file sdk.FlowFile) (string, error) {
	found, err := s.Lookup("Lookup", map[string]string{"key": "se"})
	if err != nil {
		return "", err
	}
	count, _ := s.State("count")
	panic("poisoned by " + file.Property("Poison").Text + " in " + found[0].Value + " after " + count)
}

func merge(s sdk.Session) {
	merged := s.Create()
	for file, ok := s.TakeHeld("bin"); ok; file, ok = s.TakeHeld("bin") {
		_, _ = merged.WriteString(version())
		file.Remove()
	}
	merged.Transfer(sdk.Success)
}

func main() {}
