package text

import (
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
	charset, err := findCharset(name)
	if err != nil {
		return nil, err
	}
	const mostGrowth = 4
	call.Use(mostGrowth * len(input))
	defer call.Use(-mostGrowth * len(input))
	output, err := run(charset.Encoding, input)
	if err != nil {
		return nil, charset.lacksCharacter()
	}
	return answer.Bytes(output), nil
}

// charset converts streams. UTF-8 passes as it is, so that malformed bytes survive.
type charset struct {
	encoding.Encoding
	name string
}

func findCharset(name string) (charset, error) {
	found, known := flow.FindCharset(name)
	if !known {
		return charset{}, host.Errorf(hostabi.Invalid, "%q is not a known character set", name)
	}
	return charset{found, name}, nil
}

func (c charset) isUTF8() bool { return c.Encoding == unicode.UTF8 }

func (c charset) lacksCharacter() error {
	return host.Errorf(hostabi.Invalid, "the text has a character that %s lacks", c.name)
}

func (c charset) reader(from io.Reader) io.Reader {
	if c.isUTF8() {
		return from
	}
	return transform.NewReader(from, c.NewDecoder())
}

// writer fails only for a character that the set lacks, if it writes to a FlowFile.
func (c charset) writer(to io.Writer) io.WriteCloser {
	if c.isUTF8() {
		return unconverted{to}
	}
	return transform.NewWriter(to, c.NewEncoder())
}

type unconverted struct{ io.Writer }

func (unconverted) Close() error { return nil }
