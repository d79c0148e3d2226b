package control

import (
	"errors"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	numberOfRelationships = "Number of Relationships"
	distributionStrategy  = "Distribution Strategy"
	chosenRelationship    = "distribute.load.relationship"

	roundRobin, nextAvailable, overflow = "round robin", "next available", "overflow"

	turnKey = "turn"
)

func distributeLoad() sdk.Processor {
	return sdk.Processor{Start: startDistributor, Validate: validateDistributor, Descriptor: sdk.Descriptor{
		Type: "DistributeLoad", FormerTypes: kit.NiFiClass("DistributeLoad"),
		Summary: "Spreads FlowFiles over numbered relationships.",
		Serial:  true, Numbered: numberOfRelationships,
		AnyDestination: true, AnyDestinationWhen: kit.When(distributionStrategy, nextAvailable, overflow),
		Properties: []sdk.Property{
			{Name: numberOfRelationships, Kind: hostabi.KindPositive, Default: "1", Description: "How many there are, up to 1,000."},
			{
				Name: distributionStrategy, Allowed: []string{roundRobin, nextAvailable, overflow}, Default: roundRobin,
				Description: "Take turns and wait while any is full; take turns and pass over a full one; or use the first that is not full.",
			},
		},
		Dynamic: &sdk.Dynamic{Kind: hostabi.KindPositive, Description: "A relationship's number, and how many FlowFiles it gets in a turn instead of one."},
		Writes:  []sdk.Attribute{{Name: chosenRelationship, Description: "The relationship that was chosen."}},
	}}
}

type destination struct {
	name   string
	weight int64
}

type distributor struct {
	strategy     string
	destinations []destination
}

func newDistributor(c sdk.Context) (*distributor, error) {
	d := &distributor{strategy: c.Property(distributionStrategy).Text}
	for i := range min(c.Property(numberOfRelationships).Int(), hostabi.MaxNumbered) {
		d.destinations = append(d.destinations, destination{strconv.FormatInt(i+1, 10), 1})
	}
	var problems []error
	for _, name := range c.DynamicProperties() {
		if number, err := strconv.Atoi(name); err == nil && number >= 1 && number <= len(d.destinations) {
			d.destinations[number-1].weight = c.Property(name).Int()
		} else {
			problems = append(problems, errors.New("property "+strconv.Quote(name)+" is not the number of a relationship, from 1 to "+strconv.Itoa(len(d.destinations))))
		}
	}
	return d, errors.Join(problems...)
}

func validateDistributor(c sdk.Context) error {
	_, err := newDistributor(c)
	return err
}

func startDistributor(c sdk.Context) (sdk.Trigger, error) {
	d, err := newDistributor(c)
	return d.trigger, err
}

// turn is whose turn it is, and how many FlowFiles that one has had. It is kept
// in state, or a slow flow would start from the first in every new instance.
type turn struct {
	index int
	given int64
}

func (d *distributor) loadTurn(s sdk.Session) (t turn) {
	stored, _ := s.State(turnKey)
	index, given, _ := strings.Cut(stored, " ")
	t.index, _ = strconv.Atoi(index)
	t.given, _ = strconv.ParseInt(given, 10, 64)
	if d.strategy == overflow || t.index >= len(d.destinations) {
		return turn{}
	}
	return t
}

func (d *distributor) trigger(s sdk.Session) error {
	full, anyRoom := make([]bool, len(d.destinations)), false
	for i, to := range d.destinations {
		full[i] = d.strategy != roundRobin && !s.HasRoom(to.name)
		anyRoom = anyRoom || !full[i]
	}
	if !anyRoom {
		return nil
	}
	t := d.loadTurn(s)
	for file, ok := s.Get(); ok; file, ok = s.Get() {
		for full[t.index] || d.strategy != overflow && t.given >= d.destinations[t.index].weight {
			t = turn{index: (t.index + 1) % len(d.destinations)}
		}
		t.given++
		name := d.destinations[t.index].name
		file.SetAttribute(chosenRelationship, name)
		file.Note("ROUTE", name)
		file.Transfer(name)
	}
	return s.SetState(turnKey, strconv.Itoa(t.index)+" "+strconv.FormatInt(t.given, 10))
}
