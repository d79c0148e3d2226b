package standard_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
)

// outcome runs a processor with both usual relationships on one FlowFile.
func outcome(rig *flowtest.Rig, kind, properties, port string, input flowtest.File) flowtest.File {
	run(rig, step(kind, properties, "success", "failure"), input)
	return rig.Receive(port, 1)[0]
}

func TestModifyBytes(t *testing.T) {
	large := strings.Repeat("0123456789", 20_000)
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("ModifyBytes", `Start Offset: "${cut} B", End Offset: 1 B`, "success"),
			file("abcde", "cut", "2"), file("abc", "cut", "2"), file("abc", "cut", "9"), file(large, "cut", "70001"))
		requireReceived(t, rig, "success", "cd", "", "", large[70001:len(large)-1])
		run(rig, step("ModifyBytes", "Remove All Content: true", "success"), file("abc"))
		requireReceived(t, rig, "success", "")
	})
}

func TestEveryCompressionIsUndoneByItsType(t *testing.T) {
	text := strings.Repeat("the same line again\n", 500)
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		var packed []flowtest.File
		for _, format := range []string{"gzip", "deflate", "bzip2", "xz-lzma2", "lzma", "snappy", "snappy framed", "zstd", "brotli"} {
			got := outcome(rig, "CompressContent", "Update Filename: true, Compression Format: "+format, "success", file(text, "filename", "a"))
			require.Less(t, len(got.Content), len(text)/4, format)
			packed = append(packed, file(got.Content, "filename", got.Attributes["filename"], "mime.type", got.Attributes["mime.type"]))
		}
		require.Equal(t, strings.Fields("a.gz a.zlib a.bz2 a.xz a.lzma a.snappy a.sz a.zst a.br"), flowtest.Values(packed, "filename"))
		run(rig, step("CompressContent", "Mode: decompress, Update Filename: true", "success", "failure"), packed...)
		for _, got := range rig.Receive("success", len(packed)) {
			require.Equal(t, text, got.Content)
			require.Equal(t, "a", got.Attributes["filename"])
			require.NotContains(t, got.Attributes, "mime.type")
		}

		cut := packed[0].Content[:len(packed[0].Content)-1]
		rig.SendAll("in", file("plain", "mime.type", "text/plain"), file("untyped"), file("lz4", "mime.type", "application/x-lz4-framed"), file(cut, "mime.type", "application/gzip"))
		requireReceived(t, rig, "success", "plain")
		requireReceived(t, rig, "failure", "untyped", "lz4", cut)
	})
}

func TestABombFailsAloneAndUnchanged(t *testing.T) {
	t.Parallel()
	bomb := func(mebibytes int) string {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err := packer.Write(make([]byte, 1<<20))
		require.NoError(t, err)
		require.NoError(t, packer.Close())
		return strings.Repeat(packed.String(), mebibytes)
	}
	const unpack = "Mode: decompress, Compression Format: gzip"
	rig := flowtest.New(t).Neighbour("small", engine.TenantConfig{DiskBytes: 16 << 20})
	run(rig, step("CompressContent", unpack, "success", "failure"), file(bomb(20)), file(bomb(3)))
	requireReceived(t, rig, "failure", bomb(20))
	require.Len(t, rig.Receive("success", 1)[0].Content, 3<<20)
	require.Equal(t, bomb(3), outcome(rig, "CompressContent", unpack+", Maximum Decompressed Size: 2 MB", "failure", file(bomb(3))).Content)
}

func TestEncodeContent(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		for _, c := range [][4]string{
			{"", "foobar!", "success", "Zm9vYmFyIQ=="},
			{"Line Output Mode: MULTIPLE_LINES, Encoded Line Length: 10", "foobar!", "success", "Zm9vYmFy\nIQ==\n"},
			{"Encoding: hex", "\xfa\x01", "success", "FA01"},
			{"Mode: Decode, Encoding: base32", "MZXW6===\n", "success", "foo"},
			{"Mode: Decode", "Zm9v!", "failure", "Zm9v!"},
		} {
			require.Equal(t, c[3], outcome(rig, "EncodeContent", c[0], c[2], file(c[1])).Content, c[0])
		}
	})
}

func TestCryptographicHashContent(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		got := outcome(rig, "CryptographicHashContent", "", "success", file("abc"))
		require.Equal(t, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", got.Attributes["content_SHA-256"])
		require.Equal(t, "abc", got.Content)
		got = outcome(rig, "CryptographicHashContent", "hash_algorithm: MD5", "success", file(""))
		require.Equal(t, "d41d8cd98f00b204e9800998ecf8427e", got.Attributes["content_MD5"])
		require.NotContains(t, outcome(rig, "CryptographicHashContent", "fail_when_empty: true", "failure", file("")).Attributes, "content_SHA-256")
	})
}

func TestConvertCharacterSet(t *testing.T) {
	const toLatin = `Input Character Set: UTF-8, Output Character Set: ISO-8859-1`
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		require.Equal(t, "é北", outcome(rig, "ConvertCharacterSet", toLatin+", Bad Character Strategy: route to failure", "failure", file("é北")).Content)
		run(rig, step("ConvertCharacterSet", toLatin+", Bad Character Strategy: replace", "success"), file("é北"))
		requireReceived(t, rig, "success", "\xe9?")
		run(rig, step("ConvertCharacterSet", `Input Character Set: "${from}", Output Character Set: UTF-8`, "success"),
			file("a\n\xe9", "from", "UTF-8"), file("\x80", "from", "windows-1252"))
		requireReceived(t, rig, "success", "€")
		require.Contains(t, rig.Logs(), "line 2: the content is not valid UTF-8")
	})
}

func TestWhatNiFiHasAndWeirLacksIsRefusedByName(t *testing.T) {
	t.Parallel()
	rig := flowtest.New(t)
	for _, c := range [][3]string{
		{"CompressContent", "Compression Format: snappy-hadoop, Mode: decompress", "snappy-hadoop cannot be decompressed"},
		{"CryptographicHashContent", "Hash Algorithm: MD2", "MD2"},
	} {
		require.ErrorContains(t, rig.Problems(step(c[0], c[1], "success", "failure")), c[2])
	}
}
