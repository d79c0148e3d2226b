package expr

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/google/uuid"
)

func hashFunctions() map[string]function {
	return map[string]function{
		"hash": {subject: kindText, parameters: takes(kindText), result: kindText, build: func(c *call) step {
			algorithm := uncached(FindDigest).argument(c, 0)
			return func(f *frame, v value) value {
				return text(hex.EncodeToString(algorithm.required(f)([]byte(v.text), f.scope.Checkpoint)))
			}
		}},
		"UUID3": nameBasedUUID(uuid.NewMD5),
		"UUID5": nameBasedUUID(uuid.NewSHA1),
	}
}

func nameBasedUUID(derive func(uuid.UUID, []byte) uuid.UUID) function {
	return function{subject: kindText, parameters: takes(kindText), result: kindText, build: func(c *call) step {
		namespace := uncached(uuid.Parse).argument(c, 0)
		return func(f *frame, v value) value {
			space, _ := namespace.get(f)
			return text(derive(space, []byte(v.text)).String())
		}
	}}
}

// Digest hashes data. It calls checkpoint during long work.
type Digest func(data []byte, checkpoint func()) []byte

func standardDigest[H hash.Hash](newHash func() H) Digest {
	return func(data []byte, _ func()) []byte {
		h := newHash()
		_, _ = h.Write(data) // a hash never fails
		return h.Sum(nil)
	}
}

var digests = map[string]Digest{
	"MD2": md2, "MD5": standardDigest(md5.New), "SHA": standardDigest(sha1.New), "SHA1": standardDigest(sha1.New),
	"SHA224": standardDigest(sha256.New224), "SHA256": standardDigest(sha256.New),
	"SHA384": standardDigest(sha512.New384), "SHA512": standardDigest(sha512.New),
	"SHA512/224": standardDigest(sha512.New512_224), "SHA512/256": standardDigest(sha512.New512_256),
	"SHA3224": standardDigest(sha3.New224), "SHA3256": standardDigest(sha3.New256),
	"SHA3384": standardDigest(sha3.New384), "SHA3512": standardDigest(sha3.New512),
}

// FindDigest finds an algorithm by its name in Java, such as SHA-256.
func FindDigest(name string) (Digest, error) {
	if found := digests[strings.ToUpper(strings.ReplaceAll(name, "-", ""))]; found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("unknown algorithm %.40q; use MD2, MD5, SHA-1, SHA-224, SHA-256, SHA-384, SHA-512, "+
		"SHA-512/224, SHA-512/256, SHA3-224, SHA3-256, SHA3-384 or SHA3-512", name)
}

// md2Substitutions is the permutation that RFC 1319 derives from the digits of π.
const md2Substitutions = "" +
	"\x29\x2e\x43\xc9\xa2\xd8\x7c\x01\x3d\x36\x54\xa1\xec\xf0\x06\x13\x62\xa7\x05\xf3\xc0\xc7\x73\x8c\x98\x93\x2b\xd9\xbc\x4c\x82\xca" +
	"\x1e\x9b\x57\x3c\xfd\xd4\xe0\x16\x67\x42\x6f\x18\x8a\x17\xe5\x12\xbe\x4e\xc4\xd6\xda\x9e\xde\x49\xa0\xfb\xf5\x8e\xbb\x2f\xee\x7a" +
	"\xa9\x68\x79\x91\x15\xb2\x07\x3f\x94\xc2\x10\x89\x0b\x22\x5f\x21\x80\x7f\x5d\x9a\x5a\x90\x32\x27\x35\x3e\xcc\xe7\xbf\xf7\x97\x03" +
	"\xff\x19\x30\xb3\x48\xa5\xb5\xd1\xd7\x5e\x92\x2a\xac\x56\xaa\xc6\x4f\xb8\x38\xd2\x96\xa4\x7d\xb6\x76\xfc\x6b\xe2\x9c\x74\x04\xf1" +
	"\x45\x9d\x70\x59\x64\x71\x87\x20\x86\x5b\xcf\x65\xe6\x2d\xa8\x02\x1b\x60\x25\xad\xae\xb0\xb9\xf6\x1c\x46\x61\x69\x34\x40\x7e\x0f" +
	"\x55\x47\xa3\x23\xdd\x51\xaf\x3a\xc3\x5c\xf9\xce\xba\xc5\xea\x26\x2c\x53\x0d\x6e\x85\x28\x84\x09\xd3\xdf\xcd\xf4\x41\x81\x4d\x52" +
	"\x6a\xdc\x37\xc8\x6c\xc1\xab\xfa\x24\xe1\x7b\x08\x0c\xbd\xb1\x4a\x78\x88\x95\x8b\xe3\x63\xe8\x6d\xe9\xcb\xd5\xfe\x3b\x00\x1d\x39" +
	"\xf2\xef\xb7\x0e\x66\x58\xd0\xe4\xa6\x77\x72\xf8\xeb\x75\x4b\x0a\x31\x44\x50\xb4\x8f\xed\x1f\x1a\xdb\x99\x8d\x33\x9f\x11\x83\x14"

// md2 is here because NiFi offers it and Go does not. It is slow enough to need checkpoints.
func md2(data []byte, checkpoint func()) []byte {
	const size = 16
	var state [3 * size]byte
	absorb := func(block []byte) {
		for i, b := range block {
			state[size+i], state[2*size+i] = b, b^state[i]
		}
		carry := byte(0)
		for round := range byte(18) {
			for i := range state {
				state[i] ^= md2Substitutions[carry]
				carry = state[i]
			}
			carry += round
		}
	}
	missing := size - len(data)%size
	var checksum [size]byte
	blocks := 0
	for block := range slices.Chunk(append(data, bytes.Repeat([]byte{byte(missing)}, missing)...), size) {
		for i, b := range block {
			checksum[i] ^= md2Substitutions[b^checksum[(i+size-1)%size]]
		}
		absorb(block)
		if blocks++; blocks%4096 == 0 {
			checkpoint()
		}
	}
	absorb(checksum[:])
	return state[:size]
}
