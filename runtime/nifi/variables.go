package nifi

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow/outline"
)

var (
	// expressionMark matches an escaped start of an expression, a start with the
	// name that follows it, or a brace.
	expressionMark = regexp.MustCompile(`\$\$|\$\{\s*('[^']*'|"[^"]*"|[^${}()\[\],:;/*'\s]*)\s*[:}]?|[{}]`)
	notInParameter = regexp.MustCompile(`[^\pL\pN ._-]`)
)

type variable struct {
	parameter, value string
}

// variables turns those of NiFi 1, which the reader keeps as each group's own
// parameters, into parameters proper.
type variables struct {
	byGroup map[*outline.Group]map[string]variable
	// attributes has the names that a processor may give an attribute.
	attributes map[string]bool
}

func newVariables(root *outline.Group) *variables {
	v := &variables{byGroup: map[*outline.Group]map[string]variable{}, attributes: map[string]bool{}}
	// owners has the variable that each parameter's name is taken by.
	owners := map[string]string{}
	for _, context := range root.Contexts {
		for _, parameter := range context.Parameters {
			owners[parameter.Name] = "\x00"
		}
	}
	for g := range root.All() {
		own, given := map[string]variable{}, g.Parameters
		v.byGroup[g], g.Parameters = own, nil
		for _, parameter := range given {
			name := parameter.Name
			if _, repeated := own[name]; repeated || name == "" {
				continue
			}
			parameter.Name = notInParameter.ReplaceAllString(name, "_")
			for base := parameter.Name; cmp.Or(owners[parameter.Name], name) != name; {
				parameter.Name = base + ".variable" + strconv.Itoa(len(owners))
				base = parameter.Name
			}
			owners[parameter.Name], own[name] = name, variable{parameter.Name, string(*parameter.Value)}
			g.Parameters = append(g.Parameters, parameter)
		}
		for _, processor := range g.Processors {
			for _, property := range processor.Properties {
				v.attributes[property.Name] = true
			}
		}
	}
	return v
}

func (v *variables) find(g *outline.Group, name string) (variable, bool) {
	for ; g != nil; g = g.Parent {
		if found, exists := v.byGroup[g][name]; exists {
			return found, true
		}
	}
	return variable{}, false
}

// replace rewrites each use of a variable. In NiFi an attribute hides a variable
// of its name, which stays so if the flow may set such an attribute.
func (v *variables) replace(text string, g *outline.Group, scope hostabi.Scope) string {
	depth := 0
	return expressionMark.ReplaceAllStringFunc(text, func(mark string) string {
		body, opens := strings.CutPrefix(mark, "${")
		isNested := depth > 0
		if opens || mark == "{" && isNested {
			depth++
		}
		if strings.HasSuffix(mark, "}") && depth > 0 {
			depth--
		}
		if !opens || !strings.HasSuffix(body, ":") && !strings.HasSuffix(body, "}") {
			return mark
		}
		written, end := strings.TrimSpace(body[:len(body)-1]), body[len(body)-1:]
		name := strings.Trim(written, `'"`)
		found, exists := v.find(g, name)
		reference := "#{" + found.parameter + "}"
		switch {
		case !exists:
			return mark
		case scope == hostabi.ScopeFlowFile && v.attributes[name]:
			return "${" + written + ":replaceNull(" + reference + ")" + end
		case end == "}" && !isNested && !strings.Contains(found.value, "${"):
			return reference
		}
		return "${" + reference + end
	})
}

// liftParameters moves groups' own parameters into contexts, which is all that
// NiFi 2 has, and binds each group to one that shows it what it saw before.
func liftParameters(root *outline.Group) {
	taken := map[string]bool{}
	for _, context := range root.Contexts {
		taken[context.Name] = true
	}
	declare := func(g *outline.Group, inherits []string) string {
		name := cmp.Or(g.Name, g.ID, "flow") + " parameters"
		if taken[name] {
			name += " " + strconv.Itoa(len(taken))
		}
		taken[name] = true
		root.Contexts = append(root.Contexts, &outline.Context{Name: name, Inherits: inherits, Parameters: g.Parameters})
		return name
	}
	// handedDown names the context with the parameters of a group and those around it.
	handedDown := map[*outline.Group]string{}
	for g := range root.All() {
		bound, outer := g.Context, handedDown[g.Parent]
		handedDown[g] = outer
		if len(g.Parameters) > 0 {
			handedDown[g] = declare(g, present(outer))
		}
		if bound == "" {
			g.Context = handedDown[g]
		} else if handedDown[g] != "" {
			g.Context = declare(g, present(bound, outer))
		}
		g.Parameters = nil
	}
}

func present(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
