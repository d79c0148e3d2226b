// Package packed is the form in which a built-in module is embedded: a zstd
// file that starts with a skippable frame holding the module's digest.
package packed

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
)

const (
	skippableFrame = 0x184D2A50
	headerBytes    = 8
)

// Pack compresses a module. The same module always gives the same bytes.
func Pack(wasm []byte) ([]byte, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(wasm)
	header := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, skippableFrame), sha256.Size)
	return encoder.EncodeAll(wasm, append(header, digest[:]...)), encoder.Close()
}

// Save packs a module into a file, which it replaces whole by a rename from a
// scratch directory on the same disk.
func Save(wasm []byte, scratch, target string) error {
	compressed, err := Pack(wasm)
	if err != nil {
		return err
	}
	staged := filepath.Join(scratch, filepath.Base(target))
	if err := os.WriteFile(staged, compressed, 0o644); err != nil { //nolint:gosec // a source file
		return err
	}
	return os.Rename(staged, target)
}

// Digest gives the packed module's digest as the sandbox spells it.
func Digest(packed []byte) (string, error) {
	if len(packed) < headerBytes+sha256.Size || binary.LittleEndian.Uint32(packed) != skippableFrame {
		return "", errors.New("an embedded module is damaged; run make guests scripts")
	}
	return "sha256:" + hex.EncodeToString(packed[headerBytes:][:sha256.Size]), nil
}

// Unpack returns the module.
func Unpack(packed []byte) ([]byte, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(packed, nil)
}
