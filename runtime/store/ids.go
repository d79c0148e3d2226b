package store

import (
	"crypto/aes"
	"crypto/cipher"
	cryptorand "crypto/rand"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"
)

// idsAhead are reserved on disk before they are handed out, so that no ID is
// used twice even after a power cut.
const idsAhead = 1 << 34

var (
	idLimitKey = newKey(spaceMeta).text("ids")
	uuidKeyKey = newKey(spaceMeta).text("uuid")
)

// idSource numbers FlowFiles, blobs, queues and transactions.
type idSource struct {
	next   atomic.Uint64
	limit  uint64
	cipher cipher.Block
}

func (ids *idSource) open(s *Store, batch *pebble.Batch) error {
	secret, err := s.get(uuidKeyKey)
	if errors.Is(err, ErrNotFound) {
		secret = make([]byte, aes.BlockSize)
		_, err = cryptorand.Read(secret)
		_ = batch.Set(uuidKeyKey, secret, nil)
	}
	if err != nil {
		return err
	}
	if ids.cipher, err = aes.NewCipher(secret); err != nil {
		return err
	}
	limit, err := s.get(idLimitKey)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	// The random gap keeps two copies of one store from giving the same uuids.
	d := decoder{rest: limit}
	ids.next.Store(uint64(d.int()) + 1 + rand.Uint64N(idsAhead))
	ids.renew(batch)
	return nil
}

func (ids *idSource) take(count uint64) uint64 { return ids.next.Add(count) - count }

func (ids *idSource) renew(batch *pebble.Batch) {
	if next := ids.next.Load(); next+idsAhead/2 > ids.limit {
		ids.limit = next + idsAhead
		_ = batch.Set(idLimitKey, appendInts(nil, int64(ids.limit)), nil)
	}
}

// UUID gives a FlowFile's uuid, which is its ID encrypted with a key of the
// store. So a uuid looks random and reveals nothing, yet takes no space.
func (s *Store) UUID(id uint64) uuid.UUID {
	var block uuid.UUID
	binary.BigEndian.PutUint64(block[:], id)
	s.ids.cipher.Encrypt(block[:], block[:])
	block[6], block[8] = block[6]&0x0f|0x40, block[8]&0x3f|0x80 // version 4
	return block
}

// ID is the reverse of UUID. It reports false for a uuid from elsewhere.
func (s *Store) ID(text string) (uint64, bool) {
	block, err := uuid.Parse(text)
	if err != nil {
		return 0, false
	}
	var plain [aes.BlockSize]byte
	for lost := range byte(64) { // the six bits that the version replaced
		block[6], block[8] = block[6]&0x0f|lost<<4, block[8]&0x3f|lost>>4<<6
		s.ids.cipher.Decrypt(plain[:], block[:])
		if binary.BigEndian.Uint64(plain[8:]) == 0 {
			return binary.BigEndian.Uint64(plain[:]), true
		}
	}
	return 0, false
}
