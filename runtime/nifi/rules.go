package nifi

import (
	"cmp"
	"encoding/xml"
	"errors"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/runtime/flow/outline"
)

// UpdateAttribute's rules are XML beside the properties in NiFi, and these properties here.
const (
	rulesType      = "UpdateAttribute"
	rulesProperty  = "Advanced Rules"
	policyProperty = "FlowFile Policy"
)

type rule struct {
	Name outline.Text       `yaml:"name"`
	When []outline.Text     `yaml:"when,omitempty"`
	Set  outline.Properties `yaml:"set,omitempty"`
}

// importRules gives no properties if there are no rules.
func importRules(annotation string, translate func(string) string) (outline.Properties, error) {
	top, err := readXML([]byte(annotation), true)
	criteria := top.child("criteria")
	if err != nil || criteria == nil {
		return nil, errors.New("they are not XML as NiFi writes it")
	}
	var rules []rule
	for i, e := range criteria.all("rules") {
		next := rule{Name: outline.Text(cmp.Or(e.get("name"), "rule "+strconv.Itoa(i+1)))}
		for _, condition := range e.all("conditions") {
			next.When = append(next.When, outline.Text(translate(condition.get("expression"))))
		}
		for _, action := range e.all("actions") {
			next.Set = append(next.Set, outline.Property{Name: action.raw("attribute"), Value: translate(action.raw("value"))})
		}
		rules = append(rules, next)
	}
	if len(rules) == 0 {
		return nil, nil
	}
	text, err := yaml.Marshal(rules)
	policy := strings.ToLower(strings.ReplaceAll(cmp.Or(criteria.get("flowFilePolicy"), "USE_CLONE"), "_", " "))
	return outline.Properties{{Name: rulesProperty, Value: string(text)}, {Name: policyProperty, Value: policy}}, err
}

func exportRules(text, policy string) (string, error) {
	type (
		condition struct {
			Expression string `xml:"expression"`
			ID         string `xml:"id"`
		}
		action struct {
			Attribute string `xml:"attribute"`
			ID        string `xml:"id"`
			Value     string `xml:"value"`
		}
		exported struct {
			Actions    []action    `xml:"actions"`
			Conditions []condition `xml:"conditions"`
			ID         string      `xml:"id"`
			Name       string      `xml:"name"`
		}
	)
	criteria := struct {
		XMLName xml.Name   `xml:"criteria"`
		Policy  string     `xml:"flowFilePolicy"`
		Rules   []exported `xml:"rules"`
	}{Policy: strings.ToUpper(strings.ReplaceAll(cmp.Or(policy, "use clone"), " ", "_"))}

	tree, err := readYAML([]byte("rules:\n " + strings.ReplaceAll(text, "\n", "\n ")))
	if err != nil {
		return "", err
	}
	ids := 0
	nextID := func() string { ids++; return strconv.Itoa(ids) }
	for _, e := range tree.all("rules") {
		next := exported{ID: nextID(), Name: e.get("name")}
		for _, expression := range e.texts("when") {
			next.Conditions = append(next.Conditions, condition{expression, nextID()})
		}
		for _, set := range e.child("set").members() {
			next.Actions = append(next.Actions, action{set.name, nextID(), set.text})
		}
		criteria.Rules = append(criteria.Rules, next)
	}
	data, err := xml.Marshal(criteria)
	return string(data), err
}
