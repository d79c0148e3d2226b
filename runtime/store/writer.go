package store

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// Writer builds content for a transaction. Small content stays in memory; the
// rest streams into one new blob.
type Writer struct {
	txn *Txn
	// buffer holds the bytes after the last stored chunk.
	buffer []byte
	blob   *newBlob
	// built is the content so far, without the last unlisted bytes written.
	built    Content
	unlisted int64
}

// Reset starts empty content in a transaction, keeping the Writer's memory.
func (w *Writer) Reset(txn *Txn) { *w = Writer{txn: txn, buffer: w.buffer[:0]} }

// Footprint is the memory that the unfinished content takes.
func (w *Writer) Footprint() int {
	size := len(w.buffer) + len(w.built.data)
	if w.blob != nil && w.blob.size > 0 {
		size += w.blob.footprint()
	}
	return size
}

// Write adds bytes. It fails with ErrFull when there is no room for them.
func (w *Writer) Write(data []byte) (int, error) {
	total := len(data)
	for len(data) > 0 {
		if len(w.buffer) == chunkSize {
			if err := w.storeChunk(); err != nil {
				return total - len(data), err
			}
		}
		n := min(len(data), chunkSize-len(w.buffer))
		w.buffer, data = append(w.buffer, data[:n]...), data[n:]
		w.unlisted += int64(n)
	}
	return total, nil
}

// Append adds a range of other content, which must lie inside it. A large range
// is shared; a small one is copied, so that reading the result stays sequential.
func (w *Writer) Append(from *Reader, c *Content, offset, length int64) error {
	write := func(piece []byte) error {
		_, err := w.Write(piece)
		return err
	}
	if !c.inBlobs || length < chunkSize {
		return from.visit(c, offset, length, write)
	}
	w.listWritten()
	for part := range c.extents(offset, length) {
		w.built.extend(part)
	}
	return nil
}

// Finish returns the content. The Writer must be Reset before it is used again.
func (w *Writer) Finish() (Content, error) {
	content, err := w.Lend()
	if !content.inBlobs {
		content.data = slices.Clone(content.data)
	}
	return content, err
}

// Lend is Finish for content that is needed only until the Writer is Reset.
func (w *Writer) Lend() (Content, error) {
	if w.blob == nil && !w.built.inBlobs && len(w.buffer) <= inlineLimit {
		return Content{data: w.buffer, size: int64(len(w.buffer))}, nil
	}
	w.listWritten()
	if w.blob == nil {
		return w.built, nil
	}
	if err := w.storeChunk(); err != nil {
		return Content{}, err
	}
	return w.built, w.blob.finish()
}

func (w *Writer) listWritten() {
	if w.unlisted > 0 {
		blob := w.ownBlob()
		end := blob.size + int64(len(w.buffer))
		w.built.extend(extent{blob: blob.id, offset: end - w.unlisted, length: w.unlisted})
		w.unlisted = 0
	}
}

func (w *Writer) ownBlob() *newBlob {
	if w.blob == nil {
		w.blob = w.txn.newBlob()
	}
	return w.blob
}

func (w *Writer) storeChunk() error {
	blob, size := w.ownBlob(), int64(len(w.buffer))
	if err := blob.tenant.reserve(size); err != nil {
		return err
	}
	index := blob.size / chunkSize
	blob.size += size
	w.buffer = binary.LittleEndian.AppendUint32(w.buffer, checksum(w.buffer))
	err := blob.put(index, w.buffer)
	w.buffer = w.buffer[:0]
	if err != nil {
		return fmt.Errorf("write content: %w", err)
	}
	return nil
}
