package xml

import (
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// trace lists each token with its line, and then the error that ended them.
func trace(document string, readBytes int, takesPlain bool) (tokens []string) {
	l := &lexer{source: tokenSource{from: strings.NewReader(document), readBytes: readBytes}}
	for l.decoder = xml.NewDecoder(&l.source); ; {
		l.isAhead = l.isAhead || !takesPlain
		if err := l.advance(); err != nil {
			if fault, ok := err.(*xml.SyntaxError); ok { //nolint:errorlint // the decoder wraps none
				fault.Line = l.position()
			}
			return append(tokens, err.Error())
		}
		parts := map[Kind][]any{Start: {l.token.Name, l.token.Attr}, End: {l.token.Name}}[l.token.Kind]
		if parts == nil {
			parts = []any{l.token.Text}
		}
		tokens = append(tokens, fmt.Sprintf("%d: %d %q", l.position(), l.token.Kind, parts))
	}
}

func TestPlainTokensAreReadAsTheLibraryReadsThem(t *testing.T) {
	usual := []string{"<a>", "</a>", "<p:b-1/>", "<a x=\"1\"\n p:y='é' >", "<_c z='' />", "text", "\n ", "\r\n", "é😀", "&amp;", "<![CDATA[<]]>", "<!--c-->", "<?p i?>"}
	odd := append(strings.Fields(`< > / </ <a <1 <: : a:b: = " ' x=" ] ]]> & é . -`), " ", "\r", "\t", "\x00", "\x7f", "\xff", "\uffff", "\ufffd", "\xed\xa0\x80")
	random := rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		document := "<r>"
		for range random.IntN(10) {
			document += usual[random.IntN(len(usual))]
		}
		for range random.IntN(3) {
			at := random.IntN(len(document) + 1)
			document = document[:at] + odd[random.IntN(len(odd))] + document[at:]
		}
		require.Equal(t, trace(document, 100, false), trace(document, 1+random.IntN(100), true), "%q", document)
	}
}
