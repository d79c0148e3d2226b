package avro

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/recent"
	"github.com/weirflow/weir/runtime/record"
)

// Operations let guests divide and join container files, leaving the schema's
// text and each record's bytes as they are.
func Operations() host.Operations {
	return host.Operations{"avro.open": openFile, "avro.header": writeHeader, "avro.copy": copyRecords}
}

const maxHeaderBytes = 8 << 20

// openedFile is the container file that a session has open.
type openedFile struct {
	*container
	out      []byte
	repacked bytes.Buffer
	peak     int
}

type openedKey struct{}

func openedBy(call host.Call) *openedFile {
	return call.Local(openedKey{}, func() io.Closer { return new(openedFile) }).(*openedFile)
}

func (f *openedFile) Close() error {
	if f.container != nil {
		f.close()
	}
	*f = openedFile{}
	return nil
}

type knownSchema struct {
	*record.Schema
	fingerprint [sha256.Size]byte
}

var knowSchema = recent.Cache(32, 64<<10, func(text string) (known knownSchema, err error) {
	if known.Schema, err = ParseSchema(text); err != nil {
		return known, err
	}
	var tree any
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.UseNumber(); decoder.Decode(&tree) != nil { // it may have comments
		tree = text
	}
	normal, err := json.Marshal(withoutDocs(tree))
	known.fingerprint = sha256.Sum256(normal)
	return known, err
})

func withoutDocs(tree any) any {
	switch tree := tree.(type) {
	case []any:
		for _, inner := range tree {
			withoutDocs(inner)
		}
	case map[string]any:
		delete(tree, "doc")
		for _, key := range [...]string{"type", "fields", "items", "values"} {
			withoutDocs(tree[key])
		}
	}
	return tree
}

func (f *openedFile) open(call host.Call, file hostabi.Handle) (known knownSchema, err error) {
	_ = f.Close()
	if !isContainer(call.Content(file)) {
		return known, invalid("the content is not an Avro container file")
	} else if f.container, err = openContainer(call, call.Content(file)); err != nil {
		return known, err
	} else if size, _ := f.content.Seek(0, io.SeekCurrent); size > maxHeaderBytes {
		return known, host.Errorf(hostabi.Limit, "the Avro header is larger than %d MiB", maxHeaderBytes>>20)
	}
	f.tab.Add(record.SchemaWeight(f.schemaText))
	if known, err = knowSchema(f.schemaText); err != nil {
		return known, fmt.Errorf("the Avro header: %w", err)
	}
	f.schema = known.Schema
	return known, nil
}

// count reads to the end, and then goes back to the first block.
func (f *openedFile) count(decodes bool) (count int64, err error) {
	start, _ := f.content.Seek(0, io.SeekCurrent)
	start -= int64(f.from.Buffered())
	for err == nil {
		if decodes {
			if _, err = f.next(); err == nil {
				count++
			}
		} else if err = f.readPackedBlock(); err == nil {
			count += min(f.left, math.MaxInt64-1-count)
		}
	}
	if err != io.EOF {
		return 0, atRecord(int(count+1), err)
	}
	_, err = f.content.Seek(start, io.SeekStart)
	f.from.Reset(f.content)
	f.left = 0
	return count, err
}

func openFile(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	f, file, decodes := openedBy(call), arguments.Handle(), arguments.Bool()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	known, err := f.open(call, file)
	var count int64
	if err == nil {
		count, err = f.count(decodes)
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	answer = answer.Int(count).Text(f.marker).Bytes(known.fingerprint[:]).Text(f.codecName).Text(f.schemaText)
	for _, text := range f.metadata {
		answer = answer.Text(text)
	}
	return answer, nil
}

var errNotOpen = invalid("no Avro file is open")

func writeHeader(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	f, target, withMetadata := openedBy(call), arguments.Handle(), arguments.Bool()
	if err := arguments.Err(); err != nil {
		return nil, err
	} else if f.container == nil {
		return nil, errNotOpen
	}
	pairs := []string{schemaKey, f.schemaText, codecKey, f.codecName}
	if withMetadata {
		pairs = slices.Concat(pairs, f.metadata)
	}
	f.out = appendHeader(f.out[:0], []byte(f.marker), pairs...)
	_, err := call.Writer(target).Write(f.out)
	return answer, err
}

func copyRecords(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	f, target, most, marker := openedBy(call), arguments.Handle(), arguments.Int(), arguments.Bytes()
	switch {
	case arguments.Err() != nil:
		return nil, arguments.Err()
	case f.container == nil:
		return nil, errNotOpen
	case len(marker) != 0 && len(marker) != syncBytes:
		return nil, invalid("a marker has %d bytes", syncBytes)
	}
	to, copied := call.Writer(target), int64(0)
	for copied < most {
		count, block, err := f.take(most-copied, len(marker) > 0)
		if err == io.EOF {
			break
		} else if err != nil {
			_ = f.Close()
			return nil, err
		}
		if len(marker) > 0 && count > 0 {
			f.tab.Reach(&f.peak, 2*len(block))
			f.out = appendBlock(f.out[:0], count, block, marker)
			block = f.out
		}
		if _, err := to.Write(block); err != nil {
			return nil, err
		}
		copied += count
	}
	return answer.Int(copied), nil
}

// take gives records of one block. A whole block is not unpacked only to be packed again.
func (f *openedFile) take(most int64, packed bool) (count int64, block []byte, err error) {
	for f.left == 0 {
		if err = f.readPackedBlock(); err == nil && f.left > 0 && (!packed || f.left > most) {
			err = f.unpackBlock()
		} else if err == nil && f.left > 0 {
			count, f.left = f.left, 0
			return count, f.packed, nil
		}
		if err != nil {
			return 0, nil, err
		}
	}
	start := f.at
	for count = min(most, f.left); f.left > 0 && most > 0; most-- {
		if _, err := f.next(); err != nil {
			return 0, nil, err
		}
	}
	if block = f.data[start:f.at]; packed && f.codec.pack != nil {
		f.repacked.Reset()
		err = f.codec.pack(&f.repacked, paced{block, f.checkpoint})
		block = f.repacked.Bytes()
	}
	return count, block, err
}
