package ftp

import (
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
)

// phase is how far a source has come with one version of a file.
type phase string

const (
	// phaseWaiting lasts from the first sight of a version until it is taken.
	phaseWaiting phase = "waiting"
	// phaseTaken has its FlowFile. A listing may show only the minute, so
	// another write could still hide behind the same line.
	phaseTaken phase = "taken"
	// phaseSure is phaseTaken once that minute is over, and costs no more requests.
	phaseSure phase = "sure"
)

// record is what a source keeps in state for each file that the server has.
// Times are in milliseconds since 1970.
type record struct {
	phase         phase
	exact, listed version
	// seen is when the file was first seen like this.
	seen int64
	// retry is when a refused download or deletion may be tried again.
	retry    int64
	checksum int64
}

func (r *record) numbers() [7]*int64 {
	return [...]*int64{&r.exact.size, &r.exact.modified, &r.listed.size, &r.listed.modified, &r.seen, &r.retry, &r.checksum}
}

// parseRecord gives the zero record for "".
func parseRecord(text string) record {
	word, text, _ := strings.Cut(text, " ")
	r := record{phase: phase(word)}
	for _, number := range r.numbers() {
		if word, text, _ = strings.Cut(text, " "); word != "" {
			*number, _ = strconv.ParseInt(word, 10, 64)
		}
	}
	return r
}

func (r *record) save(s sdk.Session, key string) error {
	text := append(make([]byte, 0, 96), r.phase...)
	for _, number := range r.numbers() {
		text = strconv.AppendInt(append(text, ' '), *number, 10)
	}
	return s.SetState(key, string(text))
}
