//go:build linux

package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/weirflow/weir/runtime/flowfilev3"
)

// subject is a processor with typical settings, and what it must make of an input.
type subject struct {
	kind, variant string
	// properties is the inside of a YAML mapping, in which PORT is a free port.
	properties string
	// input is text unless it is set.
	input func([]remark) []byte
	// before is a processor that the input passes first, untimed.
	before *subject
	// feed says how the input comes, if not through a queue.
	feed feed
	// result is the relationship that is checked, if not success.
	result string
	// want gives the items that an input must become; by default, itself.
	want func(in sample, item func([]byte))
	// got gives the items that a result holds; by default, its content.
	got func(out sample, item func([]byte)) error
	// holds marks a type that needs all of a document in memory.
	holds bool
	// refusal is where an input of more than limit bytes goes unchanged.
	refusal string
	limit   int
	// countsText takes the rate from the text that a compressed input holds.
	countsText bool
	// fewer divides the number of small inputs.
	fewer int
}

// sample is a FlowFile, with the remarks that it was made from.
type sample struct {
	remarks    []remark
	content    []byte
	attributes map[string]string
}

const (
	toAttribute = "Destination: flowfile-attribute, "
	cached      = "Distributed Cache Service: cache, "
	cacheEntry  = cached + "Cache Entry Identifier: '${filename}'"
	signalled   = cached + "Release Signal Identifier: '${filename}'"
	renameID    = `Jolt Transform: jolt-transform-shift, Jolt Specification: '{"id": "key", "site": "site", "note": "note"}', `
	renamed     = `{"key":%d,"site":"%s","note":"%s"}`
	remarkRule  = `{"required": ["id"], "properties": {"id": {"type": "integer"}, "site": {"maxLength": 10}}}`
	logLine     = "%{INT:id} %{WORD:site} %{GREEDYDATA:note}"
	services    = `
  - {name: server, type: MapCacheServer}
  - {name: cache, type: MapCacheClientService}
  - {name: requests, type: StandardHttpContextMap}
  - {name: json, type: JsonTreeReader}
  - {name: xml, type: XMLReader, properties: {Expect Records as Array: true}}
  - {name: grok, type: GrokReader, properties: {Grok Expressions: '` + logLine + `'}}
  - {name: lines, type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline}}`
)

var subjects = slices.Concat(textSubjects, documentSubjects, compressions(), contentSubjects, controlSubjects, edgeSubjects)

var textSubjects = []subject{
	{kind: "ReplaceText", variant: "literal", properties: "Replacement Strategy: Literal Replace, Search Value: North, Replacement Value: N", want: changed(func(text []byte) []byte {
		return bytes.ReplaceAll(text, []byte("North"), []byte("N"))
	})},
	{kind: "ReplaceText", variant: "groups", properties: `Search Value: '^(\d+) (\w+)', Replacement Value: $2 $1`, want: as(format{item: printed("%[2]s %[1]d %[3]s\n")})},
	{kind: "ReplaceText", variant: "line end", properties: `Search Value: '$', Replacement Value: ';'`, want: as(format{item: printed("%d %s %s;\n;")})},
	{kind: "ReplaceText", variant: "whole line", properties: `Search Value: '^(\d+) (.*)$', Replacement Value: $2 $1`, want: as(format{item: printed("%[2]s %[3]s %[1]d\n")})},
	{kind: "ExtractText", properties: `last: 'Harbour (\w+)!', first: '(\d+) [A-Z]'`, result: "matched", want: first("%[1]d"), got: attribute("first"), holds: true},
	{kind: "ExtractGrok", properties: "Grok Expression: '" + logLine + "'", result: "matched", want: first("%[3]s"), got: attribute("grok.note"), holds: true},
	{kind: "RouteOnContent", properties: `Match Requirement: content must contain match, alarm: 'ERROR \d+'`, result: "unmatched", holds: true},
	{kind: "RouteText", properties: `Matching Strategy: Contains, Routing Strategy: "Route to 'matched' if line matches all conditions", words: ' '`, result: "matched"},
	{kind: "SplitContent", properties: "Byte Sequence: 0a", result: "splits", want: each("%d %s %s")},
	{kind: "ConvertRecord", variant: "GrokReader", properties: "Record Reader: grok, Record Writer: lines",
		want: as(lines(`{"id":"%d","site":"%s","note":"%s","stackTrace":null,"_raw":"%[1]d %[2]s %[3]s"}`))},
}

var documentSubjects = []subject{
	{kind: "SplitJson", properties: "JsonPath Expression: $", input: jsonArray.whole, result: "split", want: each(jsonItem)},
	{kind: "EvaluateJsonPath", properties: toAttribute + "note: '$[0].note'", input: jsonArray.whole, result: "matched", want: first("%[3]s"), got: attribute("note")},
	{kind: "AttributesToJSON", properties: "Attributes List: filename", want: named(`{"filename":"%s"}`), got: attribute("JSONAttributes")},
	{kind: "AttributesToCSV", properties: "Attribute List: filename, Include Core Attributes: false", want: named("%s"), got: attribute("CSVData")},
	{kind: "FlattenJson", input: format{head: "[", between: ",", tail: "]", item: printed(`{"id":%d,"at":{"site":"%s"},"note":"%s"}`)}.whole,
		want: as(format{head: "[", between: ",", tail: "]", item: printed(`{"id":%d,"at.site":"%s","note":"%s"}`)})},
	{kind: "JoltTransformJSON", variant: "lines", properties: renameID + "JSON Source: JSON_LINES", input: jsonLines.whole, want: each(renamed), got: byLine},
	{kind: "JoltTransformJSON", variant: "document", properties: `Jolt Transform: jolt-transform-remove, Jolt Specification: '{"*": {"site": ""}}'`, input: jsonArray.whole,
		want: as(format{head: "[", between: ",", tail: "]", item: printed(`{"id":%[1]d,"note":"%[3]s"}`)}), holds: true, refusal: "failure", limit: 64 << 20},
	{kind: "JoltTransformRecord", properties: renameID + "Record Reader: json, Record Writer: lines", input: jsonArray.whole, want: as(lines(renamed))},
	{kind: "ValidateJson", variant: "lines", properties: "Input Format: JSON_LINES, JSON Schema: '" + remarkRule + "'", input: jsonLines.whole, result: "valid"},
	{kind: "ValidateJson", variant: "document", properties: `JSON Schema: '{"items": ` + remarkRule + "}'", input: jsonArray.whole, result: "valid", holds: true, refusal: "failure", limit: 64 << 20},
	{kind: "EvaluateXPath", properties: toAttribute + "note: '/all/r[1]/note'", input: xmlList.whole, result: "matched", want: first("%[3]s"), got: attribute("note"), holds: true},
	{kind: "SplitXml", input: xmlList.whole, result: "split", want: each(xmlDeclaration + xmlItem)},
	{kind: "ConvertRecord", variant: "XMLReader", properties: "Record Reader: xml, Record Writer: lines", input: xmlList.whole, want: as(jsonLines)},
	{kind: "SplitAvro", properties: "Output Strategy: Bare Record", input: avroContainer, result: "split", want: func(in sample, item func([]byte)) {
		for _, r := range in.remarks {
			item(avroValues.item(nil, r))
		}
	}},
}

// compressions pairs each format's two modes, so that one checks the other.
func compressions() (all []subject) {
	for _, name := range []string{"gzip", "zstd", "lz4-framed", "snappy", "brotli", "bzip2", "xz-lzma2", "lzma"} {
		pack := subject{kind: "CompressContent", variant: name, properties: "Compression Format: " + name, feed: feed{keeps: true}, fewer: 5}
		unpack := subject{kind: pack.kind, variant: name + ", decompress", properties: pack.properties + ", Mode: decompress", feed: feed{reuses: true}, fewer: pack.fewer}
		all = append(all, pack, unpack)
	}
	return all
}

var contentSubjects = []subject{
	{kind: "UnpackContent", variant: "tar", properties: "Packaging Format: tar", input: tarOfText, want: as(textLines)},
	{kind: "UnpackContent", variant: "zip", properties: "Packaging Format: zip", input: zipOfText, countsText: true, want: as(textLines), fewer: 5},
	{kind: "EncodeContent", want: changed(func(text []byte) []byte { return base64.StdEncoding.AppendEncode(nil, text) })},
	{kind: "CryptographicHashContent", got: attribute("content_SHA-256"), want: changed(func(text []byte) []byte { return fmt.Appendf(nil, "%x", sha256.Sum256(text)) })},
	{kind: "ConvertCharacterSet", properties: "Input Character Set: ISO-8859-1, Output Character Set: UTF-8",
		input: lines("%d %s\xb0 %s").whole, want: as(lines("%d %s° %s"))},
	{kind: "IdentifyMimeType", want: changed(func([]byte) []byte { return []byte("text/plain") }), got: attribute("mime.type")},
	{kind: "ModifyBytes", properties: "Start Offset: 10 B", want: changed(func(text []byte) []byte { return text[10:] })},
	{kind: "PackageFlowFile", got: packaged},
	{kind: "MergeContent", variant: "concatenation", result: "merged", want: each("%d %s %s"), got: byLine},
	{kind: "MergeContent", variant: "tar", properties: "Merge Format: TAR", result: "merged", got: tarEntries},
	{kind: "MergeContent", variant: "zip", properties: "Merge Format: ZIP", result: "merged", got: zipEntries},
	{kind: "MergeContent", variant: "FlowFile v3", properties: "Merge Format: 'FlowFile Stream, v3'", result: "merged", got: packaged},
}

var (
	notify   = subject{kind: "Notify", properties: signalled}
	putEntry = subject{kind: "PutDistributedMapCache", properties: cacheEntry, refusal: "failure", limit: 1 << 20}

	controlSubjects = []subject{
		{kind: "DuplicateFlowFile", properties: "Number of Copies: 1", want: func(in sample, item func([]byte)) { item(in.content); item(in.content) }},
		{kind: "DistributeLoad", result: "1"},
		{kind: "MonitorActivity"},
		{kind: "UpdateCounter", properties: "Counter Name: seen"},
		{kind: "DetectDuplicate", properties: cacheEntry + ", FlowFile Description: first", result: "non-duplicate"},
		notify,
		{kind: "Wait", properties: signalled, before: &notify},
		putEntry,
		{kind: "FetchDistributedMapCache", properties: cacheEntry, before: &putEntry, refusal: "not-found", limit: putEntry.limit},
	}
)

var edgeSubjects = []subject{
	{kind: "ListFile", properties: "Input Directory: in", feed: feed{files: true, isSource: true}, want: named("%s"), got: attribute("filename"), fewer: 5},
	{kind: "FetchFile", properties: "File to Fetch: 'in/${filename}'", feed: feed{files: true}, fewer: 5},
	{kind: "TailFile", properties: `Tailing Mode: Multiple files, Base Directory: in, Files to Tail: '.*'`, feed: feed{files: true, isSource: true}, want: each("%d %s %s"), got: byLine, fewer: 20},
	{kind: "ListenHTTP", properties: "Listening Port: PORT, Base Path: /", feed: feed{posts: true, isSource: true}, fewer: 5},
	{kind: "HandleHttpResponse", variant: "with HandleHttpRequest", properties: "HTTP Context Map: requests, HTTP Status Code: 200", feed: feed{posts: true, isSource: true}, fewer: 5,
		before: &subject{kind: "HandleHttpRequest", properties: "Listening Port: PORT, HTTP Context Map: requests"}},
	{kind: "GetHTTP", properties: "URL: 'http://127.0.0.1:PORT/', Filename: got", feed: feed{serves: true, isSource: true}, fewer: 5},
	{kind: "PostHTTP", properties: "URL: 'http://127.0.0.1:PORT/'", feed: feed{serves: true}, fewer: 5},
}

// These make a subject's want.

func as(f format) func(sample, func([]byte)) {
	return func(in sample, item func([]byte)) { item(f.whole(in.remarks)) }
}

func each(layout string) func(sample, func([]byte)) {
	return func(in sample, item func([]byte)) {
		for _, r := range in.remarks {
			item(printed(layout)(nil, r))
		}
	}
}

func first(layout string) func(sample, func([]byte)) {
	return func(in sample, item func([]byte)) { item(printed(layout)(nil, in.remarks[0])) }
}

func named(layout string) func(sample, func([]byte)) {
	return func(in sample, item func([]byte)) { item(fmt.Appendf(nil, layout, in.attributes["filename"])) }
}

func changed(change func([]byte) []byte) func(sample, func([]byte)) {
	return func(in sample, item func([]byte)) { item(change(in.content)) }
}

// These are a subject's got.

func attribute(name string) func(sample, func([]byte)) error {
	return func(out sample, item func([]byte)) error {
		item([]byte(out.attributes[name]))
		return nil
	}
}

func byLine(out sample, item func([]byte)) error {
	for line := range bytes.Lines(out.content) {
		item(bytes.TrimSuffix(line, []byte("\n")))
	}
	return nil
}

func packaged(out sample, item func([]byte)) error {
	return readPackages(bytes.NewReader(out.content), func(inner sample) error {
		item(inner.content)
		return nil
	})
}

func tarEntries(out sample, item func([]byte)) error {
	for archive := tar.NewReader(bytes.NewReader(out.content)); ; {
		if _, err := archive.Next(); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		content, err := io.ReadAll(archive)
		if item(content); err != nil {
			return err
		}
	}
}

func zipEntries(out sample, item func([]byte)) error {
	archive, err := zip.NewReader(bytes.NewReader(out.content), int64(len(out.content)))
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		entry, err := file.Open()
		if err != nil {
			return err
		}
		content, err := io.ReadAll(entry)
		if item(content); err != nil {
			return err
		}
	}
	return nil
}

func readPackages(stream io.Reader, visit func(sample) error) error {
	const attributeBytes = 1 << 20
	for reader := flowfilev3.NewReader(stream, attributeBytes); ; {
		attributes, size, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		content := make([]byte, size)
		if _, err := io.ReadFull(reader, content); err != nil {
			return err
		}
		if err := visit(sample{content: content, attributes: attributes}); err != nil {
			return err
		}
	}
}
