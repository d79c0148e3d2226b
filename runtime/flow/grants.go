package flow

import (
	"errors"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/internal/jdbc"
)

func (p *part) readGrants() {
	read := func(values []value, check func(string) error) []string {
		var grants []string
		for _, v := range values {
			if grant := setting(&p.subject, v, "", func(text string) (string, error) { return text, check(text) }); grant != "" {
				grants = append(grants, grant)
			}
		}
		return grants
	}
	spec := p.spec.grants
	p.Grants = Grants{
		Files: read(spec.files, checkPath), Sockets: read(spec.sockets, checkEndpoint), HTTP: read(spec.http, checkEndpoint),
		Listen: read(spec.listen, checkEndpoint), Credentials: read(spec.credentials, anyName),
	}
	if p.info == nil || p.Type.BuiltIn {
		return
	}
	given := map[hostabi.Need][]value{hostabi.NeedFiles: spec.files, hostabi.NeedSockets: spec.sockets, hostabi.NeedHTTP: spec.http, hostabi.NeedListen: spec.listen}
	for _, need := range p.info.Descriptor.Needs {
		if len(given[need]) == 0 {
			p.warn(p.spec.line, "%s asks for %s, but gets none unless grants lists some", p.info.Descriptor.Type, need)
		}
	}
}

// anyName leaves it to the host to say which credentials there are.
func anyName(string) error { return nil }

// checkEndpoint checks only the outline; the host reads the patterns themselves.
func checkEndpoint(text string) error {
	if host, port, err := net.SplitHostPort(text); err != nil || host == "" || port != "*" && strings.Trim(port, "0123456789-") != "" || port == "" {
		return errors.New(`a grant must be "host:port", such as "api.example.com:443" or "*.example.com:*"`)
	}
	return nil
}

// grantPlaces lets a built-in type reach the places that its properties name.
func (v *propertyValues) grantPlaces() {
	for i, s := range v.slots {
		// Where a value is otherwise copied as text, no attribute may choose a file for it.
		if s.present != yes || v.info.Descriptor.Properties[i].KindWhen != nil && !s.property.Value.IsConstant() {
			continue
		}
		var port *Property
		switch s.kind {
		case hostabi.KindHost:
			if ports := v.portsOf(i); len(ports) > 0 {
				port = ports[0]
			}
		case hostabi.KindAddress:
			for _, each := range v.portsOf(i) {
				v.grantPlace(s.property, hostabi.KindAddress, each)
			}
			continue
		}
		v.grantPlace(s.property, s.kind, port)
	}
}

// portsOf gives the port properties that are set, among those declared between
// a host or address property and the next one.
func (v *propertyValues) portsOf(host int) (ports []*Property) {
	declared := v.info.Descriptor.Properties
	for i := host + 1; i < len(declared) && declared[i].Kind != hostabi.KindHost && declared[i].Kind != hostabi.KindAddress; i++ {
		if declared[i].Kind == hostabi.KindPort && v.slots[i].present == yes {
			ports = append(ports, &v.slots[i].property)
		}
	}
	return ports
}

func (p *part) grantPlace(property Property, kind hostabi.Kind, port *Property) {
	if !p.Type.BuiltIn {
		return
	}
	switch kind {
	case hostabi.KindDirectory, hostabi.KindFile, hostabi.KindLog, hostabi.KindResource:
		path := property.Value.Prefix()
		if kind == hostabi.KindResource {
			var isPath bool
			if path, isPath = ResourcePath(path); !isPath {
				return
			}
		}
		if !property.Value.IsConstant() || kind == hostabi.KindLog {
			path = directoryOf(path)
		}
		if kind == hostabi.KindDirectory {
			p.directories = append(p.directories, path)
		}
		p.namesAnyFile = p.namesAnyFile || kind == hostabi.KindFile && property.Value.Prefix() == ""
		p.Grants.Files = appendNew(p.Grants.Files, path)
	case hostabi.KindHost:
		p.Grants.Sockets = appendNew(p.Grants.Sockets, net.JoinHostPort(constantOrAny(&property), constantOrAny(port)))
	case hostabi.KindAddress:
		if port != nil {
			p.Grants.Listen = appendNew(p.Grants.Listen, net.JoinHostPort(constantOrAny(&property), constantOrAny(port)))
		}
	case hostabi.KindBrokers:
		endpoints, _ := BrokerEndpoints(property.Value.Prefix())
		if !property.Value.IsConstant() {
			endpoints = []string{"*:*"}
		}
		for _, endpoint := range endpoints {
			p.Grants.Sockets = appendNew(p.Grants.Sockets, endpoint)
		}
	case hostabi.KindDatabase:
		switch place, err := jdbc.Parse(property.Value.Prefix()); {
		case err != nil || !property.Value.IsConstant():
		case place.Dialect == jdbc.SQLite:
			p.Grants.Files = appendNew(p.Grants.Files, place.Database)
		default:
			p.Grants.Sockets = appendNew(p.Grants.Sockets, net.JoinHostPort(place.Host, strconv.Itoa(place.Port)))
		}
	case hostabi.KindURL:
		p.Grants.HTTP = appendNew(p.Grants.HTTP, urlGrant(property.Value))
	}
}

// shareListedPlaces lets a built-in processor whose file is named by an
// expression reach the directories of the built-in sources that feed it, as
// FetchFile must after ListFile.
func (c *compiler) shareListedPlaces() {
	feeders, listed := map[*Node][]*Node{}, map[*Node][]string{}
	for _, link := range c.plan.Links {
		feeders[link.To] = append(feeders[link.To], link.From)
	}
	for _, p := range c.parts {
		if p.node != nil && p.info != nil && p.info.Descriptor.Input == hostabi.InputForbidden {
			listed[p.node] = p.directories
		}
	}
	for _, p := range c.parts {
		if p.node == nil || !p.namesAnyFile {
			continue
		}
		var places []string
		seen := map[*Node]bool{}
		for open := []*Node{p.node}; len(open) > 0 && c.spend(0, 1+len(feeders[open[0]])); open = open[1:] {
			places = append(places, listed[open[0]]...)
			for _, feeder := range feeders[open[0]] {
				if !seen[feeder] {
					seen[feeder], open = true, append(open, feeder)
				}
			}
		}
		slices.Sort(places)
		p.Grants.Files = append(p.Grants.Files, slices.Compact(places)...)
	}
}

// directoryOf gives the directory that holds every path with a prefix. It does
// not clean the path, which would change its meaning where there are links.
func directoryOf(prefix string) string {
	directory, _ := filepath.Split(prefix)
	if trimmed := strings.TrimRight(directory, "/"); trimmed != "" {
		return trimmed
	} else if directory == "" {
		return "."
	}
	return "/"
}

func constantOrAny(property *Property) string {
	if property == nil || !property.Value.IsConstant() {
		return "*"
	}
	return property.Value.Prefix()
}

func appendNew[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
