package text

import (
	"golang.org/x/text/encoding"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
)

// maxConvertedBytes keeps a conversion, which cannot be interrupted, short.
const maxConvertedBytes = 16 << 20

func encode(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	return convert(call, arguments, answer, func(charset encoding.Encoding, text []byte) ([]byte, error) {
		return charset.NewEncoder().Bytes(text)
	})
}

func decode(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	return convert(call, arguments, answer, func(charset encoding.Encoding, data []byte) ([]byte, error) {
		return charset.NewDecoder().Bytes(data)
	})
}

func convert(
	call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields, run func(encoding.Encoding, []byte) ([]byte, error),
) (hostabi.Fields, error) {
	name, input := arguments.Text(), arguments.Bytes()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	if len(input) > maxConvertedBytes {
		return nil, host.Errorf(hostabi.Limit, "one call may convert at most %d bytes", maxConvertedBytes)
	}
	charset, known := flow.FindCharset(name)
	if !known {
		return nil, host.Errorf(hostabi.Invalid, "%q is not a known character set", name)
	}
	const mostGrowth = 4
	call.Use(mostGrowth * len(input))
	defer call.Use(-mostGrowth * len(input))
	output, err := run(charset, input)
	if err != nil {
		return nil, host.Errorf(hostabi.Invalid, "the text has a character that %s lacks", name)
	}
	return answer.Bytes(output), nil
}
