package content

import (
	"bytes"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
)

const plenty = 1 << 30

// try also checks that the operation gives its memory back.
func try(t *testing.T, operation, input string, arguments ...any) (string, error) {
	t.Helper()
	call := hosttest.New(t, host.Access{}, Operations())
	file := call.Add(input)
	_, err := call.Run("content."+operation, append([]any{file, file}, arguments...)...)
	require.Zero(t, call.Memory)
	return call.Written(file), err
}

func must(t *testing.T, operation, input string, arguments ...any) string {
	t.Helper()
	output, err := try(t, operation, input, arguments...)
	require.NoError(t, err, "%s %v", operation, arguments)
	return output
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func TestCompressionRoundTripsAndNoticesDamage(t *testing.T) {
	for name, format := range codecs {
		if !format.CanUnpack() {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for i, text := range []string{"", noise(140_000), strings.Repeat("abc", 40_000)} {
				packed := must(t, "compress", text, name, []int{9, 0, 4}[i])
				require.True(t, text == must(t, "decompress", packed, name, len(text))) //nolint:testifylint // Equal would print them
			}
			const text = "some text, some text, and more"
			packed := must(t, "compress", text, name, 1)
			_, err := try(t, "decompress", packed, name, len(text)-1)
			require.ErrorIs(t, err, hostabi.Limit)
			for size := 1; size < len(packed); size++ {
				got, err := try(t, "decompress", packed[:size], name, plenty)
				if betweenBlocks := strings.HasPrefix(name, "snappy") && got == "" && err == nil; !betweenBlocks {
					require.ErrorIs(t, err, hostabi.Invalid, "cut at %d of %d", size, len(packed))
				}
			}
			if name != "deflate" {
				_, err = try(t, "decompress", packed+"and some more data", name, plenty)
				require.ErrorIs(t, err, hostabi.Invalid)
			}
		})
	}
}

func TestALaterStreamMayHaveALargerWindow(t *testing.T) {
	text := strings.Repeat("b", 200_000)
	var xzStream, zstdStream bytes.Buffer
	xzWriter, err := xz.WriterConfig{DictCap: 1 << 20}.NewWriter(&xzStream)
	require.NoError(t, err)
	zstdWriter, err := zstd.NewWriter(&zstdStream, zstd.WithWindowSize(8<<20))
	require.NoError(t, err)
	_, _ = xzWriter.Write([]byte(text))
	_, _ = zstdWriter.Write([]byte(text))
	require.NoError(t, xzWriter.Close())
	require.NoError(t, zstdWriter.Close())
	for name, later := range map[string]string{"xz": xzStream.String(), "zstd": zstdStream.String()} {
		require.Equal(t, "first"+text, must(t, "decompress", must(t, "compress", "first", name, 1)+later, name, plenty), name)
	}
}

func TestAHugeWindowIsRefused(t *testing.T) {
	for name, header := range map[string]string{
		"zstd": "\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00",
		"lzma": "\x5d\x00\x00\x00\x40\xff\xff\xff\xff\xff\xff\xff\xff\x00\x00\x00\x00\x00",
	} {
		_, err := try(t, "decompress", header, name, plenty)
		require.ErrorIs(t, err, hostabi.Limit, name)
	}
}

func TestSnappyAsJavaAndHadoopFrameIt(t *testing.T) {
	text := strings.Repeat("snappy ", 10_000)
	decoded, err := xerial.Decode([]byte(must(t, "compress", text, "snappy-java", 0)))
	require.NoError(t, err)
	require.Equal(t, text, string(decoded))
	theirs := string(xerial.Encode(nil, []byte(text)))
	require.Equal(t, text+text, must(t, "decompress", theirs+theirs, "snappy-java", plenty))
	require.Equal(t, text, must(t, "decompress", string(snappy.Encode(nil, []byte(text))), "snappy-java", plenty))
	require.Equal(t, "\x00\x00\x00\x02\x00\x00\x00\x04\x02\x04hi", must(t, "compress", "hi", "snappy-hadoop", 0))
}

func TestEncodingsAcrossPieces(t *testing.T) {
	for name, whole := range map[string]func([]byte) string{
		"base64": base64.StdEncoding.EncodeToString, "base32": base32.StdEncoding.EncodeToString,
		"hex": func(data []byte) string { return strings.ToUpper(hex.EncodeToString(data)) },
	} {
		for _, size := range []int{0, 1, 2, 4, 45, pieceBytes, 2*pieceBytes + 1} {
			data := noise(size)
			want := whole([]byte(data))
			require.Equal(t, want, must(t, "encode", data, name, 0))
			for _, width := range []int{alphabets[name].group, 72} {
				lines := must(t, "encode", data, name, width+1)
				require.Equal(t, want, strings.ReplaceAll(lines, "\n", ""))
				require.Equal(t, (len(want)+width-1)/width, strings.Count(lines, "\n"))
				require.Equal(t, data, must(t, "decode", lines, name))
			}
		}
	}
}

func TestDecodingTextAsPeopleWriteIt(t *testing.T) {
	for _, c := range [][3]string{{"base64", "YQ==Yg==", "ab"}, {"base64", " -_8\r\n", "\xfb\xff"}, {"base32", "mzxw6", "foo"}, {"hex", "fa 01\n", "\xfa\x01"}} {
		assert.Equal(t, c[2], must(t, "decode", c[1], c[0]))
	}
	for _, c := range [][3]string{{"base64", "YQ!", `"!" at byte 3`}, {"base64", "YWJjZ", "middle of a byte"}, {"base32", "MZX", "middle of a byte"}, {"hex", "abc", "middle of a byte"}} {
		_, err := try(t, "decode", c[1], c[0])
		assert.ErrorContains(t, err, c[2])
	}
}

func TestHashes(t *testing.T) {
	call := hosttest.New(t, host.Access{}, Operations())
	file := call.Add(strings.Repeat("a", 100_000))
	// These are from Python's hashlib.
	for name, start := range map[string]string{
		"MD5":     "1af6d6f2f682",
		"SHA-1":   "c4d4b3085118",
		"SHA-224": "c8eb6e0f37ce", "SHA-256": "6d1cf22d7cc0", "SHA-384": "2e4f5d0c9772", "SHA-512": "c7664ff18bbe",
		"SHA-512/224": "641b322ee7f0", "SHA-512/256": "e80ca5088489",
		"SHA3-224": "77ac9b799bf0", "SHA3-256": "7c772c3f1ef6", "SHA3-384": "bc8b2107feb6", "SHA3-512": "94e545bc65b8",
		"BLAKE2-160": "8370669a4e4f", "BLAKE2-256": "b717c86cf745", "BLAKE2-384": "cb31bda24cce", "BLAKE2-512": "fe89a110a412",
	} {
		answer, err := call.Run("content.hash", file, name)
		require.NoError(t, err)
		assert.Equal(t, start, answer.Text()[:len(start)], name)
	}
	_, err := call.Run("content.hash", file, "MD2")
	require.ErrorIs(t, err, hostabi.Invalid)
}

func TestRecodingAcrossPieces(t *testing.T) {
	for charset, line := range map[string]string{"UTF-16": "a€😀\uFFFD\n", "GB18030": "北a\uFFFD\n", "ISO-2022-JP": "a\n日本語", "windows-1252": "€"} {
		text := strings.Repeat(line, 70_000)
		require.True(t, text == must(t, "recode", must(t, "recode", text, "UTF-8", charset, false), charset, "UTF-8", false), charset) //nolint:testifylint // Equal would print them
	}
	require.Empty(t, must(t, "recode", "", "UTF-8", "UTF-16", false))
	require.Equal(t, "\xe9", must(t, "recode", "\uFEFFé", "UTF-8", "ISO-8859-1", false))
}

func TestBadCharactersAreNamedOrReplaced(t *testing.T) {
	for _, c := range []struct{ from, to, input, replaced, message string }{
		{"UTF-8", "US-ASCII", "a\nb\né😀", "a\nb\n??", "line 3: US-ASCII lacks the character U+00E9 'é'"},
		{"UTF-8", "UTF-16BE", "\xffa", "\x00?\x00a", "line 1: the content is not valid UTF-8"},
		{"UTF-16LE", "UTF-8", "a\x00\n\x00b", "a\n?", "line 2: the content is not valid UTF-16LE"},
		{"US-ASCII", "UTF-8", strings.Repeat("\n", 70_000) + "\x80", strings.Repeat("\n", 70_000) + "?", "line 70001: "},
	} {
		assert.Equal(t, c.replaced, must(t, "recode", c.input, c.from, c.to, true))
		_, err := try(t, "recode", c.input, c.from, c.to, false)
		assert.ErrorContains(t, err, c.message)
	}
}
