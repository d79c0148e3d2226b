//go:build linux

package main

import (
	"bufio"
	"bytes"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/maphash"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

const (
	eventBytes = 230
	devices    = 10_000
	// binEntries is the size of the flows' merges. Inputs are a multiple of it,
	// so that no bin is left waiting.
	binEntries = 10_000
	megabyte   = 1e6
)

// data generates each input once per run, when it is first needed.
type data struct {
	directory string
	scale     float64
	events    *eventFile
	csv       *csvFile
	blob      *blobFile
}

type eventFile struct {
	path         string
	plain, upper tally
	// enriched is tallied by the workload that needs it.
	enriched tally
}

type blobFile struct {
	path     string
	size     int64
	checksum uint32
}

func (d *data) scaled(n int) int { return max(1, int(float64(n)*d.scale)) }

// appendEvent appends one JSON event, without a newline.
func appendEvent(line []byte, id int) []byte {
	const letters = "abcdefghijklmnopqrstuvwxyz     "
	pick := func(words ...string) string { return words[rand.IntN(len(words))] }
	end := len(line) + eventBytes - len(`"}`)
	line = fmt.Appendf(line, `{"id":%d,"time":%q,"device":"sensor-%04d","site":%q,"level":%q,"value":%.3f,"note":"`,
		id, time.Unix(1_800_000_000+int64(id), 0).UTC().Format(time.RFC3339), rand.IntN(devices),
		pick("north", "south", "harbour", "airport"), pick("debug", "info", "warn", "error"), rand.Float64()*1000)
	for len(line) < end {
		line = append(line, letters[rand.IntN(len(letters))])
	}
	return append(line, `"}`...)
}

func (d *data) eventFile() (*eventFile, error) {
	if d.events != nil {
		return d.events, nil
	}
	events := &eventFile{path: filepath.Join(d.directory, "events")}
	err := generate(events.path, func(out io.Writer) error {
		var line []byte
		for id := range d.scaled(500_000/binEntries) * binEntries {
			line = appendEvent(line[:0], id)
			events.plain.add(line)
			events.upper.add(bytes.ToUpper(line))
			if _, err := fmt.Fprintf(out, "%s\n", line); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		d.events = events
	}
	return events, err
}

// blobFile is random, so that no compression flatters the store.
func (d *data) blobFile() (*blobFile, error) {
	if d.blob != nil {
		return d.blob, nil
	}
	blob := &blobFile{path: filepath.Join(d.directory, "blob"), size: int64(d.scaled(4000)) * megabyte}
	checksum := crc32.NewIEEE()
	err := generate(blob.path, func(out io.Writer) error {
		_, err := io.CopyN(io.MultiWriter(out, checksum), cryptorand.Reader, blob.size)
		return err
	})
	if blob.checksum = checksum.Sum32(); err == nil {
		d.blob = blob
	}
	return blob, err
}

func (b *blobFile) check(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	checksum := crc32.NewIEEE()
	size, err := io.Copy(checksum, file)
	if err == nil && (size != b.size || checksum.Sum32() != b.checksum) {
		return fmt.Errorf("the %d bytes of %s differ from the %d of the input", size, path, b.size)
	}
	return err
}

// generate writes a file that is on disk and looks an hour old, so that neither
// its write-back nor the wait for it to stop growing is timed.
func generate(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, old := bufio.NewWriterSize(file, 1<<20), time.Now().Add(-time.Hour)
	return errors.Join(write(out), out.Flush(), file.Sync(), file.Close(), os.Chtimes(path, old, old))
}

// tally sums up items in any order, to tell whether one was lost, doubled or changed.
type tally struct {
	count int
	sum   uint64
}

var tallySeed = maphash.MakeSeed()

func (t *tally) add(item []byte) {
	t.count++
	t.sum += maphash.Bytes(tallySeed, item)
}

func (t tally) check(got tally) error {
	switch {
	case got.count != t.count:
		return fmt.Errorf("%d went in but %d came out", t.count, got.count)
	case got.sum != t.sum:
		return errors.New("the output has the wrong content")
	}
	return nil
}

// checkLines compares the lines of all files in a directory with the tally.
func (t tally) checkLines(directory string) error {
	entries, err := os.ReadDir(directory)
	if err != nil {
		return err
	}
	var got tally
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(directory, entry.Name()))
		if err != nil {
			return err
		}
		for line := range bytes.SplitSeq(text, []byte("\n")) {
			// The peer makes an empty message of what follows the last newline.
			if len(line) > 0 {
				got.add(line)
			}
		}
	}
	return t.check(got)
}
