package engine

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
)

// replayBytes bounds the state, and the files, that a replay carries.
const replayBytes = 8 * units.MiB

// Replay is what it takes, besides the content and the modules, to give a
// FlowFile to its processor elsewhere. It holds none of the flow's secrets.
type Replay struct {
	FlowFile  FlowFile        `json:"flowFile"`
	Processor ReplayComponent `json:"processor"`
	// Services has each after those that it uses.
	Services   []ReplayComponent `json:"services,omitempty"`
	Parameters map[string]string `json:"parameters,omitempty"`
	State      map[string]string `json:"state,omitempty"`
	// Files has the scripts, lookup tables and documents that properties name, by relative path.
	Files map[string][]byte `json:"files,omitempty"`
	// Omissions says what was left out or replaced.
	Omissions []string `json:"omissions,omitempty"`
}

// ReplayComponent is a processor or a service, as a flow file would have it.
type ReplayComponent struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Digest is that of an uploaded module, and Module its name.
	Digest     string           `json:"digest,omitempty"`
	Module     string           `json:"module,omitempty"`
	Properties []ReplayProperty `json:"properties,omitempty"`
}

// ReplayProperty is a property as it was written.
type ReplayProperty struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Inspect gives use a flow's stored queues without deploying it, so nothing runs or is dropped.
func (t *Tenant) Inspect(name string, plan *flow.Plan, catalog *Catalog, use func(*Flow) error) error {
	f := t.newFlow(name)
	f.install(f.build(plan, catalog))
	defer f.close(0)
	return use(f)
}

// Replay describes a FlowFile together with the processor that it waits for.
func (q *Queue) Replay(uuid string) (Replay, error) {
	g, to := q.flow.graph.Load(), q.connection.link.Load().to
	at := slices.Index(g.nodes, to)
	if at < 0 || g.plan.Nodes[at].Type.Descriptor == nil {
		return Replay{}, errorf(ErrConflict, "connection %q does not lead to a processor of a known type", q.connection.name())
	}
	r := replayer{
		Replay: Replay{Parameters: map[string]string{}, State: map[string]string{}, Files: map[string][]byte{}},
		tenant: q.flow.tenant, secrets: newRedactor(g.plan.Secrets), names: map[*flow.Component]string{},
	}
	err := q.View(uuid, func(file FlowFile, _ io.Reader) error {
		r.FlowFile = file
		return nil
	})
	if err != nil {
		return Replay{}, err
	}
	attributes := map[string]string{}
	for key, value := range r.FlowFile.Attributes {
		attributes[r.hide(key)] = r.hide(value)
	}
	r.FlowFile.Attributes = attributes
	if why := r.FlowFile.Quarantine; why != nil {
		why.Reason = r.hide(why.Reason)
	}
	processor := &g.plan.Nodes[at].Component
	for _, service := range servicesUsedBy(g.plan, processor) {
		r.Services = append(r.Services, r.describe(service))
	}
	r.Processor = r.describe(processor)
	err = r.addState(q.flow.name, to.id)
	return r.Replay, err
}

type replayer struct {
	Replay
	tenant    *Tenant
	secrets   *strings.Replacer
	names     map[*flow.Component]string
	fileBytes int
}

// unmarkedSecret finds a URL's password and a bearer token, which the flow may
// not call sensitive. One with braces is an expression, and stays.
var unmarkedSecret = regexp.MustCompile(`(://[^/\s:@{]*:)[^/\s{]+(@)|^((?i)bearer )[^\s{]+$`)

func (r *replayer) hide(text string) string {
	if r.secrets != nil {
		text = r.secrets.Replace(text)
	}
	return unmarkedSecret.ReplaceAllString(text, "${1}${3}"+flow.Masked+"${2}")
}

func (r *replayer) omit(format string, values ...any) {
	r.Omissions = append(r.Omissions, r.hide(fmt.Sprintf(format, values...)))
}

func (r *replayer) describe(c *flow.Component) ReplayComponent {
	described := ReplayComponent{Name: c.Name}
	// Services of different groups may share a name.
	for slices.ContainsFunc(r.Services, func(other ReplayComponent) bool { return other.Name == described.Name }) {
		described.Name += "_"
	}
	if r.names[c] = described.Name; c.Type.Descriptor == nil {
		return described
	}
	if described.Type = c.Type.Descriptor.Type; !c.Type.BuiltIn && !r.tenant.config.isScript(c.Type) {
		described.Digest = c.Type.Digest
	}
	renames := r.addParameters(c)
	for _, property := range c.Properties {
		declared := declarationOf(c.Type.Descriptor, property)
		value := r.hide(renames.Replace(property.Written))
		switch {
		case property.Service != nil:
			value = r.names[property.Service]
		case !property.Given:
			continue
		case property.Sensitive, property.Dynamic && strings.EqualFold(property.Name, "Authorization") && property.Value.IsConstant():
			value = standIn(declared)
			r.omit("%s: the sensitive property %q has a stand-in", c.Path, property.Name)
		case declared.Kind == hostabi.KindFile && property.Value.IsConstant():
			value = r.addFile(c, property.Value.Prefix(), false)
		case declared.Kind == hostabi.KindResource && property.Value.IsConstant():
			if path, isPath := flow.ResourcePath(property.Value.Prefix()); isPath {
				value = r.addFile(c, path, true)
			}
		}
		described.Properties = append(described.Properties, ReplayProperty{property.Name, value})
	}
	if len(c.Grants.Credentials) > 0 {
		r.omit("%s: its credentials are left out", c.Path)
	}
	return described
}

// addParameters renames one that has another value elsewhere, or is named as a test's own.
func (r *replayer) addParameters(c *flow.Component) *strings.Replacer {
	renames := []string{"##", "##"}
	for name, value := range c.Parameters {
		free := name
		for other, taken := r.Parameters[free]; taken && other != r.hide(value) || free == "dir"; other, taken = r.Parameters[free] {
			free += "_"
		}
		r.Parameters[free] = r.hide(value)
		renames = append(renames, "#{"+name+"}", "#{"+free+"}", "#{'"+name+"'}", "#{'"+free+"'}")
	}
	return strings.NewReplacer(renames...)
}

func declarationOf(descriptor *hostabi.Descriptor, property flow.Property) hostabi.Property {
	if property.Dynamic {
		return hostabi.Property{Kind: descriptor.Dynamic.Kind}
	}
	if at := slices.IndexFunc(descriptor.Properties, func(p hostabi.Property) bool { return p.Name == property.Name }); at >= 0 {
		return descriptor.Properties[at]
	}
	return hostabi.Property{}
}

// standIn is a value that passes the property's check.
func standIn(declared hostabi.Property) string {
	if len(declared.Allowed) > 0 {
		return declared.Allowed[0]
	}
	switch declared.Kind { //nolint:exhaustive // the others take any word
	case hostabi.KindInteger, hostabi.KindCount, hostabi.KindPositive, hostabi.KindPort:
		return "1"
	case hostabi.KindBoolean:
		return "false"
	case hostabi.KindDuration:
		return "1 sec"
	case hostabi.KindSize:
		return "1 KB"
	case hostabi.KindCharset:
		return "UTF-8"
	case hostabi.KindDatabase:
		return "jdbc:postgresql://withheld.invalid/withheld"
	case hostabi.KindURL:
		return "https://withheld.invalid/"
	}
	return "withheld"
}

// addFile gives the path to use instead. It copies only scripts, lookup tables
// and documents such as schemas, since any other file may be a key.
func (r *replayer) addFile(c *flow.Component, path string, isDocument bool) string {
	local := fmt.Sprintf("files/%d-%s", len(r.Files)+1, r.hide(path[strings.LastIndexAny(path, `/\`)+1:]))
	access := host.Access{Policy: *r.tenant.policy.Load(), Grants: c.Grants}
	if r.tenant.config.isScript(c.Type) {
		access.Grants = flow.Grants{Files: []string{path}}
	} else if !c.Type.BuiltIn || !isDocument && !slices.Contains(c.Type.Descriptor.Provides, hostabi.LookupService) {
		r.omit("%s: the file %q is left out", c.Path, path)
		return r.hide(path)
	}
	var content []byte
	file, err := access.OpenFile(path)
	if err == nil {
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, replayBytes+1))
	}
	if err == nil && r.fileBytes+len(content) > replayBytes {
		err = fmt.Errorf("the files are larger than %s", units.FormatSize(replayBytes))
	}
	if err != nil {
		r.omit("%s: the file %q is left out: %v", c.Path, path, err)
		return r.hide(path)
	}
	r.Files[local], r.fileBytes = []byte(r.hide(string(content))), r.fileBytes+len(content)
	return local
}

func (r *replayer) addState(flowName, node string) error {
	size := 0
	err := r.tenant.eachStateOf(flowName, node, func(key, value string) error {
		if r.State[r.hide(key)], size = r.hide(value), size+len(key)+len(value); size > replayBytes {
			return ErrTooLarge
		}
		return nil
	})
	if size > replayBytes {
		r.State, err = nil, nil
		r.omit("the state is left out, since it is larger than %s", units.FormatSize(replayBytes))
	}
	return err
}
