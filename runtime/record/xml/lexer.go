package xml

import (
	"bytes"
	"encoding/xml"
	"io"
	"slices"
)

// Kind is a kind of token.
type Kind int

// The kinds of token.
const (
	Start Kind = iota + 1
	End
	Text
	Comment
	Instruction
	directive
)

// Token is a piece of a document. The Space of a name is its prefix, and an
// instruction's target is its name. Its slices are stale after the next one.
type Token struct {
	Kind Kind
	Name xml.Name
	Attr []xml.Attr
	Text []byte
}

// lexer cuts a document into tokens. It takes plain tags and text straight from
// its buffer, which is several times as fast as encoding/xml. That reads all
// else from the same buffer, and so finds and words every mistake.
type lexer struct {
	source  tokenSource
	decoder *xml.Decoder
	token   Token
	// isAhead is set while the decoder holds a part of the next token.
	isAhead bool
	// isEmpty is set after a plain tag that also ends its element.
	isEmpty bool
	// lines counts the line breaks that the decoder has not seen.
	lines int
	// names spares allocating those that recur.
	names [64]string
}

func (l *lexer) position() int {
	line, _ := l.decoder.InputPos()
	return line + l.lines
}

func (l *lexer) advance() error {
	s := &l.source
	if s.start = s.at; l.isEmpty {
		l.token.Kind, l.isEmpty = End, false
		return nil
	}
	if !l.isAhead {
		if length := l.plain(s.buffer[s.at:]); length > 0 {
			s.at += length
			return nil
		}
	}
	token, err := l.decoder.RawToken()
	read := s.buffer[s.start:s.at]
	l.isAhead = false
	switch token := token.(type) {
	case xml.StartElement:
		l.token, l.isAhead = Token{Kind: Start, Name: token.Name, Attr: token.Attr}, bytes.HasSuffix(read, []byte("/>"))
	case xml.EndElement:
		l.token = Token{Kind: End, Name: token.Name}
	case xml.CharData:
		l.token, l.isAhead = Token{Kind: Text, Text: token}, bytes.HasSuffix(read, []byte("<"))
	case xml.Comment:
		l.token = Token{Kind: Comment, Text: token}
	case xml.ProcInst:
		l.token = Token{Kind: Instruction, Name: xml.Name{Local: token.Target}, Text: token.Inst}
	case xml.Directive:
		l.token = Token{Kind: directive, Text: token}
	}
	return err
}

// tokenSource keeps the text of the token that is being read, and counts what
// its entities may expand to.
type tokenSource struct {
	from  io.Reader
	meter *meter
	// buffer[start:at] is the token so far.
	buffer                   []byte
	start, at                int
	readBytes, longestEntity int
}

const mostReadBytes = 16 << 10

func (s *tokenSource) Read(into []byte) (n int, err error) {
	if s.at == len(s.buffer) {
		return s.from.Read(into)
	}
	n = copy(into, s.buffer[s.at:])
	s.at += n
	return n, nil
}

func (s *tokenSource) ReadByte() (byte, error) {
	for s.at == len(s.buffer) {
		if s.start > 0 {
			s.buffer = append(s.buffer[:0], s.buffer[s.start:]...)
		}
		s.buffer = slices.Grow(s.buffer, s.readBytes)
		s.start, s.at = 0, len(s.buffer)
		n, err := s.from.Read(s.buffer[s.at : s.at+s.readBytes])
		if s.buffer = s.buffer[:s.at+n]; n == 0 && err != nil {
			return 0, err
		}
		if s.longestEntity > 0 {
			s.meter.bytes += s.longestEntity * bytes.Count(s.buffer[s.at:], []byte{'&'})
		}
	}
	s.at++
	return s.buffer[s.at-1], nil
}
