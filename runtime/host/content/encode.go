package content

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"io"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// alphabet is a way to write bytes as text.
type alphabet struct {
	// bits is what a symbol holds, and group how many symbols make whole bytes.
	bits, group int
	encode      func(dst, src []byte) []byte
	// decode takes symbols without padding.
	decode func(dst, src []byte) ([]byte, error)
	// symbols gives each byte's usual spelling, or else one of the marks below.
	symbols [256]byte
}

const (
	foreign byte = iota
	blank
	padding
)

const (
	digits  = "0123456789"
	letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var alphabets = map[string]*alphabet{
	"base64": {
		6, 4, base64.StdEncoding.AppendEncode, base64.RawStdEncoding.AppendDecode,
		spellings(letters+strings.ToLower(letters)+digits+"+/", "-_=", "+/"+string(padding)),
	},
	"base32": {
		5, 8, base32.StdEncoding.AppendEncode, base32.StdEncoding.WithPadding(base32.NoPadding).AppendDecode,
		spellings(letters+digits[2:8], strings.ToLower(letters)+"=", letters+string(padding)),
	},
	"hex": {4, 2, appendUpperHex, hex.AppendDecode, spellings(digits+"ABCDEFabcdef", "", "")},
}

func spellings(usual, others, meanings string) (symbols [256]byte) {
	for _, c := range []byte(" \t\r\n") {
		symbols[c] = blank
	}
	for _, c := range []byte(usual) {
		symbols[c] = c
	}
	for i, c := range []byte(others) {
		symbols[c] = meanings[i]
	}
	return symbols
}

func appendUpperHex(dst, src []byte) []byte {
	const symbols = digits + "ABCDEF"
	for _, c := range src {
		dst = append(dst, symbols[c>>4], symbols[c&15])
	}
	return dst
}

func encode(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	target, source, name, width := arguments.Handle(), arguments.Handle(), arguments.Text(), arguments.Int()
	ending := "\n"
	if arguments.More() && arguments.Bool() {
		ending = "\r\n"
	}
	a, err := choose(arguments, "encoding", name, alphabets)
	if err != nil {
		return nil, err
	}
	s, giveBack := borrow(call)
	defer giveBack()
	out, column := call.Writer(target), int64(0)
	width -= width % int64(a.group)
	return answer, s.eachPiece(call, call.Content(source), func(piece []byte, last bool) (int, error) {
		text := a.encode(s.middle[:0], piece)
		if width > 0 {
			lines := s.out[:0]
			for len(text) > 0 {
				n := min(width-column, int64(len(text)))
				lines, text, column = append(lines, text[:n]...), text[n:], (column+n)%width
				if column == 0 || last && len(text) == 0 {
					lines = append(lines, ending...)
				}
			}
			text = lines
		}
		_, err := out.Write(text)
		return len(piece), err
	})
}

func decode(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	target, source, name := arguments.Handle(), arguments.Handle(), arguments.Text()
	a, err := choose(arguments, "encoding", name, alphabets)
	if err != nil {
		return nil, err
	}
	s, giveBack := borrow(call)
	defer giveBack()
	d := decoder{alphabet: a, name: name, to: call.Writer(target), pending: s.middle[:0], decoded: s.out[:0]}
	return answer, s.eachPiece(call, call.Content(source), d.take)
}

type decoder struct {
	*alphabet
	name             string
	to               io.Writer
	pending, decoded []byte
	offset           int64
}

func (d *decoder) take(piece []byte, last bool) (int, error) {
	pending := d.pending
	for i, c := range piece {
		switch symbol := d.symbols[c]; {
		case symbol > padding:
			pending = append(pending, symbol)
		case symbol == foreign:
			return 0, host.Errorf(hostabi.Invalid, "the content is not %s: it has %q at byte %d", d.name, piece[i:i+1], d.offset+int64(i)+1)
		case symbol == padding: // another text may follow
			if err := d.convert(pending); err != nil {
				return 0, err
			}
			pending = pending[:0]
		}
	}
	ready := len(pending)
	if !last {
		ready -= ready % d.group
	}
	if err := d.convert(pending[:ready]); err != nil {
		return 0, err
	}
	_, err := d.to.Write(d.decoded)
	d.pending, d.decoded = pending[:copy(pending, pending[ready:])], d.decoded[:0]
	d.offset += int64(len(piece))
	return len(piece), err
}

func (d *decoder) convert(symbols []byte) (err error) {
	if len(symbols)*d.bits%8 >= d.bits {
		return host.Errorf(hostabi.Invalid, "the content is not %s: it ends in the middle of a byte", d.name)
	}
	d.decoded, err = d.decode(d.decoded, symbols)
	return err
}
