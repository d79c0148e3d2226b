// Package brokers declares how a Kafka cluster is reached. The host's
// connection service and the processors that do without one share it.
package brokers

import "github.com/weirflow/weir/hostabi"

// KafkaConnectionService is the interface of services that hold these properties.
const KafkaConnectionService = "KafkaConnectionService"

// The names of the properties, which are also options of the Kafka operations.
const (
	Servers        = "bootstrap.servers"
	Protocol       = "security.protocol"
	Mechanism      = "sasl.mechanism"
	Username       = "sasl.username"
	Password       = "sasl.password"
	TokenAuth      = "sasl.token.auth"
	SSLContext     = "SSL Context Service"
	ClientID       = "client.id"
	Isolation      = "isolation.level"
	PollRecords    = "max.poll.records"
	SessionTimeout = "session.timeout.ms"
	ClientTimeout  = "default.api.timeout.ms"
	MetadataWait   = "max.block.ms"
	AckWait        = "ack.wait.time"
)

// KafkaConnection declares what every client needs, starting with Servers.
func KafkaConnection(defaultProtocol string) []hostabi.Property {
	when := func(property string, values ...string) []hostabi.Condition {
		return []hostabi.Condition{{Property: property, Values: values}}
	}
	withSASL := when(Protocol, "SASL_PLAINTEXT", "SASL_SSL")
	return []hostabi.Property{
		{
			Name: Servers, FormerNames: []string{"Bootstrap Servers", "Kafka Brokers", "Known Brokers"}, Required: true,
			Kind: hostabi.KindBrokers, Expressions: hostabi.ScopeEnvironment,
			Description: "Brokers as host:port, separated by commas. Any other broker of the cluster needs a socket grant.",
		},
		{
			Name: Protocol, FormerNames: []string{"Security Protocol"}, Default: defaultProtocol, Allowed: []string{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"},
			Description: "Whether to encrypt, and whether to log in.",
		},
		{Name: Mechanism, Required: true, Allowed: []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}, When: withSASL, Description: "How to log in."},
		{Name: Username, Required: true, Expressions: hostabi.ScopeEnvironment, When: withSASL, Description: "The user to log in as."},
		{Name: Password, Required: true, Sensitive: true, Expressions: hostabi.ScopeEnvironment, When: withSASL, Description: "The user's password."},
		{
			Name: TokenAuth, Kind: hostabi.KindBoolean, Default: "false", When: when(Mechanism, "SCRAM-SHA-256", "SCRAM-SHA-512"),
			Description: "Whether the user and the password are a delegation token.",
		},
		{
			Name: SSLContext, FormerNames: []string{"ssl.context.service"}, Service: hostabi.SSLContextService, When: when(Protocol, "SSL", "SASL_SSL"),
			Description: "The certificates to trust in place of the system's, and a client certificate.",
		},
		{Name: ClientID, FormerNames: []string{"Client Name"}, Expressions: hostabi.ScopeEnvironment, Description: "The name in the brokers' logs and quotas. Unset, it is weir."},
	}
}

// KafkaConsuming declares what only a consumer needs.
func KafkaConsuming() []hostabi.Property {
	return []hostabi.Property{
		{
			Name: Isolation, Default: "read_committed", Allowed: []string{"read_committed", "read_uncommitted"},
			Description: "Whether messages of open and aborted transactions are left out.",
		},
		{Name: PollRecords, FormerNames: []string{"Max Poll Records"}, Kind: hostabi.KindPositive, Default: "10000", Description: "The most messages in one batch."},
		{
			Name: SessionTimeout, Kind: hostabi.KindPositive,
			Description: "The milliseconds after which the group gives up on a member that has crashed. Unset, it is 10000.",
		},
		{
			Name: ClientTimeout, FormerNames: []string{"Communications Timeout"}, Kind: hostabi.KindDuration, Default: "60 sec",
			Description: "How long a consumer repeats a request before it reports the failure.",
		},
	}
}

// KafkaPublishing declares what only a producer needs.
func KafkaPublishing() []hostabi.Property {
	return []hostabi.Property{
		{
			Name: MetadataWait, Kind: hostabi.KindDuration, Default: "5 sec", Expressions: hostabi.ScopeEnvironment,
			Description: "The time allowed to connect and to find a topic.",
		},
		{Name: AckWait, Kind: hostabi.KindDuration, Default: "5 sec", Description: "The further time allowed for the brokers to confirm messages."},
	}
}
