package flowfilev3_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowfilev3"
)

const onePackage = "NiFiFF3\x00\x01\x00\x01k\x00\x02é\x00\x00\x00\x00\x00\x00\x00\x05hello"

type file struct {
	attributes map[string]string
	content    string
}

func readAll(source io.Reader, limit int) (files []file, err error) {
	for reader := flowfilev3.NewReader(source, limit); ; {
		attributes, _, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return files, err
		}
		content, err := io.ReadAll(reader)
		if err != nil {
			return files, err
		}
		files = append(files, file{attributes, string(content)})
	}
}

func TestWriteFollowsTheFormat(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, flowfilev3.Write(&out, map[string]string{"k": "é"}, 5, strings.NewReader("hello")))
	assert.Equal(t, onePackage, out.String())

	out.Reset()
	require.NoError(t, flowfilev3.Write(&out, map[string]string{"k": strings.Repeat("v", 65535)}, 0, nil))
	assert.Contains(t, out.String(), "k\xff\xff\x00\x00\xff\xffvvv")

	assert.ErrorContains(t, flowfilev3.Write(&out, nil, 6, strings.NewReader("hello")), "after 5 of 6 bytes")
}

func TestRandomStreamsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lengths := []int{0, 1, 300, 4096, 4097, 65534, 65535, 65536}
	text := func() string { return strings.Repeat("x", lengths[random.IntN(len(lengths))]) }
	for range 50 {
		var stream bytes.Buffer
		var want []file
		for range random.IntN(5) {
			next := file{map[string]string{}, text()}
			for i := range random.IntN(4) {
				next.attributes[strconv.Itoa(i)+text()] = text()
			}
			require.NoError(t, flowfilev3.Write(&stream, next.attributes, int64(len(next.content)), strings.NewReader(next.content)))
			want = append(want, next)
		}
		got, err := readAll(iotest.DataErrReader(iotest.HalfReader(&stream)), 1<<20)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestNextSkipsUnreadContent(t *testing.T) {
	reader := flowfilev3.NewReader(strings.NewReader(onePackage+onePackage), 100)
	for range 2 {
		_, size, err := reader.Next()
		require.NoError(t, err)
		assert.EqualValues(t, 5, size)
	}
	_, _, err := reader.Next()
	assert.ErrorIs(t, err, io.EOF)
}

func TestEveryCutIsAnError(t *testing.T) {
	for length := 1; length < len(onePackage); length++ {
		_, err := readAll(strings.NewReader(onePackage+onePackage[:length]), 100)
		require.ErrorIs(t, err, flowfilev3.ErrMalformed)
		require.ErrorContains(t, err, "FlowFile 2 is cut short")
	}
}

func TestBadStreamsNameTheirFault(t *testing.T) {
	for stream, fault := range map[string]string{
		"plain text": "does not begin with NiFiFF3",
		"NiFiFF3\xff\xff\xff\xff\xff\xff\x00\x00":         "without a name",
		"NiFiFF3\x00\x01\xff\xff\xff\xff\xff\xff":         "more than the limit of 100 B",
		"NiFiFF3\x00\x01\x00\x01\xff":                     "not UTF-8",
		"NiFiFF3\x00\x00\x80\x00\x00\x00\x00\x00\x00\x00": "negative size",
	} {
		_, err := readAll(strings.NewReader(stream), 100)
		assert.ErrorContains(t, err, fault)
	}
}
