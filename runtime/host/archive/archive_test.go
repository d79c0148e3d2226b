package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flowfilev3"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
)

const most = 1 << 20

// unpack gives each entry as "path/filename=content".
func unpack(t *testing.T, format, archive string) (entries []string, err error) {
	t.Helper()
	call := hosttest.New(t, host.Access{}, Operations(clockwork.NewFakeClock()))
	if _, err = call.Run("archive.open", call.Add(archive), format, most, "", "UTF-8", "", false); err != nil {
		return nil, err
	} else if _, err = call.Run("archive.check"); err != nil {
		return nil, err
	}
	for {
		answer, err := call.Run("archive.next")
		if errors.Is(err, hostabi.NotFound) {
			return entries, nil
		}
		require.NoError(t, err, "after the check")
		offset, size, attributes := answer.Int(), answer.Int(), map[string]string{}
		for answer.More() {
			key := answer.Text()
			attributes[key] = answer.Text()
		}
		name := path.Join(strings.TrimPrefix(attributes["path"], "/"), attributes["filename"])
		if target := call.Add(""); offset < 0 {
			_, err = call.Run("archive.extract", target)
			require.NoError(t, err, "after the check")
			entries = append(entries, name+"="+call.Written(target))
		} else {
			entries = append(entries, name+"="+archive[offset:offset+size])
		}
	}
}

func pack(t *testing.T, format string, namesAndContents ...string) string {
	t.Helper()
	call := hosttest.New(t, host.Access{}, Operations(clockwork.NewFakeClock()))
	target := call.Add("")
	arguments := []any{target, format, 1}
	for i := 0; i < len(namesAndContents); i += 2 {
		arguments = append(arguments, call.Add(namesAndContents[i+1]), namesAndContents[i], -1, -1)
	}
	_, err := call.Run("archive.write", arguments...)
	require.NoError(t, err)
	return call.Written(target)
}

func tarOf(t *testing.T, headers ...tar.Header) string {
	t.Helper()
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	for _, header := range headers {
		require.NoError(t, writer.WriteHeader(&header))
		_, _ = writer.Write(bytes.Repeat([]byte("x"), int(header.Size)))
	}
	require.NoError(t, writer.Close())
	return out.String()
}

func TestWhatIsPackedUnpacksAndDamageNeverPassesTheCheck(t *testing.T) {
	long, large := "d/"+strings.Repeat("é", 100), strings.Repeat("0123456789", 500)
	var stream strings.Builder
	for name, content := range map[string]string{"a": large, "b": ""} {
		require.NoError(t, flowfilev3.Write(&stream, map[string]string{"filename": name}, int64(len(content)), strings.NewReader(content)))
	}
	v1 := func(name, content string) string {
		return pack(t, "tar", "flowfile.attributes", `<properties><entry key="filename">`+name+`</entry></properties>`, "flowfile.content", content)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, sample := range []struct {
		format, archive string
		want            []string
	}{
		{"tar", pack(t, "tar", long, large) + strings.Repeat("\x00", 2048) + pack(t, "tar", "b", ""), []string{long + "=" + large, "b="}},
		{"zip", pack(t, "zip", long, large, "b", ""), []string{long + "=" + large, "b="}},
		{"flowfile-v3", stream.String(), []string{"a=" + large, "b="}},
		{"flowfile-v1", v1("a", "1") + v1("b", "2"), []string{"a=1", "b=2"}},
	} {
		entries, err := unpack(t, sample.format, sample.archive)
		require.NoError(t, err)
		require.ElementsMatch(t, sample.want, entries)
		for range 300 {
			damaged := []byte(sample.archive)
			damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
			for _, archive := range []string{string(damaged), sample.archive[:random.IntN(len(damaged))]} {
				if _, err := unpack(t, sample.format, archive); err != nil {
					require.True(t, errors.Is(err, hostabi.Invalid) || errors.Is(err, hostabi.Limit), err)
				}
			}
		}
	}
}

func TestNoNameLeadsOut(t *testing.T) {
	parts, random, refused := []string{"..", ".", "/", `\`, "a", "C:", "//"}, rand.New(rand.NewPCG(3, 4)), 0
	for range 1000 {
		var name string
		for range 1 + random.IntN(6) {
			name += parts[random.IntN(len(parts))]
		}
		entries, err := unpack(t, "tar", tarOf(t, tar.Header{Name: name + "f", Typeflag: tar.TypeReg}))
		if err != nil {
			require.ErrorContains(t, err, "lead out")
			refused++
		} else {
			require.True(t, filepath.IsLocal(entries[0]) && !strings.Contains(entries[0], `\`), "%q gave %q", name, entries[0])
		}
	}
	assert.InDelta(t, 250, refused, 240)
}

func TestLinks(t *testing.T) {
	file, link := tar.Header{Name: "a", Size: 2}, tar.Header{Name: "b", Typeflag: tar.TypeLink, Linkname: "a"}
	entries, err := unpack(t, "tar", tarOf(t, file, link, tar.Header{Name: "c", Typeflag: tar.TypeSymlink, Linkname: "/etc/passwd"}))
	require.NoError(t, err)
	assert.Equal(t, []string{"a=xx", "b=xx", "c="}, entries)

	_, err = unpack(t, "tar", tarOf(t, link))
	require.ErrorContains(t, err, "no plain file")
	file.Size = most / 2
	_, err = unpack(t, "tar", tarOf(t, file, link, link))
	require.ErrorIs(t, err, hostabi.Limit)
}

func TestOnlyGrowthIsLimited(t *testing.T) {
	large := strings.Repeat("x", most+1)
	_, err := unpack(t, "tar", pack(t, "tar", "a", large))
	require.NoError(t, err)
	_, err = unpack(t, "zip", pack(t, "zip", "a", large))
	require.ErrorIs(t, err, hostabi.Limit)
}

func TestAZipEntryIsHeldToWhatItDeclares(t *testing.T) {
	honest := pack(t, "zip", "a", strings.Repeat("x", 100_000))
	reader, err := zip.NewReader(strings.NewReader(honest), int64(len(honest)))
	require.NoError(t, err)
	for want, change := range map[string]func(*zip.FileHeader){
		"size is not the one": func(h *zip.FileHeader) { h.UncompressedSize64 = 10 },
		"overlap":             func(h *zip.FileHeader) { h.CompressedSize64 = 1 << 20 },
		"method 9":            func(h *zip.FileHeader) { h.Method = 9 },
		"is not UTF-8":        func(h *zip.FileHeader) { h.Name = "M\x81ller" },
	} {
		var out strings.Builder
		writer, header := zip.NewWriter(&out), reader.File[0].FileHeader
		change(&header)
		to, _ := writer.CreateRaw(&header)
		from, _ := reader.File[0].OpenRaw()
		_, _ = io.Copy(to, from)
		require.NoError(t, writer.Close())
		_, err := unpack(t, "zip", out.String())
		require.ErrorContains(t, err, want)
	}
}

func TestZstandardInZip(t *testing.T) {
	var out strings.Builder
	writer := zip.NewWriter(&out)
	writer.RegisterCompressor(zstd.ZipMethodWinZip, zstd.ZipCompressor())
	to, _ := writer.CreateHeader(&zip.FileHeader{Name: `d\a`, Method: zstd.ZipMethodWinZip})
	_, _ = to.Write([]byte("apple"))
	require.NoError(t, writer.Close())
	entries, err := unpack(t, "zip", out.String())
	require.NoError(t, err)
	assert.Equal(t, []string{"d/a=apple"}, entries)
}
