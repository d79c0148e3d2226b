package content

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
)

var (
	// A decoder writes this for what is malformed.
	replacementCharacter = []byte("\uFFFD")
	questionMark         = []byte("?")
	lineFeed             = []byte("\n")
)

func findCharset(name string) (encoding.Encoding, error) {
	// Browsers map the sets that they refuse to one that discards the text.
	if charset, known := flow.FindCharset(strings.TrimSpace(name)); known && charset != encoding.Replacement {
		return charset, nil
	}
	return nil, host.Errorf(hostabi.Invalid, "%.40q is not a known character set", name)
}

func recode(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	target, source := arguments.Handle(), arguments.Handle()
	r := recoder{fromName: arguments.Text(), toName: arguments.Text(), replaces: arguments.Bool(), line: 1}
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	from, err := findCharset(r.fromName)
	if err != nil {
		return nil, err
	}
	to, err := findCharset(r.toName)
	if err != nil {
		return nil, err
	}
	s, giveBack := borrow(call)
	defer giveBack()
	r.scratch, r.from, r.decoder, r.encoder, r.to = s, from, from.NewDecoder(), to.NewEncoder(), call.Writer(target)
	if content := call.Content(source); content.Size() > 0 { // or UTF-16 would get a byte order mark
		err = s.eachPiece(call, content, r.take)
	}
	return answer, err
}

type recoder struct {
	*scratch
	fromName, toName string
	from             encoding.Encoding
	decoder, encoder transform.Transformer
	to               io.Writer
	replaces, begun  bool
	// line is where the text in hand starts.
	line int
}

func (r *recoder) take(piece []byte, last bool) (used int, err error) {
	for {
		size, read, status := r.decoder.Transform(r.middle[:], piece[used:], last)
		text := r.middle[:size]
		if first := bytes.Index(text, replacementCharacter); first >= 0 && bytes.Count(text, replacementCharacter) > r.spelledOut(piece[used:used+read]) {
			if !r.replaces {
				return 0, r.fault(text[:first], "the content is not valid %s", r.fromName)
			}
			text = bytes.ReplaceAll(text, replacementCharacter, questionMark)
		}
		full := errors.Is(status, transform.ErrShortDst)
		if err := r.encode(text, last && !full); err != nil {
			return 0, err
		}
		r.line += bytes.Count(text, lineFeed)
		if used += read; status == nil || errors.Is(status, transform.ErrShortSrc) && !last {
			return used, nil
		} else if !full {
			return 0, r.fault(nil, "the content is not valid %s", r.fromName)
		}
	}
}

// spelledOut counts the replacement characters that the input itself has.
func (r *recoder) spelledOut(input []byte) (count int) {
	one, err := r.from.NewEncoder().Bytes(replacementCharacter)
	if err != nil {
		return 0
	}
	if isUTF16 := bytes.HasSuffix(one, []byte{0xFF, 0xFD}) || bytes.HasSuffix(one, []byte{0xFD, 0xFF}); !isUTF16 {
		return bytes.Count(input, one)
	}
	for unit := range slices.Chunk(input, 2) { // a byte order mark may have turned them
		if string(unit) == "\xFF\xFD" || string(unit) == "\xFD\xFF" {
			count++
		}
	}
	return count
}

func (r *recoder) encode(text []byte, last bool) error {
	for done := 0; ; {
		size, read, status := r.encoder.Transform(r.out[:], text[done:], last)
		if _, err := r.to.Write(r.out[:size]); err != nil {
			return err
		}
		done, r.begun = done+read, r.begun || read > 0
		if status == nil {
			return nil
		} else if errors.Is(status, transform.ErrShortDst) {
			continue
		}
		lacking, width := utf8.DecodeRune(text[done:])
		switch {
		case lacking == '\uFEFF' && !r.begun: // a byte order mark is not part of the text
			done += width
		case r.replaces && lacking != '?' && width > 0:
			done += width - 1
			text[done] = '?'
		default:
			return r.fault(text[:done], "%s lacks the character %#U", r.toName, lacking)
		}
	}
}

func (r *recoder) fault(before []byte, format string, values ...any) error {
	return host.Errorf(hostabi.Invalid, "line %d: "+format, append([]any{r.line + bytes.Count(before, lineFeed)}, values...)...)
}
