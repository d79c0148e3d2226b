package ftp

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

// The keys of a source's state.
const (
	serverKey  = "server"
	filePrefix = "file:"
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

func (f *folder) key(name string) string { return filePrefix + join(f.absolute, name) }

var keySeed = maphash.MakeSeed()

// hashKey stands in for a key, to save memory. A collision only keeps a record too long.
func hashKey(key string) uint64 { return maphash.String(keySeed, key) }

// loadRecord gives the zero record for a file that is new.
func loadRecord(s sdk.Session, key string) record {
	text, _ := s.State(key)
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

// forgetGone drops the records of files that are gone, but not of those that
// could not be seen. On the first look at a server it drops them all.
func forgetGone(s sdk.Session, w *walk) (first bool, err error) {
	login := w.server.user + "@" + strings.ToLower(w.server.host) + ":" + w.server.port
	known, _ := s.State(serverKey)
	first = known != login
	slices.Sort(w.present)
	err = kit.EachState(func(key, _ string) {
		w.step()
		path, isFile := strings.CutPrefix(key, filePrefix)
		hides := func(place string) bool { return path == place || strings.HasPrefix(path, place+"/") }
		_, present := slices.BinarySearch(w.present, hashKey(key))
		if isFile && (first || (!present && !slices.ContainsFunc(w.unknown, hides))) {
			s.DeleteState(key)
		}
	})
	if err == nil && first {
		err = s.SetState(serverKey, login)
	}
	return first, err
}
