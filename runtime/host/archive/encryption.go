package archive

import (
	"archive/zip"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/weirflow/weir/runtime/host"
)

// lock is how a ZIP entry is encrypted.
type lock struct {
	name string
	// method is that of the compression underneath.
	method      uint16
	hasChecksum bool
	// open is nil for an entry that is not encrypted.
	open func(call host.Call, data *io.SectionReader, password string) (*io.SectionReader, error)
}

const zipCryptoName = "ZIP_STANDARD"

var errPassword = errors.New("the password is wrong")

func lockOf(file *zip.File) (lock, error) {
	const methodAES, fieldAES, flagStrong = 99, 0x9901, 1 << 6
	switch {
	case file.Flags&flagEncrypted == 0:
		return lock{"NONE", file.Method, true, nil}, nil
	case file.Method == methodAES:
		// The field has a version, two letters, the strength and the method.
		if field := extraField(file.Extra, fieldAES); len(field) == 7 && field[4] >= 1 && field[4] <= 3 {
			return lock{"AES", binary.LittleEndian.Uint16(field[5:]), field[0] == 1, openAES(8 + 8*int(field[4]))}, nil
		}
	case file.Flags&flagStrong == 0:
		check := byte(file.CRC32 >> 24)
		if file.Flags&flagLateSizes != 0 {
			check = byte(file.ModifiedTime >> 8)
		}
		return lock{zipCryptoName, file.Method, true, openZipCrypto(check)}, nil
	}
	return lock{}, errors.New("its encryption is neither ZipCrypto nor WinZip's AES")
}

func extraField(extra []byte, id uint16) []byte {
	for len(extra) >= 4 {
		end := min(4+int(binary.LittleEndian.Uint16(extra[2:])), len(extra))
		if binary.LittleEndian.Uint16(extra) == id {
			return extra[4:end]
		}
		extra = extra[end:]
	}
	return nil
}

// deciphered reads data in order, and may begin again from its start.
type deciphered struct {
	data   *io.SectionReader
	start  func() cipher.Stream
	stream cipher.Stream
	offset int64
}

func decipher(data *io.SectionReader, start func() cipher.Stream) *io.SectionReader {
	return io.NewSectionReader(&deciphered{data: data, start: start}, 0, data.Size())
}

func (d *deciphered) ReadAt(into []byte, offset int64) (int, error) {
	if offset == 0 {
		d.stream, d.offset = d.start(), 0
	} else if offset != d.offset {
		return 0, errors.New("its compression method cannot be read with encryption")
	}
	n, err := d.data.ReadAt(into, offset)
	d.stream.XORKeyStream(into[:n], into[:n])
	d.offset += int64(n)
	return n, err
}

// openAES follows WinZip's AE-1 and AE-2: a salt, a check of the password, the
// data, and its authentication code.
func openAES(keyBytes int) func(host.Call, *io.SectionReader, string) (*io.SectionReader, error) {
	const rounds, checkBytes, codeBytes = 1000, 2, 10
	return func(call host.Call, entry *io.SectionReader, password string) (*io.SectionReader, error) {
		head, code := make([]byte, keyBytes/2+checkBytes), make([]byte, codeBytes)
		size := entry.Size() - int64(len(head)) - codeBytes
		if _, err := io.ReadFull(entry, head); err != nil || size < 0 {
			return nil, io.ErrUnexpectedEOF
		}
		keys, err := pbkdf2.Key(sha1.New, password, head[:keyBytes/2], rounds, 2*keyBytes+checkBytes)
		if err != nil {
			return nil, err
		} else if !hmac.Equal(keys[2*keyBytes:], head[keyBytes/2:]) {
			return nil, errPassword
		}
		data, mac := io.NewSectionReader(entry, int64(len(head)), size), hmac.New(sha1.New, keys[keyBytes:2*keyBytes])
		if err := pour(call, mac, data); err != nil {
			return nil, err
		} else if _, _ = entry.ReadAt(code, entry.Size()-codeBytes); !hmac.Equal(mac.Sum(nil)[:codeBytes], code) {
			return nil, errors.New("it has been altered, or the password is wrong")
		}
		block, err := aes.NewCipher(keys[:keyBytes])
		return decipher(data, func() cipher.Stream { return &counterMode{block: block} }), err
	}
}

// counterMode counts in little-endian order, unlike cipher.NewCTR.
type counterMode struct {
	block        cipher.Block
	counter, pad [aes.BlockSize]byte
	used         uint64
}

func (c *counterMode) XORKeyStream(into, from []byte) {
	for i, b := range from {
		if c.used%aes.BlockSize == 0 {
			binary.LittleEndian.PutUint64(c.counter[:], c.used/aes.BlockSize+1)
			c.block.Encrypt(c.pad[:], c.counter[:])
		}
		into[i] = b ^ c.pad[c.used%aes.BlockSize]
		c.used++
	}
}

// openZipCrypto follows section 6.1 of the ZIP specification.
func openZipCrypto(check byte) func(host.Call, *io.SectionReader, string) (*io.SectionReader, error) {
	return func(_ host.Call, entry *io.SectionReader, password string) (*io.SectionReader, error) {
		keys := zipCrypto{0x12345678, 0x23456789, 0x34567890}
		for _, b := range []byte(password) {
			keys.update(b)
		}
		var head [12]byte
		if _, err := io.ReadFull(entry, head[:]); err != nil {
			return nil, io.ErrUnexpectedEOF
		} else if keys.XORKeyStream(head[:], head[:]); head[len(head)-1] != check {
			return nil, errPassword
		}
		data := io.NewSectionReader(entry, int64(len(head)), entry.Size()-int64(len(head)))
		return decipher(data, func() cipher.Stream { return new(keys) }), nil
	}
}

// zipCrypto only decrypts.
type zipCrypto [3]uint32

func (k *zipCrypto) update(plain byte) {
	k[0] = crc32.IEEETable[byte(k[0])^plain] ^ k[0]>>8
	k[1] = (k[1]+k[0]&0xff)*134775813 + 1
	k[2] = crc32.IEEETable[byte(k[2])^byte(k[1]>>24)] ^ k[2]>>8
}

func (k *zipCrypto) XORKeyStream(into, from []byte) {
	for i, b := range from {
		seed := k[2] | 2
		into[i] = b ^ byte(seed*(seed^1)>>8)
		k.update(into[i])
	}
}
