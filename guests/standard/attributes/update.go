// Package attributes has the processor that sets and deletes attributes.
package attributes

import (
	"errors"
	"maps"
	"slices"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	deletePattern = "Delete Attributes Expression"
	storeState    = "Store State"
	initialValue  = "Stateful Variables Initial Value"
	advancedRules = "Advanced Rules"
	policy        = "FlowFile Policy"

	stateless    = "Do not store state"
	stateful     = "Store state locally"
	useClone     = "use clone"
	setStateFail = "set state fail"
	matchedRule  = "UpdateAttribute.matchedRule"
)

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{sdk.Processor{Descriptor: descriptor(), Start: start, Validate: validate}}
}

func validate(c sdk.Context) error {
	for _, name := range c.DynamicProperties() {
		if name == "Cache Value Lookup Cache Size" || name == "canonical-value-lookup-cache-size" {
			return errors.New(`property "` + name + `" tunes NiFi's memory, and would be set as an attribute here; remove it`)
		}
	}
	_, err := parseRules(c.Property(advancedRules).Text)
	return err
}

func descriptor() sdk.Descriptor {
	return sdk.Descriptor{
		Type: "UpdateAttribute", FormerTypes: []string{"org.apache.nifi.processors.attributes.UpdateAttribute"},
		Summary: "Sets and deletes attributes, always or by rules, and can carry values from one FlowFile to the next.",
		Properties: []sdk.Property{
			{
				Name: deletePattern, Kind: hostabi.KindRegex, Expressions: hostabi.ScopeFlowFile,
				Description: "Deletes the incoming attributes whose whole name matches, even those that are also set here.",
			},
			{
				Name: storeState, Allowed: []string{stateless, stateful}, Default: stateless,
				Description: "Whether each value that is set is also stored, for getStateValue to read at the next FlowFile.",
			},
			{
				Name: initialValue, Exposed: true, When: kit.When(storeState, stateful),
				Description: "What getStateValue gives for an attribute that was never set. Unset means empty text.",
			},
			{
				Name: advancedRules, Exposed: true,
				Description: "A YAML list of rules. Each has a `name`, `when` (expressions that must all be true) and " +
					"`set` (attributes, which override the user-named properties).",
			},
			{
				Name: policy, Allowed: []string{useClone, "use original"}, Default: useClone, When: kit.When(advancedRules),
				Description: "Whether each matching rule gets a copy of the FlowFile, or all apply to the one, later rules winning.",
			},
		},
		Dynamic: &sdk.Dynamic{
			Description: "An attribute to set. Every value is evaluated against the FlowFile as it arrived.",
			Expressions: hostabi.ScopeFlowFile, Exposed: true,
		},
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "Updated FlowFiles."},
			{Name: setStateFail, When: kit.When(storeState, stateful), Description: "FlowFiles with a value too large to store, unchanged."},
		},
		Writes: []sdk.Attribute{{Name: matchedRule, Description: "The name of the last rule that was applied."}},
	}
}

// action sets one attribute. Without a rule, its value is the property of that name.
type action struct {
	name       string
	expression string
	fromRule   bool
}

// outcome is what is to be done to one outgoing FlowFile.
type outcome struct {
	rule    string
	actions []action
	// values holds a field for each action.
	values hostabi.Fields
}

type updater struct {
	defaults          []action
	rules             []rule
	deletes, stateful bool
	clones            bool
	initial           string
	// outcomes is reused, so that a plain update does not allocate.
	outcomes []outcome
}

func start(c sdk.Context) (sdk.Trigger, error) {
	rules, err := parseRules(c.Property(advancedRules).Text)
	u := &updater{
		rules: rules, clones: c.Property(policy).Text == useClone, deletes: c.Property(deletePattern).IsSet,
		stateful: c.Property(storeState).Text == stateful, initial: c.Property(initialValue).Text,
		outcomes: make([]outcome, max(len(rules), 1)),
	}
	for _, name := range c.DynamicProperties() {
		u.defaults = append(u.defaults, action{name: name})
	}
	each := sdk.Each(u.update)
	return func(s sdk.Session) error {
		if err := u.seedState(s); err != nil {
			return err
		}
		return each(s)
	}, err
}

// seedState runs at every trigger, since the state may have been cleared.
func (u *updater) seedState(s sdk.Session) (err error) {
	seed := func(actions []action) {
		for _, a := range actions {
			if _, found := s.State(a.name); !found && err == nil {
				err = s.SetState(a.name, u.initial)
			}
		}
	}
	if u.stateful {
		seed(u.defaults)
		for _, r := range u.rules {
			seed(r.actions)
		}
	}
	return err
}

// update evaluates everything before it changes anything, so that no value
// depends on the order of the properties.
func (u *updater) update(s sdk.Session, file sdk.FlowFile) (string, error) {
	outcomes, err := u.match(file)
	if err != nil {
		return "", err
	}
	for i := range outcomes {
		if err := outcomes[i].evaluate(file); err != nil {
			return "", err
		}
	}
	doomed, err := u.doomed(file)
	if err != nil {
		return "", err
	}
	if u.stateful {
		if err := store(s, outcomes); err != nil {
			s.Error("FlowFile " + file.Attribute("uuid") + " goes to " + setStateFail + ": " + err.Error())
			return setStateFail, nil
		}
	}
	var copies []sdk.FlowFile
	for range outcomes[1:] {
		copies = append(copies, file.Clone())
	}
	outcomes[0].apply(file, doomed)
	for i, clone := range copies {
		outcomes[i+1].apply(clone, doomed)
	}
	return "", nil
}

// match gives an outcome for each FlowFile that will leave, without values.
func (u *updater) match(file sdk.FlowFile) ([]outcome, error) {
	current := &u.outcomes[0]
	current.rule, current.actions = "", append(current.actions[:0], u.defaults...)
	count := 1
	for _, r := range u.rules {
		holds, err := r.holds(file)
		if err != nil {
			return nil, err
		}
		if !holds {
			continue
		}
		if u.clones && current.rule != "" {
			current = &u.outcomes[count]
			current.actions = append(current.actions[:0], u.defaults...)
			count++
		}
		current.add(r)
	}
	return u.outcomes[:count], nil
}

func (o *outcome) add(r rule) {
	o.rule = r.name
	for _, added := range r.actions {
		o.actions = append(slices.DeleteFunc(o.actions, func(a action) bool { return a.name == added.name }), added)
	}
}

func (o *outcome) evaluate(file sdk.FlowFile) error {
	o.values = o.values[:0]
	for _, a := range o.actions {
		if a.fromRule {
			value := file.Evaluate(a.expression)
			if value.Err != nil {
				return kit.About("the rule's value for "+a.name, value.Err)
			}
			o.values = o.values.Text(value.Text)
			continue
		}
		value, err := kit.Text(file, a.name)
		if err != nil {
			return err
		}
		o.values = o.values.Bytes(value)
	}
	return nil
}

func (o *outcome) apply(file sdk.FlowFile, doomed []string) {
	values := hostabi.ReadFields(o.values)
	for _, a := range o.actions {
		file.SetAttributeBytes(a.name, values.Bytes())
	}
	if o.rule != "" {
		file.SetAttribute(matchedRule, o.rule)
	}
	for _, name := range doomed {
		file.RemoveAttribute(name)
	}
	file.Transfer(sdk.Success)
}

func (u *updater) doomed(file sdk.FlowFile) ([]string, error) {
	if !u.deletes {
		return nil, nil
	}
	pattern := file.Property(deletePattern)
	if pattern.Err != nil {
		return nil, kit.About(deletePattern, pattern.Err)
	}
	doomed, err := kit.Matching(pattern.Text, slices.Collect(maps.Keys(file.Attributes())), true)
	return doomed, kit.About(deletePattern, err)
}

// store saves all of the values or none.
func store(s sdk.Session, outcomes []outcome) error {
	var undo [][2]string
	for _, o := range outcomes {
		values := hostabi.ReadFields(o.values)
		for _, a := range o.actions {
			previous, _ := s.State(a.name)
			if err := s.SetState(a.name, values.Text()); err != nil {
				for _, entry := range slices.Backward(undo) {
					err = errors.Join(err, s.SetState(entry[0], entry[1]))
				}
				return err
			}
			undo = append(undo, [2]string{a.name, previous})
		}
	}
	return nil
}
