package merge

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// streamOf writes a package for each entry.
func streamOf(pack func(stream, file sdk.FlowFile)) func(bundle, first sdk.FlowFile, rest *contents, done func(sdk.FlowFile)) bool {
	return func(bundle, first sdk.FlowFile, rest *contents, done func(sdk.FlowFile)) bool {
		for file := first; file != 0; file = rest.next() {
			pack(bundle, file)
			done(file)
		}
		return true
	}
}

// writeTarPackages writes version 1: for each entry, a tar archive of its
// attributes and its content.
func writeTarPackages(bundle, first sdk.FlowFile, rest *contents, done func(sdk.FlowFile)) (written bool) {
	scratch := rest.s.Create()
	defer scratch.Remove()
	for file := first; file != 0; file = rest.next() {
		properties, err := asProperties(file.Attributes())
		if err == nil {
			_, _ = scratch.Write(properties)
			scratch.Seal()
			_, err = sdk.Call("archive.write", sdk.Arguments().Int(int64(bundle)).Text("tar").Int(0).
				Int(int64(scratch)).Text("flowfile.attributes").Int(kit.Unset).Int(kit.Unset).
				Int(int64(file)).Text("flowfile.content").Int(kit.Unset).Int(kit.Unset))
		}
		if err != nil {
			kit.Fail(rest.s, file, err.Error())
			continue
		}
		done(file)
		written = true
	}
	return written
}

// asProperties gives the XML form of Java's Properties, whose reader insists on the DOCTYPE.
func asProperties(attributes map[string]string) ([]byte, error) {
	text := []byte(`<?xml version="1.0" encoding="UTF-8"?><!DOCTYPE properties SYSTEM "http://java.sun.com/dtd/properties.dtd">` + "\n<properties>")
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		if both := key + attributes[key]; !utf8.ValidString(both) || strings.ContainsFunc(both, isBarredFromXML) {
			return nil, errors.New("its attribute " + strconv.Quote(key) + " has a character that XML cannot hold; use " + formatStream)
		}
		text = appendEscaped(append(text, "\n  <entry key=\""...), key)
		text = append(appendEscaped(append(text, `">`...), attributes[key]), "</entry>"...)
	}
	return append(text, "</properties>"...), nil
}

func isBarredFromXML(c rune) bool {
	return c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xFFFE || c == 0xFFFF
}

func appendEscaped(out []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c < ' ' || c == '<' || c == '>' || c == '&' || c == '"' {
			out = append(strconv.AppendInt(append(out, "&#"...), int64(c), 10), ';')
		} else {
			out = append(out, c)
		}
	}
	return out
}

const (
	batchFiles, batchBytes = "Maximum Batch Size", "Maximum Batch Content Size"
	mostBatchFiles         = 10_000
)

func packageFlowFile() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "PackageFlowFile", FormerTypes: kit.NiFiClass("PackageFlowFile"),
			Summary: "Packs FlowFiles with their attributes into a FlowFile v3 stream, which UnpackContent and an input port can take apart.",
			Properties: []sdk.Property{
				{
					Name: batchFiles, FormerNames: []string{"max-batch-size"}, Kind: hostabi.KindPositive, Default: "1",
					Description: "The most FlowFiles in a package, up to 10,000. It takes those that are queued, and does not wait for more.",
				},
				{Name: batchBytes, Kind: hostabi.KindSize, Default: "1 GB", Description: "The most content in a package. A larger FlowFile is packed by itself."},
			},
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "The packages, with the attributes that their FlowFiles share."},
				{Name: original, Description: "The FlowFiles that went into a package."},
			},
			Writes: []sdk.Attribute{{Name: "mime.type", Description: kit.PackageType + "."}},
		},
		Validate: func(c sdk.Context) error {
			if c.Property(batchFiles).Int() > mostBatchFiles {
				return errors.New("the " + batchFiles + " is above 10,000")
			}
			return nil
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			return (&packager{mostFiles: int(c.Property(batchFiles).Int()), mostBytes: c.Property(batchBytes).Size()}).trigger, nil
		},
	}
}

type packager struct {
	mostFiles int
	mostBytes int64
}

func (p *packager) trigger(s sdk.Session) error {
	// A whole number of packages, so that the end of a batch does not cut one short.
	const usualBatch = 1000
	batch := p.mostFiles * max(usualBatch/p.mostFiles, 1)
	for file, ok := s.GetUpTo(batch); ok; {
		bundle, name := s.Create(), file.Attribute("filename")
		for files, room := 0, p.mostBytes; ok && (files == 0 || files < p.mostFiles && file.Size() <= room); files++ {
			if own, _ := file.AttributeBytes("filename"); string(own) != name {
				name = ""
			}
			room -= file.Size()
			kit.Package(bundle, file)
			bundle.Join(file, hostabi.JoinCommon)
			file.Transfer(original)
			file, ok = s.GetUpTo(batch)
		}
		if name != "" {
			bundle.SetAttribute("filename", name)
		}
		bundle.SetAttribute("mime.type", kit.PackageType)
		bundle.Transfer(sdk.Success)
	}
	return nil
}
