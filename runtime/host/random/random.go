// Package random writes pseudo-random content for guests.
package random

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// Operations returns the service.
func Operations() host.Operations { return host.Operations{"random.write": write} }

const chunkSize = 64 << 10

func write(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	file, length, seed, alphabet := arguments.Handle(), arguments.Int(), arguments.Int(), arguments.Bytes()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	if length < 0 || len(alphabet) > 256 {
		return nil, host.Errorf(hostabi.Invalid, "cannot write %d random bytes from an alphabet of %d", length, len(alphabet))
	}
	source := rand.NewPCG(uint64(seed), 0)
	buffer := make([]byte, min(length, chunkSize)+8)
	for out := call.Writer(file); length > 0; length -= chunkSize {
		call.Checkpoint()
		chunk := buffer[:min(length, chunkSize)]
		for i := 0; i < len(chunk); i += 8 {
			binary.LittleEndian.PutUint64(buffer[i:], source.Uint64())
		}
		if len(alphabet) > 0 {
			for i, c := range chunk {
				chunk[i] = alphabet[int(c)*len(alphabet)>>8]
			}
		}
		if _, err := out.Write(chunk); err != nil {
			return nil, err
		}
	}
	return answer, nil
}
