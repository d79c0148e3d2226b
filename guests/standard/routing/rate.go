package routing

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	criteria          = "Rate Control Criteria"
	timeDuration      = "Time Duration"
	maxRate           = "Maximum Rate"
	maxDataRate       = "Maximum Data Rate"
	maxFlowFileRate   = "Maximum FlowFile Rate"
	exceededStrategy  = "Rate Exceeded Strategy"
	rateAttribute     = "Rate Controlled Attribute"
	groupingAttribute = "Grouping Attribute"

	byData, byCount, byAttribute, byDataOrCount = "data rate", "flowfile count", "attribute value", "data rate or flowfile count"

	holdExcess, routeExcess = "Hold FlowFile", "Route to 'rate exceeded'"
	rateExceeded            = "rate exceeded"

	// lookAhead is how far a trigger searches past waiting groups for one with room.
	lookAhead = 10_000
	// maxGroupBytes keeps a group's name within what a state key may be.
	maxGroupBytes = 4000
)

func controlRate() sdk.Processor {
	both := kit.When(criteria, byDataOrCount)
	return sdk.Processor{Start: startThrottle, Validate: validateThrottle, Descriptor: sdk.Descriptor{
		Type: "ControlRate", FormerTypes: kit.NiFiClass("ControlRate"),
		Summary: "Limits how much passes in any stretch of time, and holds back or diverts the rest.",
		Serial:  true,
		Properties: []sdk.Property{
			{
				Name: criteria, Allowed: []string{byData, byCount, byAttribute, byDataOrCount}, Default: byData,
				Description: "What is counted: bytes, FlowFiles, the number in an attribute, or both bytes and FlowFiles.",
			},
			{Name: timeDuration, Kind: hostabi.KindDuration, Default: "1 min", Description: "The stretch of time that a maximum is for."},
			{
				Name: maxRate, Required: true, When: kit.When(criteria, byData, byCount, byAttribute),
				Description: "A size for the data rate, and otherwise a number. A FlowFile above it passes alone, and the next waits in proportion.",
			},
			{Name: maxDataRate, Required: true, When: both, Kind: hostabi.KindSize, Description: "The most bytes."},
			{Name: maxFlowFileRate, Required: true, When: both, Kind: hostabi.KindPositive, Description: "The most FlowFiles."},
			{
				Name: exceededStrategy, Allowed: []string{holdExcess, routeExcess}, Default: holdExcess,
				Description: "Whether a FlowFile over the limit waits in its queue or is diverted.",
			},
			{Name: rateAttribute, Required: true, When: kit.When(criteria, byAttribute), Description: "The attribute whose values are added up."},
			{Name: groupingAttribute, Description: "Gives each value of this attribute a limit of its own."},
		},
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "FlowFiles within the limit."},
			{Name: sdk.Failure, Description: "FlowFiles whose Rate Controlled Attribute is not a whole number above zero."},
			{Name: rateExceeded, When: kit.When(exceededStrategy, routeExcess), Description: "FlowFiles over the limit."},
		},
	}}
}

type throttle struct {
	limit               limit
	attribute, grouping string
	diverts             bool
	// sweptAt is in Unix milliseconds.
	sweptAt int64
}

func newThrottle(c sdk.Context) (*throttle, error) {
	t := &throttle{
		limit:     limit{period: c.Property(timeDuration).Duration().Milliseconds(), most: usage{math.MaxInt64, math.MaxInt64}},
		attribute: c.Property(rateAttribute).Text, grouping: c.Property(groupingAttribute).Text,
		diverts: c.Property(exceededStrategy).Text == routeExcess,
	}
	var err error
	switch most := &t.limit.most; c.Property(criteria).Text {
	case byData:
		most.bytes, err = c.Property(maxRate).ParseSize()
	case byDataOrCount:
		most.bytes, most.count = c.Property(maxDataRate).Size(), c.Property(maxFlowFileRate).Int()
	default:
		most.count, err = c.Property(maxRate).ParseInt()
	}
	switch {
	case err != nil:
		return nil, kit.About(maxRate+" for the criteria \""+c.Property(criteria).Text+"\"", err)
	case t.limit.most.bytes < 1 || t.limit.most.count < 1:
		return nil, errors.New("the maximum rate must be above zero")
	case t.limit.period < 1:
		return nil, errors.New("the " + timeDuration + " must be at least 1 ms")
	}
	return t, nil
}

func validateThrottle(c sdk.Context) error {
	_, err := newThrottle(c)
	return err
}

func startThrottle(c sdk.Context) (sdk.Trigger, error) {
	t, err := newThrottle(c)
	return t.trigger, err
}

// lane is a group's window during one trigger.
type lane struct {
	window
	changed bool
	// blocked keeps later FlowFiles from passing one that waits.
	blocked bool
}

// trigger keeps the windows in state, so that the limit outlasts a restart.
func (t *throttle) trigger(s sdk.Session) error {
	now, wakeAt, batch := time.Now().UnixMilli(), int64(math.MaxInt64), 0
	if t.grouping != "" && !t.diverts {
		batch = lookAhead
	}
	lanes := map[string]*lane{}
	for file, ok := s.GetUpTo(batch); ok; file, ok = s.GetUpTo(batch) {
		cost, err := t.costOf(file)
		if err != nil {
			kit.Fail(s, file, err.Error())
			continue
		}
		l := t.laneOf(s, lanes, file, now)
		switch readyAt := l.readyAt(t.limit, cost); {
		case readyAt == 0 && !l.blocked:
			l.add(t.limit, cost, now)
			l.changed = true
			file.Transfer(sdk.Success)
		case t.diverts:
			file.Transfer(rateExceeded)
		default:
			if !l.blocked {
				l.blocked, wakeAt = true, min(wakeAt, readyAt)
			}
			file.Skip()
		}
		if l.blocked && t.grouping == "" {
			break
		}
	}
	if wakeAt != math.MaxInt64 {
		s.WakeAfter(time.Duration(min(wakeAt-now, time.Hour.Milliseconds())) * time.Millisecond)
	}
	err := t.sweep(s, now)
	for key, l := range lanes {
		if l.changed {
			err = cmp.Or(err, s.SetState(key, l.String()))
		}
	}
	return err
}

func (t *throttle) costOf(file sdk.FlowFile) (usage, error) {
	if t.attribute == "" {
		return usage{count: 1, bytes: file.Size()}, nil
	}
	count, _, valid := kit.Number(file, t.attribute)
	if !valid || count == 0 {
		return usage{}, errors.New("its " + t.attribute + " is missing or not a whole number above zero")
	}
	return usage{count: count}, nil
}

func (t *throttle) laneOf(s sdk.Session, lanes map[string]*lane, file sdk.FlowFile, now int64) *lane {
	key := "rate"
	if t.grouping != "" {
		group, _ := file.AttributeBytes(t.grouping)
		key = "rate of " + string(group[:min(len(group), maxGroupBytes)])
	}
	l := lanes[key]
	if l == nil {
		stored, _ := s.State(key)
		l = &lane{window: parseWindow(stored, t.limit, now)}
		lanes[key] = l
	}
	return l
}

// sweep forgets the groups that have been quiet for a whole period.
func (t *throttle) sweep(s sdk.Session, now int64) error {
	if now-t.sweptAt < max(t.limit.period, time.Minute.Milliseconds()) {
		return nil
	}
	t.sweptAt = now
	return kit.EachState(func(key, stored string) {
		if len(parseWindow(stored, t.limit, now).slots) == 0 {
			s.DeleteState(key)
		}
	})
}
