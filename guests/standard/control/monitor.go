package control

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	thresholdDuration = "Threshold Duration"
	continuallySend   = "Continually Send Messages"
	inactivityMessage = "Inactivity Message"
	restoredMessage   = "Activity Restored Message"
	waitForActivity   = "Wait for Activity"
	resetOnRestart    = "Reset State on Restart"
	copyAttributes    = "Copy Attributes"
	monitoringScope   = "Monitoring Scope"

	inactive, restored                  = "inactive", "activity.restored"
	inactivityStart, inactivityDuration = "inactivityStartMillis", "inactivityDurationMillis"

	activityKey = "activity"
)

func monitorActivity() sdk.Processor {
	const now, minutes = "${now():format('yyyy/MM/dd HH:mm:ss')}", "${" + inactivityDuration + ":toNumber():divide(60000)} minutes"
	return sdk.Processor{Start: startMonitor, Validate: validateMonitor, Descriptor: sdk.Descriptor{
		Type: "MonitorActivity", FormerTypes: kit.NiFiClass("MonitorActivity"),
		Summary: "Sends a notice when no FlowFile has passed for some time, and another when one does again.",
		Serial:  true, TriggerAtStart: true,
		Properties: []sdk.Property{
			{
				Name: thresholdDuration, Kind: hostabi.KindDuration, Default: "5 min", Expressions: hostabi.ScopeEnvironment,
				Description: "How long a silence makes the flow inactive.",
			},
			kit.Flag(continuallySend, false, "Repeats the notice after each further "+thresholdDuration+"."),
			{
				Name: inactivityMessage, Expressions: hostabi.ScopeFlowFile, Exposed: true,
				Default:     "Lacking activity as of time: " + now + "; flow has been inactive for " + minutes,
				Description: "The content of a notice of inactivity.",
			},
			{
				Name: restoredMessage, Expressions: hostabi.ScopeFlowFile, Exposed: true,
				Default:     "Activity restored at time: " + now + " after being inactive for " + minutes,
				Description: "The content of the notice that it has ended.",
			},
			kit.Flag(waitForActivity, false, "Sends no notice until a FlowFile has passed since the start."),
			kit.Flag(resetOnRestart, true, "Counts the flow as active at each start. Otherwise an inactive flow stays so."),
			kit.Flag(copyAttributes, false, "Gives the notice of restored activity the attributes of the FlowFile that restored it."),
			{Name: monitoringScope, Allowed: []string{"node", "cluster"}, Default: "node", Description: "Weir is one node, so both watch the same."},
			{
				Name: "Reporting Node", Allowed: []string{"all", "primary"}, Default: "all", When: kit.When(monitoringScope, "cluster"),
				Description: "Weir is one node, which reports under both.",
			},
		},
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "Every input, unchanged."},
			{Name: inactive, Description: "Notices of inactivity."},
			{Name: restored, Description: "Notices that FlowFiles pass again."},
		},
		Writes: []sdk.Attribute{
			{Name: inactivityStart, Description: "On a notice: when the silence began, in Unix milliseconds."},
			{Name: inactivityDuration, Description: "On a notice: how long it has lasted."},
		},
	}}
}

type monitor struct {
	// threshold is in milliseconds.
	threshold                      int64
	repeats, waits, resets, copies bool
}

func newMonitor(c sdk.Context) (*monitor, error) {
	threshold, err := c.Property(thresholdDuration).ParseDuration()
	if err == nil && threshold < time.Millisecond {
		err = errors.New("it must be at least 1 ms")
	}
	return &monitor{
		threshold: threshold.Milliseconds(),
		repeats:   c.Property(continuallySend).Bool(), waits: c.Property(waitForActivity).Bool(),
		resets: c.Property(resetOnRestart).Bool(), copies: c.Property(copyAttributes).Bool(),
	}, kit.About(thresholdDuration, err)
}

func validateMonitor(c sdk.Context) (err error) {
	if c.IsConstant(thresholdDuration) {
		_, err = newMonitor(c)
	}
	return err
}

func startMonitor(c sdk.Context) (sdk.Trigger, error) {
	m, err := newMonitor(c)
	return m.trigger, err
}

// activity is what the processor keeps in state.
type activity struct {
	// run tells one start of the processor from another.
	run int64
	// since is when the silence began and reported when its last notice was
	// sent, in Unix milliseconds. Each is 0 if there is none.
	since, reported int64
}

func (a activity) String() string {
	return strconv.FormatInt(a.run, 10) + " " + strconv.FormatInt(a.since, 10) + " " + strconv.FormatInt(a.reported, 10)
}

func (m *monitor) load(s sdk.Session) (a activity) {
	stored, _ := s.State(activityKey)
	for _, field := range []*int64{&a.run, &a.since, &a.reported} {
		var number string
		number, stored, _ = strings.Cut(stored, " ")
		*field, _ = strconv.ParseInt(number, 10, 64)
	}
	started := s.Started()
	if a.run != started.UnixNano() && (m.resets || a.reported == 0) {
		if a = (activity{}); !m.waits {
			a.since = started.UnixMilli()
		}
	}
	a.run = started.UnixNano()
	return a
}

// due gives the time of the next notice of inactivity, if one is to come.
func (m *monitor) due(a activity) (int64, bool) {
	return max(a.since, a.reported) + m.threshold, a.since != 0 && (a.reported == 0 || m.repeats)
}

func (m *monitor) trigger(s sdk.Session) error {
	a, now := m.load(s), time.Now().UnixMilli()
	for file, ok := s.Get(); ok; file, ok = s.Get() {
		if a.reported != 0 {
			create := s.Create
			if m.copies {
				create = file.Child
			}
			if err := notify(create(), restoredMessage, restored, a.since, now); err != nil {
				return err
			}
		}
		a.since, a.reported = now, 0
		file.Transfer(sdk.Success)
	}
	if at, comes := m.due(a); comes && at <= now {
		if err := notify(s.Create(), inactivityMessage, inactive, a.since, now); err != nil {
			return err
		}
		a.reported = now
	}
	if at, comes := m.due(a); comes {
		s.PollAfter(time.Duration(at-now) * time.Millisecond)
	}
	return s.SetState(activityKey, a.String())
}

func notify(notice sdk.FlowFile, property, relationship string, since, now int64) error {
	kit.SetNumber(notice, inactivityStart, since)
	kit.SetNumber(notice, inactivityDuration, now-since)
	message, err := kit.Text(notice, property)
	if err == nil {
		_, err = notice.Write(message)
		notice.Transfer(relationship)
	}
	return err
}
