//go:build !wasm

package sdktest_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/sdk/sdktest"
	"github.com/weirflow/weir/hostabi"
)

var descriptor = sdk.Descriptor{
	Type: "Test", Serial: true,
	Properties: []sdk.Property{
		{Name: "URL", Expressions: hostabi.ScopeFlowFile, Default: "https://a.example/${id}"},
		{Name: "Count", Kind: hostabi.KindPositive},
		{Name: "Mode", Allowed: []string{"plain", "secure"}},
		{Name: "Key", Required: true, Sensitive: true, When: []sdk.Condition{{Property: "Mode", Values: []string{"secure"}}}},
		{Name: "Table", Service: hostabi.LookupService},
	},
	Relationships: []sdk.Relationship{{Name: sdk.Success}},
}

func rigOf(t testing.TB, trigger sdk.Trigger) *sdktest.Rig {
	t.Helper()
	sdk.Export(sdk.Processor{Descriptor: descriptor, Trigger: trigger})
	return sdktest.New(t, "Test")
}

func contentOf(file sdk.FlowFile) string {
	content, _ := io.ReadAll(file.Reader())
	return string(content)
}

func TestASessionCommitsWholeOrNotAtAll(t *testing.T) {
	rig := rigOf(t, sdk.Each(func(s sdk.Session, file sdk.FlowFile) (string, error) {
		content := contentOf(file)
		file.SetAttribute("before", s.States()["last"])
		file.Slice(0, 1).Transfer(sdk.Success)
		_, _ = file.WriteString(strings.ToUpper(content))
		s.Count("seen", 1)
		if _ = s.SetState("last", content); content == "bad" {
			s.Warn("oh")
			return "", errors.New("it is bad")
		}
		return sdk.Success, nil
	}))
	rig.State["last"] = "none"
	rig.Send("ab", "filename", "x")
	require.NoError(t, rig.Run())
	files := rig.Expect(sdk.Success, "a", "AB")
	assert.Equal(t, []string{"x", "none"}, []string{files[0].Attributes["filename"], files[1].Attributes["before"]})
	assert.NotEqual(t, files[0].Attributes["uuid"], files[1].Attributes["uuid"])

	rig.Send("good")
	rig.Send("bad")
	require.EqualError(t, rig.Run(), "it is bad")
	rig.Expect(sdk.Success)
	assert.Equal(t, "good", rig.Queued()[0].Content)
	assert.NotContains(t, rig.Queued()[0].Attributes, "before")
	assert.Equal(t, map[string]string{"last": "ab"}, rig.State)
	assert.Equal(t, map[string]int64{"seen": 1}, rig.Counters)
	assert.Equal(t, []sdktest.Log{{Level: hostabi.LevelWarn, Message: "oh"}}, rig.Logs)
}

func TestPenaltiesAndYieldsFollowTheReplies(t *testing.T) {
	rig := rigOf(t, sdk.Each(func(s sdk.Session, file sdk.FlowFile) (string, error) {
		reply, err := sdk.Request{Method: "POST", URL: file.PropertyURL("URL").Text, Source: file, Target: file}.Send()
		switch {
		case err != nil:
			s.Yield()
			return "", err
		case !reply.OK():
			file.Revert()
			file.PenalizeFor(reply.RetryAfter)
			file.Requeue()
			return "", nil
		}
		return sdk.Success, nil
	}))
	requests := 0
	rig.HTTP = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch requests++; requests {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			w.Header().Set("Retry-After", "60")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, r.Method, " ", r.URL, " ", string(body))
	})
	rig.Send("x", "id", "a/b")
	require.ErrorContains(t, rig.Run(), "broken: a.example")
	for _, step := range []struct {
		wait     time.Duration
		requests int
	}{{0, 1}, {sdktest.YieldDuration, 2}, {59 * time.Second, 2}, {time.Second, 3}} {
		rig.Advance(step.wait)
		require.NoError(t, rig.Run())
		assert.Equal(t, step.requests, requests)
	}
	rig.Expect(sdk.Success, "POST https://a.example/a%2Fb x")
}

func mergeAfterAMinute(s sdk.Session) error {
	for file, ok := s.Get(); ok; file, ok = s.Get() {
		file.Hold("all", -file.Size())
	}
	s.Commit()
	for _, bin := range s.Bins() {
		if bin.Age < time.Minute && !s.Draining() {
			s.WakeAfter(time.Minute - bin.Age)
			continue
		}
		merged := s.Create()
		for file, ok := s.TakeHeld(bin.Name); ok; file, ok = s.TakeHeld(bin.Name) {
			merged.Join(file, hostabi.JoinCommon)
			merged.Append(file, 0, hostabi.ToEnd)
			file.Remove()
		}
		merged.Transfer(sdk.Success)
	}
	return nil
}

func TestBinsCloseByAgeOrByDraining(t *testing.T) {
	rig := rigOf(t, mergeAfterAMinute)
	rig.Send("a", "same", "1", "differs", "1", "alone", "1")
	rig.Send("bb", "same", "1", "differs", "2")
	require.NoError(t, rig.Run())
	rig.Expect(sdk.Success)
	rig.Advance(time.Minute)
	require.NoError(t, rig.Run())
	attributes := rig.Expect(sdk.Success, "bba")[0].Attributes
	assert.Equal(t, map[string]string{"same": "1", "path": "./", "uuid": attributes["uuid"], "filename": attributes["uuid"]}, attributes)

	rig.Send("c")
	require.NoError(t, rig.Run())
	assert.Empty(t, rig.Queued())
	rig.Restart()
	assert.Len(t, rig.Queued(), 1)
	require.NoError(t, rig.Drain())
	rig.Expect(sdk.Success, "c")
}

func TestPropertiesAreChecked(t *testing.T) {
	rig := rigOf(t, mergeAfterAMinute)
	rig.Properties = map[string]string{"Count": "0", "Mode": "secure", "Other": "1"}
	require.EqualError(t, rig.Run(), "Test has no property \"Other\"\nthe property \"Key\" is required\nproperty \"Count\": 0 is less than 1")
	rig.Properties = map[string]string{"Mode": "loud"}
	require.ErrorContains(t, rig.Validate(), `"loud" is not one of`)
}

func TestLookupsGoBothWays(t *testing.T) {
	sdk.Export(sdk.LookupService{
		Descriptor: sdk.Descriptor{Type: "Relay", Properties: descriptor.Properties, RequiredKeys: []string{"key"}},
		Lookup: func(c sdk.Context, coordinates map[string]string) (sdk.Found, error) {
			found, err := c.Lookup("Table", coordinates)
			return append(found, sdk.Found{})[0], err
		},
	})
	for _, name := range []string{"a", "b", "c"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig, long := sdktest.New(t, "Relay"), strings.Repeat(name, 10_000)
			rig.Lookups["Table"] = func(coordinates map[string]string) (sdk.Found, error) {
				return sdk.Text(coordinates["key"] + name), nil
			}
			found, err := rig.Lookup("key", long)
			require.NoError(t, err)
			assert.Equal(t, sdk.Text(long+name), found)
			_, err = rig.Lookup("other", "x")
			require.ErrorContains(t, err, `lacks the coordinate "key"`)
		})
	}
}

// doomed is a test that is meant to fail.
type doomed struct {
	testing.TB
	failure chan string
}

func (d doomed) Fatalf(format string, values ...any) {
	d.failure <- fmt.Sprintf(format, values...)
	runtime.Goexit()
}

func TestABrokenRuleFailsTheTest(t *testing.T) {
	for message, misdeed := range map[string]func(sdk.FlowFile){
		"had not been transferred":                 func(sdk.FlowFile) {},
		"not one of the processor's relationships": func(f sdk.FlowFile) { f.Transfer("nope") },
		"is not valid":                             func(f sdk.FlowFile) { f.Remove(); f.Size() },
		"outside content of 1 bytes":               func(f sdk.FlowFile) { f.Slice(0, 2) },
		"only an unchanged input":                  func(f sdk.FlowFile) { f.SetAttribute("a", "b"); f.Hold("bin", 0) },
		"still busy":                               sdk.FlowFile.Requeue,
		"set the rig's HTTP":                       func(sdk.FlowFile) { _, _ = sdk.Get("http://a.example") },
		"more of Expression Language":              func(f sdk.FlowFile) { f.Evaluate("${a:toUpper()}") },
		`lacks the operation "records.`:            func(f sdk.FlowFile) { _, _ = f.ReadRecords("Reader") },
		`success got [], expected ["a"]`:           sdk.FlowFile.Remove,
	} {
		test := doomed{t, make(chan string, 1)}
		rig := rigOf(test, sdk.Each(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
			misdeed(file)
			return "", nil
		}))
		go func() {
			defer close(test.failure)
			rig.Send("a")
			_ = rig.Run()
			rig.Expect(sdk.Success, "a")
		}()
		assert.Contains(t, <-test.failure, message)
	}
}
