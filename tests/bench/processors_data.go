//go:build linux

package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
)

// remark is what every input of the processors workload is a list of.
type remark struct {
	id         int
	site, note string
}

// format spells a list of remarks.
type format struct {
	head, between, tail string
	item                func(to []byte, r remark) []byte
}

func printed(layout string) func([]byte, remark) []byte {
	return func(to []byte, r remark) []byte { return fmt.Appendf(to, layout, r.id, r.site, r.note) }
}

const (
	jsonItem       = `{"id":%d,"site":"%s","note":"%s"}`
	xmlItem        = `<r id="%d"><site>%s</site><note>%s</note></r>`
	xmlDeclaration = `<?xml version="1.0" encoding="UTF-8"?>`
	avroSchema     = `{"type":"record","name":"r","fields":[{"name":"id","type":"long"},{"name":"site","type":"string"},{"name":"note","type":"string"}]}`
)

var (
	textLines  = format{item: printed("%d %s %s\n")}
	jsonLines  = lines(jsonItem)
	jsonArray  = format{head: "[", between: ",", tail: "]", item: printed(jsonItem)}
	xmlList    = format{head: "<all>", tail: "</all>", item: printed(xmlItem)}
	avroValues = format{item: func(to []byte, r remark) []byte {
		return avroText(avroText(binary.AppendVarint(to, int64(r.id)), r.site), r.note)
	}}
)

// lines has no line break at its end.
func lines(layout string) format { return format{between: "\n", item: printed(layout)} }

func (f format) whole(remarks []remark) []byte {
	text := append(make([]byte, 0, remarkBytes*len(remarks)), f.head...)
	for i, r := range remarks {
		if i > 0 {
			text = append(text, f.between...)
		}
		text = f.item(text, r)
	}
	return append(text, f.tail...)
}

func avroText(to []byte, text string) []byte {
	return append(binary.AppendVarint(to, int64(len(text))), text...)
}

func avroContainer(remarks []remark) []byte {
	const marker, blockRecords = "0123456789abcdef", 300
	file := append(avroText(avroText([]byte("Obj\x01\x02"), "avro.schema"), avroSchema), "\x00"+marker...)
	for block := range slices.Chunk(remarks, blockRecords) {
		file = append(avroText(binary.AppendVarint(file, int64(len(block))), string(avroValues.whole(block))), marker...)
	}
	return file
}

// The archives are written to memory, which cannot fail.

func tarOfText(remarks []remark) []byte {
	var file bytes.Buffer
	archive, text := tar.NewWriter(&file), textLines.whole(remarks)
	_ = archive.WriteHeader(&tar.Header{Name: "remarks", Size: int64(len(text))})
	_, _ = archive.Write(text)
	_ = archive.Close()
	return file.Bytes()
}

func zipOfText(remarks []remark) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	entry, _ := archive.Create("remarks")
	_, _ = entry.Write(textLines.whole(remarks))
	_ = archive.Close()
	return file.Bytes()
}

// remarkBytes is about what one takes in any format.
const remarkBytes = 200

// newRemarks makes notes of words from a vocabulary, which compress as prose does.
func newRemarks(count int) []remark {
	const noteBytes = 170
	words := make([]string, 2000)
	for i := range words {
		for range 2 + rand.IntN(7) {
			words[i] += string(rune('a' + rand.IntN(26)))
		}
	}
	sites, remarks := []string{"North", "South", "Harbour", "Airport"}, make([]remark, count)
	for id := range remarks {
		note := []byte(words[rand.IntN(len(words))])
		for len(note) < noteBytes {
			note = append(append(note, ' '), words[rand.IntN(1+rand.IntN(len(words)))]...)
		}
		remarks[id] = remark{id, sites[rand.IntN(len(sites))], string(note)}
	}
	return remarks
}
