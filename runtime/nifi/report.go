package nifi

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flow/outline"
)

// Report lists what of an imported flow will not work as it did. Its lines are
// those of the imported file. It holds no sensitive value.
type Report struct {
	Format                Format                `json:"format,omitempty"`
	UnsupportedTypes      []UnsupportedType     `json:"unsupportedTypes"`
	UnsupportedProperties []UnsupportedProperty `json:"unsupportedProperties"`
	// Problems has everything, the two lists above included.
	Problems flow.Problems `json:"problems"`
}

// UnsupportedType is a type that Weir lacks.
type UnsupportedType struct {
	Type       string   `json:"type"`
	Components []string `json:"components"`
	Message    string   `json:"message"`
}

// UnsupportedProperty is a property that a type of Weir's lacks.
type UnsupportedProperty struct {
	Type      string `json:"type"`
	Property  string `json:"property"`
	Component string `json:"component"`
	Message   string `json:"message"`
}

// finding is a problem that the flow file alone does not show, or explains less well.
type finding struct {
	about   *outline.Identity
	message string
	warning bool
	// lacking is set if the type, or else the property, is unsupported.
	lacking  *outline.Component
	property string
}

type findings struct {
	list    []finding
	secrets []string
}

func (f *findings) warn(about *outline.Identity, format string, values ...any) {
	f.list = append(f.list, finding{about: about, message: fmt.Sprintf(format, values...), warning: true})
}

func (f *findings) fail(about *outline.Identity, format string, values ...any) {
	f.list = append(f.list, finding{about: about, message: fmt.Sprintf(format, values...)})
}

func (f *findings) lackType(c *outline.Component) {
	f.list = append(f.list, finding{about: &c.Identity, lacking: c, message: adviseOnType(c.Type)})
}

func (f *findings) lackProperty(c *outline.Component, name string) {
	message := fmt.Sprintf("%s has no property %q in Weir; remove it if the flow can do without", c.Type, name)
	f.list = append(f.list, finding{about: &c.Identity, lacking: c, property: name, message: message})
}

func adviseOnType(class string) string {
	const writeModule = "write it as a module, starting with `weir new`"
	switch name := shortName(class); name {
	case "ExecuteStreamCommand", "ExecuteProcess":
		return name + " starts a program, which would break the sandbox; take what the program does and " + writeModule
	case "ExecuteGroovyScript":
		return "Groovy does not run in the sandbox; port the script to JavaScript in ExecuteScript, or " + writeModule
	case remoteInputType, remoteOutputType:
		return "there is no site-to-site, so this port of a remote process group is a placeholder; use InvokeHTTP, or a port of the outermost group"
	case externalType:
		return "this service is defined outside the file; give it its type and properties, or download the flow with its external services"
	case missingType:
		return "the file refers to this component but does not describe it; give it its type and properties"
	default:
		return "Weir has no " + name + "; replace it with a type that `weir components` lists, or " + writeModule
	}
}

// keepSecret passes over a reference, which only says where a secret is.
func (f *findings) keepSecret(value string) {
	isReference := strings.HasPrefix(value, "#{") && strings.IndexByte(value, '}') == len(value)-1
	if value != flow.Masked && !isReference {
		f.secrets = append(f.secrets, value)
	}
}

// redactor masks a secret that the file repeats in a plain setting. A very
// short one would match by chance, and so give itself away.
func (f *findings) redactor() *strings.Replacer {
	const shortest = 4
	slices.SortFunc(f.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range f.secrets {
		if quoted := strconv.Quote(secret); len(secret) >= shortest {
			pairs = append(pairs, secret, flow.Masked, quoted[1:len(quoted)-1], flow.Masked)
		}
	}
	return strings.NewReplacer(pairs...)
}
