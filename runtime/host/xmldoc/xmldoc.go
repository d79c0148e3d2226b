// Package xmldoc splits and searches XML documents for guests.
package xmldoc

import (
	"bufio"
	"io"
	"sync"

	"github.com/weirflow/weir/runtime/host"
)

// Operations returns the service.
func Operations() host.Operations {
	return host.Operations{"xml.path": checkPath, "xml.select": selectPaths, "xml.split": split}
}

const declaration = `<?xml version="1.0" encoding="UTF-8"?>`

// printer writes XML. Its first error is kept until it is flushed.
type printer struct{ *bufio.Writer }

var sparePrinters = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 32<<10) }}

func printTo(to io.Writer, write func(printer) error) error {
	p := printer{sparePrinters.Get().(*bufio.Writer)}
	defer sparePrinters.Put(p.Writer)
	defer p.Reset(nil)
	p.Reset(to)
	if err := write(p); err != nil {
		return err
	}
	return p.Flush()
}

func (p printer) put(texts ...string) {
	for _, text := range texts {
		_, _ = p.WriteString(text)
	}
}

// err lets a long walk end once its output has been refused.
func (p printer) err() error {
	_, err := p.Write(nil)
	return err
}

// escapes has the spelling of each byte that is not written as it is.
type escapes [256]string

func (p printer) escaped(text string, table *escapes) {
	start := 0
	for i := range len(text) {
		if spelling := table[text[i]]; spelling != "" {
			p.put(text[start:i], spelling)
			start = i + 1
		}
	}
	p.put(text[start:])
}

func declarationOf(prefix string) string {
	if prefix == "" {
		return "xmlns"
	}
	return "xmlns:" + prefix
}
