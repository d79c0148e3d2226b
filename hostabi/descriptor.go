package hostabi

// Manifest is a module's answer to weir_describe, sent as JSON.
type Manifest struct {
	// Shareable lets one instance serve many components of a tenant. The
	// module must then keep each component's data apart by its number.
	Shareable  bool         `json:"shareable,omitempty"`
	Components []Descriptor `json:"components"`
}

// Descriptor declares a component once. Validation, the API and the reference
// pages all derive from it.
type Descriptor struct {
	Type        string   `json:"type"`
	FormerTypes []string `json:"formerTypes,omitempty"`
	Summary     string   `json:"summary,omitempty"`
	// Provides makes the component a controller service with these interfaces.
	Provides      []string       `json:"provides,omitempty"`
	Input         Input          `json:"input,omitempty"`
	Properties    []Property     `json:"properties,omitempty"`
	Dynamic       *Dynamic       `json:"dynamic,omitempty"`
	Relationships []Relationship `json:"relationships,omitempty"`
	Writes        []Attribute    `json:"writes,omitempty"`
	// Needs lists the grants that the component asks for.
	Needs []Need `json:"needs,omitempty"`
	// RequiredKeys are the coordinates that a lookup service needs in every lookup.
	RequiredKeys []string `json:"requiredKeys,omitempty"`
	// Period is the default time between triggers, such as "1 min".
	Period string `json:"period,omitempty"`
	// Serial keeps the component at one task. Holding FlowFiles requires it.
	Serial bool `json:"serial,omitempty"`
	// Generator marks a source that never runs dry; a run that ends when idle
	// triggers it once.
	Generator bool `json:"generator,omitempty"`
	// AnyDestination triggers the processor while any relationship has room,
	// instead of only while all do.
	AnyDestination bool `json:"anyDestination,omitempty"`
	// AnyDestinationWhen limits that to configurations that meet every condition.
	AnyDestinationWhen []Condition `json:"anyDestinationWhen,omitempty"`
	// Numbered names a property whose value N adds the relationships "1" to "N".
	Numbered string `json:"numbered,omitempty"`
	// TriggerAtStart triggers the processor when it starts, even without input.
	TriggerAtStart bool `json:"triggerAtStart,omitempty"`
}

// MaxNumbered is the most relationships that [Descriptor.Numbered] may add.
const MaxNumbered = 1000

// IsService tells a controller service from a processor.
func (d *Descriptor) IsService() bool { return len(d.Provides) > 0 }

// LookupService is the interface of services that answer weir_lookup.
const LookupService = "LookupService"

// The host gives every lookup service these properties, and keeps the cache.
const (
	LookupCacheSize       = "Cache Size"
	LookupCacheExpiration = "Cache Expiration"
)

// SSLContextService is the interface of services that hold certificates and keys.
const SSLContextService = "SSLContextService"

// HTTPContextMap is the interface of services that keep requests until they are answered.
const HTTPContextMap = "HttpContextMap"

// MapCacheClient is the interface of services that the cache operations work
// on. No property refers to a MapCacheServer: its clients find it by its port.
const (
	MapCacheClient = "MapCacheClient"
	MapCacheServer = "MapCacheServer"
)

// Input says whether a processor takes incoming connections.
type Input string

// The input requirements. The default is InputRequired.
const (
	InputRequired  Input = "required"
	InputAllowed   Input = "allowed"
	InputForbidden Input = "forbidden"
)

// Need is a kind of grant.
type Need string

// The kinds of grant.
const (
	NeedFiles   Need = "files"
	NeedSockets Need = "sockets"
	NeedHTTP    Need = "http"
	// NeedListen also has a source triggered by its requests, whatever its schedule.
	NeedListen Need = "listen"
)

// Property declares one setting.
type Property struct {
	Name        string   `json:"name"`
	FormerNames []string `json:"formerNames,omitempty"`
	Description string   `json:"description,omitempty"`
	Default     string   `json:"default,omitempty"`
	Required    bool     `json:"required,omitempty"`
	Sensitive   bool     `json:"sensitive,omitempty"`
	Kind        Kind     `json:"kind,omitempty"`
	Allowed     []string `json:"allowed,omitempty"`
	Expressions Scope    `json:"expressions,omitempty"`
	// Exposed says that the value is copied into FlowFiles, so a flow cannot make it a secret.
	Exposed bool `json:"exposed,omitempty"`
	// Service makes the value a reference to a service with this interface.
	Service string `json:"service,omitempty"`
	// When limits the property to configurations that meet every condition.
	When []Condition `json:"when,omitempty"`
	// KindWhen limits Kind to such configurations. In others the value is any text.
	KindWhen []Condition `json:"kindWhen,omitempty"`
	// NiFiDefault is the value that behaves as NiFi does with the property
	// unset, if Default does not. An import writes it out.
	NiFiDefault string `json:"nifiDefault,omitempty"`
	// Extension marks a property that NiFi's type lacks. An export leaves it out.
	Extension bool `json:"extension,omitempty"`
}

// Kind selects how a property's value is checked. The default is any text.
type Kind string

// The kinds of value. Those that name a place let a built-in component derive
// its grants from its properties.
const (
	KindInteger   Kind = "integer"
	KindCount     Kind = "count"    // an integer from 0
	KindPositive  Kind = "positive" // an integer from 1
	KindBoolean   Kind = "boolean"
	KindDuration  Kind = "duration"
	KindSize      Kind = "size"
	KindRegex     Kind = "regex"
	KindCharset   Kind = "charset"
	KindDirectory Kind = "directory"
	KindFile      Kind = "file"
	KindResource  Kind = "resource" // a document, or the path of a file that has it
	KindLog       Kind = "log"      // a file that is rotated within its directory
	KindHost      Kind = "host"
	KindAddress   Kind = "address" // one of this machine's, to listen on
	KindBrokers   Kind = "brokers" // "host:port" or URIs, separated by commas
	KindPort      Kind = "port"
	KindDatabase  Kind = "database" // a JDBC URL
	KindURL       Kind = "url"      // http or https
)

// Scope says what a property's Expression Language may refer to. The default
// is that "${" is plain text.
type Scope string

// The expression scopes.
const (
	ScopeEnvironment Scope = "environment" // evaluated without a FlowFile
	ScopeFlowFile    Scope = "flowfile"
)

// Condition holds when a property has one of the values, or any value if none
// is listed.
type Condition struct {
	Property string   `json:"property"`
	Values   []string `json:"values,omitempty"`
}

// Dynamic declares that a component takes properties named by the user.
type Dynamic struct {
	Description string `json:"description,omitempty"`
	Kind        Kind   `json:"kind,omitempty"`
	Expressions Scope  `json:"expressions,omitempty"`
	// Exposed is as in Property.
	Exposed bool `json:"exposed,omitempty"`
	// Routes gives each dynamic property a relationship of the same name, in
	// configurations that meet every condition of RoutesWhen.
	Routes     bool        `json:"routes,omitempty"`
	RoutesWhen []Condition `json:"routesWhen,omitempty"`
}

// Relationship declares one way out of a processor.
type Relationship struct {
	Name        string      `json:"name"`
	Description string      `json:"description,omitempty"`
	When        []Condition `json:"when,omitempty"`
}

// Attribute documents an attribute that a processor writes.
type Attribute struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}
