package content

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"hash"

	"golang.org/x/crypto/blake2b"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

var hashes = map[string]func() hash.Hash{
	"MD5": md5.New, "SHA-1": sha1.New,
	"SHA-224": sha256.New224, "SHA-256": sha256.New, "SHA-384": sha512.New384, "SHA-512": sha512.New,
	"SHA-512/224": sha512.New512_224, "SHA-512/256": sha512.New512_256,
	"SHA3-224": keccak(sha3.New224), "SHA3-256": keccak(sha3.New256), "SHA3-384": keccak(sha3.New384), "SHA3-512": keccak(sha3.New512),
	"BLAKE2-160": blake2(160), "BLAKE2-256": blake2(256), "BLAKE2-384": blake2(384), "BLAKE2-512": blake2(512),
}

func keccak(create func() *sha3.SHA3) func() hash.Hash { return func() hash.Hash { return create() } }

func blake2(bits int) func() hash.Hash {
	return func() hash.Hash {
		digest, _ := blake2b.New(bits/8, nil) // the size is valid
		return digest
	}
}

func hashContent(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	file, name := arguments.Handle(), arguments.Text()
	create, err := choose(arguments, "algorithm", name, hashes)
	if err != nil {
		return nil, err
	}
	s, giveBack := borrow(call)
	defer giveBack()
	digest := create()
	if err := s.eachPiece(call, call.Content(file), func(piece []byte, _ bool) (int, error) { return digest.Write(piece) }); err != nil {
		return nil, err
	}
	return answer.Bytes(hex.AppendEncode(s.out[:0], digest.Sum(s.middle[:0]))), nil
}
