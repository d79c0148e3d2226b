// Package nifi translates flows from the files of Apache NiFi and MiNiFi, and
// back to NiFi's flow definitions.
//
// Every format is parsed into one kind of tree. The formats differ mostly in
// what they call things, so one reader that knows each name makes an outline of
// a Weir flow from it. That is then adapted to the components that Weir has.
package nifi

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/flow"
)

// Format is a kind of file.
type Format string

// The formats that can be read.
const (
	Template     Format = "template XML"
	TemplateJSON Format = "template JSON"
	Definition   Format = "flow definition JSON"
	Snapshot     Format = "registry snapshot"
	FlowJSON     Format = "flow.json"
	FlowXML      Format = "flow.xml"
	MiNiFiYAML   Format = "MiNiFi YAML"
	MiNiFiJSON   Format = "MiNiFi JSON"
)

var (
	gzipStart  = []byte{0x1f, 0x8b}
	minifiKey  = regexp.MustCompile(`(?m)^["']?(MiNiFi Config Version|Flow Controller)["']?[ \t]*:`)
	errUnknown = errors.New("this is not a NiFi flow: it is none of template XML, flow definition JSON, " +
		"a registry snapshot, flow.json, flow.xml, and MiNiFi's YAML or JSON")
)

// Detect reports whether a file is meant for Import, and is no flow of Weir's own.
func Detect(source []byte) bool {
	text, _ := decode(source)
	switch start := firstByte(text); {
	case bytes.HasPrefix(source, gzipStart), start == '<' && !bytes.HasPrefix(bytes.TrimSpace(text), []byte("<<")):
		return true
	case start == '{':
		return hasNiFiKeys(gjson.ParseBytes(text))
	}
	return (bytes.Contains(text, []byte("Flow Controller")) || bytes.Contains(text, []byte("MiNiFi"))) && minifiKey.Match(text)
}

func hasNiFiKeys(top gjson.Result) (found bool) {
	top.ForEach(func(key, value gjson.Result) bool {
		switch strings.ToLower(key.Str) {
		case "flowcontents", "rootgroup", "flowsnapshot", "versionedflowsnapshot", "content", "snippet", "template", "componenttype":
			found = true
		case "processors", "connections", "controllerservices", "processgroups":
			value.Get("0").ForEach(func(key, _ gjson.Result) bool {
				found = slices.Contains([]string{"parentgroupid", "componenttype", "identifier", "bundle"}, strings.ToLower(key.Str))
				return !found
			})
			found = found || value.Get("0.config.properties").Exists() || value.Get("0.source.id").Exists()
		}
		return !found
	})
	return found
}

// decode reads UTF-16 by its byte order mark, and reports whether there was a mark.
func decode(source []byte) (text []byte, marked bool) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return source, false
	}
	return text, !bytes.Equal(text, source)
}

func firstByte(text []byte) byte {
	if text = bytes.TrimSpace(text); len(text) > 0 {
		return text[0]
	}
	return 0
}

func unpack(source []byte) ([]byte, error) {
	if bytes.HasPrefix(source, gzipStart) {
		reader, err := gzip.NewReader(bytes.NewReader(source))
		if err == nil {
			source, err = io.ReadAll(io.LimitReader(reader, flow.MaxFileBytes+1))
		}
		if err != nil {
			return nil, fmt.Errorf("the compressed file is damaged: %w", err)
		}
	}
	if len(source) > flow.MaxFileBytes {
		return nil, fmt.Errorf("the file, unpacked, is larger than the limit of %s", units.FormatSize(flow.MaxFileBytes))
	}
	return source, nil
}

// document is a parsed file, with the places at which its format keeps things.
type document struct {
	format Format
	// top holds what is outside every group, such as parameter contexts.
	top, root *element
	name      string
	// predatesParameters means that "#{" was plain text to the NiFi that wrote the file.
	predatesParameters bool
	// isExport means that Export wrote it.
	isExport bool
}

func parse(source []byte) (*document, error) {
	source, err := unpack(source)
	if err != nil {
		return nil, err
	}
	text, marked := decode(source)
	read, locate := readYAML, locateInYAML
	switch firstByte(text) {
	case 0:
		return nil, errors.New("the file is empty")
	case '<':
		read, locate = func(text []byte) (*element, error) { return readXML(text, marked) }, locateInXML
	case '{':
		read, locate = readJSON, locateInJSON
	}
	top, err := read(text)
	if err != nil {
		return nil, err
	}
	d := locate(top)
	if d.root == nil || d.format == TemplateJSON && !Detect(text) {
		return nil, errUnknown
	}
	d.name = oneLine(cmp.Or(d.name, d.root.get("name")))
	firstWithParameters, isXML := map[Format]string{Template: "1.3", FlowXML: "1.4"}[d.format]
	d.predatesParameters = isXML && d.top.get("encoding-version") < firstWithParameters
	d.isExport = d.top.child("snapshotMetadata").get("comments") == exportComment
	return d, nil
}

func locateInXML(top *element) *document {
	if controller := top.child("flowController"); controller != nil {
		return &document{format: FlowXML, top: controller, root: controller.child("rootGroup")}
	}
	template := cmp.Or(top.child("templateEntity"), top).child("template")
	return &document{format: Template, top: template, root: template.child("snippet"), name: template.get("name")}
}

func locateInYAML(top *element) *document {
	if top.child("Flow Controller", "MiNiFi Config Version") == nil {
		return &document{}
	}
	return &document{format: MiNiFiYAML, top: top, root: top, name: top.child("Flow Controller").get("name")}
}

func locateInJSON(top *element) *document {
	format := Definition
	for _, wrapper := range []string{"content", "flowSnapshot", "versionedFlowSnapshot"} {
		if inner := top.child(wrapper); inner != nil {
			top, format = inner, Snapshot
		}
	}
	switch {
	case top.child("flowContents") != nil:
		return &document{format: format, top: top, root: top.child("flowContents")}
	case top.child("rootGroup") != nil && top.child("encodingVersion") != nil:
		return &document{format: FlowJSON, top: top, root: top.child("rootGroup")}
	case top.child("rootGroup") != nil:
		return &document{format: MiNiFiJSON, top: top, root: top.child("rootGroup")}
	case top.is("componentType", "PROCESS_GROUP"): // An early registry stored the group alone.
		return &document{format: format, top: top, root: top}
	case format == Snapshot:
		return &document{}
	}
	top = cmp.Or(top.child("template"), top)
	return &document{format: TemplateJSON, top: top, root: cmp.Or(top.child("snippet"), top), name: top.get("name")}
}
