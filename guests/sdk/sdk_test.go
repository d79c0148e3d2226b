//go:build !wasm

package sdk_test

import (
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

func processor(trigger sdk.Trigger, relationships ...string) sdk.Processor {
	p := sdk.Processor{Descriptor: sdk.Descriptor{Type: "Test"}, Trigger: trigger}
	for _, name := range relationships {
		p.Relationships = append(p.Relationships, sdk.Relationship{Name: name})
	}
	return p
}

func trigger(t *testing.T, guest sdk.EntryPoints) int {
	t.Helper()
	require.Zero(t, guest.Start(0, 1))
	return int(guest.Trigger(0, 1))
}

// rejectBad copies content, and then fails if it was "bad". It drops "nothing".
func rejectBad(in io.Reader, out io.Writer) error {
	content, err := io.ReadAll(in)
	if err != nil || string(content) == "nothing" {
		return err
	}
	if _, err = io.WriteString(out, "<"+string(content)+">"); string(content) == "bad" {
		return errors.New("it is bad")
	}
	return err
}

func TestTransformSendsAFailureOnUnchanged(t *testing.T) {
	host, guest := attach(processor(sdk.Transform(rejectBad), sdk.Success, sdk.Failure), "a", "bad", "nothing", "")
	assert.Zero(t, trigger(t, guest))
	assert.Equal(t, []string{"success: <a>", "failure: bad", "success: ", "success: <>"}, host.outcomes())
	assert.Equal(t, []string{"log 4 FlowFile id1 goes to failure: it is bad"}, host.events)
}

func TestWithoutAFailureRelationshipAnErrorFailsTheTrigger(t *testing.T) {
	host, guest := attach(processor(sdk.Transform(rejectBad), sdk.Success), "bad", "a")
	assert.Equal(t, 1, trigger(t, guest))
	assert.Equal(t, "it is bad", host.reply)
	assert.Equal(t, 1, host.taken)
}

func TestContentReadsAsAnyReaderDoes(t *testing.T) {
	for _, size := range []int{0, 1, 32 << 10, 32<<10 + 1, 100_000} {
		content := strings.Repeat("0123456", size/7+1)[:size]
		attach(processor(nil), content)
		file := sdk.FlowFile(1)
		require.NoError(t, iotest.TestReader(file.Reader(), []byte(content)))
		require.NoError(t, iotest.TestReader(io.NewSectionReader(file, 0, int64(size)), []byte(content)))
		_, err := file.ReadAt(make([]byte, 1), int64(size)+1)
		require.ErrorIs(t, err, io.EOF)

		var copied strings.Builder
		n, err := io.Copy(&copied, file.Reader())
		require.NoError(t, err)
		assert.EqualValues(t, size, n)
		assert.Equal(t, content, copied.String())
	}
}

// stingyWriter takes three bytes and then fails.
type stingyWriter struct{}

func (stingyWriter) Write([]byte) (int, error) { return 3, io.ErrClosedPipe }

func TestCopyingCountsOnlyWhatWasWritten(t *testing.T) {
	attach(processor(nil), "some content")
	n, err := io.Copy(stingyWriter{}, sdk.FlowFile(1).Reader())
	require.ErrorIs(t, err, io.ErrClosedPipe)
	assert.EqualValues(t, 3, n)
}

func TestTheHotPathDoesNotAllocate(t *testing.T) {
	long := strings.Repeat("x", 10_000)
	for name, run := range map[string]sdk.Trigger{
		"Transform": sdk.Transform(func(in io.Reader, out io.Writer) error {
			_, err := io.Copy(out, in)
			return err
		}),
		"Each": sdk.Each(func(s sdk.Session, file sdk.FlowFile) (string, error) {
			value, _ := file.AttributeBytes("uuid")
			file.SetAttributeBytes("copy", value)
			file.AttributeBytes("missing")
			_, _ = file.PropertyBytes("Unset")
			value, err := file.PropertyBytes("Long")
			_, _ = file.Write(value)
			file.SetAttribute("kind", "test")
			file.Note("SEND", long)
			s.Count("seen", 1)
			return sdk.Success, err
		}),
	} {
		t.Run(name, func(t *testing.T) {
			host, guest := attach(processor(run, sdk.Success), "one", long)
			host.properties = map[string]string{"Long": long}
			require.Zero(t, trigger(t, guest))
			assert.Zero(t, testing.AllocsPerRun(20, func() {
				host.taken = 0
				guest.Trigger(0, 1)
			}))
			assert.Equal(t, "success: "+long, host.files[1].outcome())
		})
	}
}

func TestAnswersOfAnyLengthArriveWhole(t *testing.T) {
	host, _ := attach(processor(nil), "")
	want := host.files[0].attributes
	for _, size := range []int{0, 4096, 4097, 1 << 20} {
		want["key"] = strings.Repeat("v", size)
		assert.Equal(t, want["key"], sdk.FlowFile(1).Attribute("key"))
		assert.Equal(t, want, sdk.FlowFile(1).Attributes())
	}
	_, found := sdk.FlowFile(1).AttributeBytes("missing")
	assert.False(t, found)
}

func TestPropertyValues(t *testing.T) {
	host, _ := attach(processor(nil))
	host.properties = map[string]string{"Flag": " TRUE", "Count": " 12 ", "Time": "30 sec", "Size": "1 KB", "Empty": "", "Broken": "${"}
	var c sdk.Context
	assert.True(t, c.Property("Flag").Bool())
	assert.EqualValues(t, 12, c.Property("Count").Int())
	assert.Equal(t, 30*time.Second, c.Property("Time").Duration())
	assert.EqualValues(t, 1024, c.Property("Size").Size())
	assert.Equal(t, sdk.Value{IsSet: true}, c.Property("Empty"))
	assert.Equal(t, sdk.Value{}, c.Property("Unset"))

	_, err := c.Property("Time").ParseInt()
	require.EqualError(t, err, `"30 sec" is not a whole number`)
	_, err = c.Property("Broken").ParseSize()
	require.EqualError(t, err, "the expression failed")
	require.ErrorIs(t, err, hostabi.Invalid)
}

func TestEachComponentOfAnInstanceKeepsWhatItStartedWith(t *testing.T) {
	p := processor(nil, sdk.Success)
	p.Start = func(c sdk.Context) (sdk.Trigger, error) {
		name := c.Property("Name")
		return func(sdk.Session) error { return errors.New(name.Text) }, name.Err
	}
	host, guest := attach(p)
	for component, name := range []string{"a", "b"} {
		host.properties = map[string]string{"Name": name}
		require.Zero(t, guest.Start(0, int32(component)))
	}
	for component, name := range []string{"a", "b"} {
		guest.Trigger(0, int32(component))
		assert.Equal(t, name, host.reply)
	}
	host.properties["Name"] = "${"
	assert.EqualValues(t, 1, guest.Start(0, 2))
	assert.Equal(t, "the expression failed", host.reply)
}

func TestDescribeAndValidate(t *testing.T) {
	host, guest := attach(processor(nil, sdk.Success))
	guest.Describe()
	assert.JSONEq(t, `{"components": [{"type": "Test", "relationships": [{"name": "success"}]}]}`, host.reply)
	assert.EqualValues(t, 1, guest.Validate(0, 1))
	assert.Equal(t, "the processor has neither Trigger nor Start", host.reply)

	p := processor(func(sdk.Session) error { return nil })
	p.Validate = func(sdk.Context) error { return errors.Join(errors.New("one"), errors.New("warning: two")) }
	sdk.ExportShareable(p)
	guest.Describe()
	assert.JSONEq(t, `{"shareable": true, "components": [{"type": "Test"}]}`, host.reply)
	assert.EqualValues(t, 1, guest.Validate(0, 1))
	assert.Equal(t, "one\nwarning: two", host.reply)
}

func TestALookupReachesAServiceAndComesBack(t *testing.T) {
	host, service := attach(sdk.LookupService{
		Descriptor: sdk.Descriptor{Type: "Codes"},
		Lookup: func(c sdk.Context, coordinates map[string]string) (sdk.Found, error) {
			switch value := c.Property(coordinates["key"]); {
			case value.Err != nil, !value.IsSet:
				return sdk.Found{}, value.Err
			default:
				return sdk.Text(value.Text), nil
			}
		},
	})
	host.properties = map[string]string{"se": "Sweden, the kingdom of", "no": "Norway", "bad": "${"}
	require.Zero(t, service.Start(0, 1))
	host.operate = func(_ string, arguments hostabi.FieldReader) (hostabi.Fields, *hostabi.Error) {
		assert.Equal(t, "Service", arguments.Text())
		for host.pending = nil; arguments.More(); {
			host.pending = hostabi.Fields(host.pending).Bytes(arguments.Bytes())
		}
		if service.Lookup(0, 1) != 0 {
			return nil, &hostabi.Error{Code: hostabi.Failed, Message: host.reply}
		}
		return hostabi.Fields(host.reply), nil
	}
	key := func(value string) map[string]string { return map[string]string{"key": value} }

	found, err := sdk.Context{}.Lookup("Service", key("se"), key("xx"), key("no"))
	require.NoError(t, err)
	assert.Equal(t, []sdk.Found{sdk.Text("Sweden, the kingdom of"), {}, sdk.Text("Norway")}, found)
	_, err = sdk.Context{}.Lookup("Service", key("bad"))
	require.EqualError(t, err, "the expression failed")
}

func TestStatesReadsEveryPage(t *testing.T) {
	host, _ := attach(processor(nil))
	want := map[string]string{}
	for i := range 25 {
		want[strconv.Itoa(i)] = strconv.Itoa(i * i)
	}
	host.operate = func(operation string, arguments hostabi.FieldReader) (page hostabi.Fields, _ *hostabi.Error) {
		if operation == hostabi.OpStateGet {
			return nil, &hostabi.Error{Code: hostabi.NotFound}
		}
		keys := slices.Sorted(maps.Keys(want))
		from, _ := slices.BinarySearch(keys, arguments.Text())
		for _, key := range keys[from:min(from+4, len(keys))] {
			page = page.Text(key).Text(want[key])
		}
		return page, nil
	}
	assert.Equal(t, want, sdk.Session{}.States())
	_, found := sdk.Session{}.State("missing")
	assert.False(t, found)
}

func TestAWakeUpIsNeverEarly(t *testing.T) {
	host, _ := attach(processor(nil))
	sdk.Session{}.WakeAfter(time.Microsecond)
	sdk.Session{}.PollAfter(time.Second)
	sdk.Session{}.WakeAfter(math.MaxInt64)
	assert.Equal(t, []string{"wake 1 true", "wake 1000 false", "wake 9223372036855 true"}, host.events)
}
