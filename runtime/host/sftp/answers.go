package sftp

import (
	"encoding/binary"
	"errors"
	"io"
	"sync"
	"time"
)

const (
	maxEntries = 100_000
	maxListing = 32 << 20

	// packetName is SSH_FXP_NAME. After its length, type and id comes the number of its entries.
	packetName = 104
	nameHeader = 13
)

// answers stands between the server and the library, which would wait for ever,
// and would gather a listing of any size.
type answers struct {
	from io.Reader
	// header is the start of the current packet, and left how much of it is unread.
	header []byte
	left   int64

	mutex          sync.Mutex
	patience       time.Duration
	silence        *time.Timer
	entries, bytes int64
}

// begin starts a request, during which giveUp is called if nothing comes for too long.
func (a *answers) begin(patience time.Duration, giveUp func()) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.patience, a.entries, a.bytes = patience, 0, 0; patience > 0 {
		a.silence = time.AfterFunc(patience, giveUp)
	}
}

func (a *answers) finish() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.silence != nil {
		a.silence.Stop()
		a.silence = nil
	}
}

func (a *answers) overran() bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	// The count includes ".", ".." and the directory's real path.
	return a.entries > maxEntries+3 || a.bytes > maxListing
}

func (a *answers) Read(p []byte) (int, error) {
	n, err := a.from.Read(p)
	a.note(p[:n])
	if a.overran() {
		return 0, errors.New("the listing is too long")
	}
	return n, err
}

// note follows the packets in what was read.
func (a *answers) note(data []byte) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.silence != nil {
		a.silence.Reset(a.patience)
	}
	for len(data) > 0 {
		if len(a.header) >= 4 && a.left == 0 {
			a.header = a.header[:0]
		}
		if len(a.header) == nameHeader {
			skipped := min(a.left, int64(len(data)))
			data, a.left = data[skipped:], a.left-skipped
			continue
		}
		a.header, data, a.left = append(a.header, data[0]), data[1:], a.left-1
		if len(a.header) == 4 {
			a.left = int64(binary.BigEndian.Uint32(a.header))
		} else if len(a.header) == nameHeader && a.header[4] == packetName {
			a.entries, a.bytes = a.entries+int64(binary.BigEndian.Uint32(a.header[9:])), a.bytes+a.left
		}
	}
}
