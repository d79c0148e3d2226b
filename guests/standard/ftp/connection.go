package ftp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	hostname          = "Hostname"
	port              = "Port"
	username          = "Username"
	password          = "Password"
	connectionTimeout = "Connection Timeout"
	dataTimeout       = "Data Timeout"
	useCompression    = "Use Compression"
)

// protocol is what differs between FTP and SFTP.
type protocol struct {
	// name prefixes the host's operations and the attributes that are written, and title ends the types.
	name, title string
	needs       []hostabi.Need
	hasCommands bool
	// port has the description and the default.
	port sdk.Property
	// logins, like the password, may differ between FlowFiles. The other properties become options.
	logins     []login
	properties []sdk.Property
	validate   func(sdk.Context) error
	options    func(sdk.Context) (options hostabi.Fields, scheme string)
}

// login is a property, and the host's option that takes its value.
type login struct {
	sdk.Property
	option string
}

// describe completes the descriptor of the processor that does what verb says, such as "Put".
// It puts the properties that say how to reach the server around the processor's own.
func (p *protocol) describe(verb string, scope hostabi.Scope, d sdk.Descriptor) sdk.Descriptor {
	d.Type, d.FormerTypes, d.Needs = verb+p.title, kit.NiFiClass(verb+p.title), p.needs
	first := []sdk.Property{
		{Name: hostname, Description: "The server's name or address.", Required: true, Kind: hostabi.KindHost},
		{Name: port, Description: p.port.Description, Default: p.port.Default, Kind: hostabi.KindPort},
		{Name: username, Description: "The user to log in as.", Required: true},
		{Name: password, Description: "The user's password.", Sensitive: true},
	}
	for _, login := range p.logins {
		first = append(first, login.Property)
	}
	for i := range first {
		first[i].Expressions = scope
	}
	d.Properties = slices.Concat(first, d.Properties, p.properties, []sdk.Property{
		{Name: connectionTimeout, Description: "The time allowed to connect and log in.", Default: "30 sec", Kind: hostabi.KindDuration},
		{Name: dataTimeout, Description: "How long the server may be silent.", Default: "30 sec", Kind: hostabi.KindDuration},
		{Name: useCompression, Description: "Transfers are not compressed.", Default: "false", Allowed: []string{"false"}},
	})
	return d
}

// connector holds the options that are the same for every FlowFile.
type connector struct {
	*protocol
	common hostabi.Fields
	scheme string
}

func (p *protocol) connector(c sdk.Context) connector {
	options, scheme := p.options(c)
	return connector{protocol: p, scheme: scheme, common: options.
		Text("connectTimeout").Int(c.Property(connectionTimeout).Duration().Milliseconds()).
		Text("dataTimeout").Int(c.Property(dataTimeout).Duration().Milliseconds())}
}

// remote is the server that the properties name for the evaluator's FlowFile.
func (c connector) remote(values *evaluator) *remote {
	r := &remote{
		protocol: c.name,
		scheme:   c.scheme,
		host:     strings.TrimSpace(values.required(hostname)),
		port:     strings.TrimSpace(values.required(port)),
		user:     values.required(username),
	}
	number, err := strconv.ParseUint(r.port, 10, 16)
	if err != nil || number == 0 {
		values.fail(port, strconv.Quote(r.port)+" is not a port")
	}
	r.options = slices.Clip(c.common).
		Text("host").Text(r.host).
		Text("port").Int(int64(number)).
		Text("user").Text(r.user).
		Text("password").Text(values.optional(password))
	for _, login := range c.logins {
		read := values.optional
		if login.Kind == hostabi.KindFile {
			read = values.path
		}
		r.options = r.options.Text(login.option).Text(read(login.Name))
	}
	return r
}
