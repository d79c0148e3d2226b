package brokers

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	brokerURI    = "Broker URI"
	mqttVersion  = "MQTT Specification Version"
	clientID     = "Client ID"
	username     = "Username"
	password     = "Password"
	sslContext   = "SSL Context Service"
	willMessage  = "Last Will Message"
	willTopic    = "Last Will Topic"
	willRetain   = "Last Will Retain"
	willQoS      = "Last Will QoS Level"
	sessionState = "Session State"
	expiry       = "Session Expiry Interval"
	timeout      = "Connection Timeout"
	keepAlive    = "Keep Alive"
	quality      = "Quality of Service"
	topicFilter  = "Topic Filter"
	queueSize    = "Max Queue Size"
	addFields    = "Add Attributes as Fields"
	mqttTopic    = "Topic"
	retain       = "Retain Message"
)

var qualities = []string{"0", "1", "2"}

func describeMQTT(name, summary string, own ...sdk.Property) sdk.Descriptor {
	const environment = hostabi.ScopeEnvironment
	withWill := kit.When(willMessage)
	return sdk.Descriptor{
		Type: name, FormerTypes: former("org.apache.nifi.processors.mqtt." + name), Summary: summary, Needs: []hostabi.Need{hostabi.NeedSockets}, Serial: true,
		Properties: slices.Concat([]sdk.Property{{
			Name: brokerURI, Required: true, Kind: hostabi.KindBrokers, Expressions: environment,
			Description: "Such as tcp://host:1883. The scheme may be tcp, ssl, ws or wss. Several, separated by commas, are tried in order.",
		}}, own, recordServices(false, nil), []sdk.Property{
			{Name: mqttVersion, Default: "0", Allowed: []string{"0", "3", "4", "5"}, Description: "3 is MQTT 3.1, 4 is 3.1.1 and 5 is 5.0. 0 tries 4 and then 3."},
			{Name: clientID, Expressions: environment, Description: "It must differ from that of any other client. Unset, one is made up."},
			{Name: username, Expressions: environment, Description: "The user to log in as."},
			{Name: password, Sensitive: true, Description: "The user's password."},
			{Name: sslContext, Service: hostabi.SSLContextService, Description: "For ssl and wss, the certificates to trust in place of the system's, and a client certificate."},
			{Name: willMessage, Description: "What the broker publishes if the connection breaks."},
			{Name: willTopic, Required: true, When: withWill, Description: "Its topic."},
			{Name: willRetain, Kind: hostabi.KindBoolean, Default: "false", When: withWill, Description: "Whether it is retained."},
			{Name: willQoS, Default: "0", Allowed: qualities, When: withWill, Description: "Its quality of service."},
			{Name: expiry, Kind: hostabi.KindDuration, Default: "24 hrs", When: kit.When(mqttVersion, "5"), Description: "How long the broker keeps a subscriber's session while it is away."},
			{
				Name: timeout, FormerNames: former("Connection Timeout (seconds)"), Default: "30",
				Description: "How long the broker may take to answer, in seconds or as a time.",
			},
			{
				Name: keepAlive, FormerNames: former("Keep Alive Interval (seconds)", "Keep Alive Interval"), Default: "60",
				Description: "The longest silence on the connection, in seconds or as a time. 0 sets no limit.",
			},
		}),
	}
}

// timeOf gives a bare number its unit.
func timeOf(c sdk.Context, property string) sdk.Value {
	value := c.Property(property)
	if _, err := value.ParseInt(); err == nil {
		value.Text += " sec"
	}
	return value
}

func validateMQTT(c sdk.Context) error {
	problems := []error{validateLayout(c)}
	fail := func(problem string) { problems = append(problems, errors.New(problem)) }
	for _, property := range []string{timeout, keepAlive} {
		_, err := timeOf(c, property).ParseDuration()
		problems = append(problems, kit.About(property, err))
	}
	for uri := range strings.SplitSeq(c.Property(brokerURI).Text, ",") {
		switch scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(uri)), "://"); scheme {
		case "ssl", "mqtts", "wss":
		case "tcp", "mqtt", "ws":
			if c.Property(sslContext).IsSet {
				fail(sslContext + " is set, but " + scheme + ":// would encrypt nothing; use ssl:// or wss://")
			}
		default:
			fail(brokerURI + " must start with tcp://, ssl://, ws:// or wss://")
		}
	}
	if c.Property(password).Text != "" && c.Property(username).Text == "" && c.Property(mqttVersion).Text != "5" {
		fail(password + " needs a " + username)
	}
	if strings.ContainsAny(c.Property(willTopic).Text, "+#") {
		fail(willTopic + " may not have + or #")
	}
	return errors.Join(problems...)
}

func mqttOptions(c sdk.Context) (o options) {
	o.copy(c, "brokers", brokerURI, "version", mqttVersion, "client", clientID, "user", username, "password", password, "expiry", expiry,
		"will", willMessage, "willTopic", willTopic, "willRetain", willRetain, "willQos", willQoS)
	o.set("tls", sslContext)
	o.set("timeout", timeOf(c, timeout).Text)
	o.set("keepAlive", timeOf(c, keepAlive).Text)
	o.useRecords(c)
	return o
}

func consumeMQTT() sdk.Processor {
	const message, unreadable = "Message", "parse.failure"
	d := describeMQTT("ConsumeMQTT", "Subscribes to an MQTT broker, and acknowledges messages once their FlowFiles are on disk.",
		sdk.Property{Name: topicFilter, Required: true, Expressions: hostabi.ScopeEnvironment, Description: "The topics. + stands for one level, and a last # for any number."},
		sdk.Property{Name: groupID, Description: "Subscribers with the same one share the messages between them."},
		sdk.Property{
			Name: quality, FormerNames: former("Quality of Service(QoS)"), Default: "1", NiFiDefault: "0", Allowed: qualities,
			Description: "With 0, messages are not acknowledged and can be lost.",
		},
		sdk.Property{
			Name: sessionState, Kind: hostabi.KindBoolean, Default: "false", NiFiDefault: "true",
			Description: "With true, each connection starts a clean session. With false, the broker keeps messages while Weir is away.",
		},
		sdk.Property{Name: queueSize, Kind: hostabi.KindPositive, Default: "10000", Description: "How many messages may wait in memory before the reading stops."},
		sdk.Property{Name: demarcator, FormerNames: former("message-demarcator"), Expressions: hostabi.ScopeEnvironment, Description: "Goes between the messages of one FlowFile."},
		sdk.Property{
			Name: addFields, FormerNames: former("add-attributes-as-fields"), Kind: hostabi.KindBoolean, Default: "true", When: kit.When(kit.RecordReader),
			Description: "Whether records get the fields _topic, _topicSegments, _qos, _isDuplicate and _isRetained.",
		},
	)
	d.Input, d.Relationships = hostabi.InputForbidden, []sdk.Relationship{
		{Name: message, Description: "The messages."},
		{Name: unreadable, When: kit.When(kit.RecordReader), Description: "A message that cannot be read or written as records, as it came."},
	}
	d.Writes = []sdk.Attribute{
		{Name: "mqtt.broker"}, {Name: "mqtt.topic", Description: "If all the messages have the same."},
		{Name: "mqtt.topic.segment.N", Description: "Its levels, from 0."},
		{Name: "mqtt.qos", Description: "Of a single message, as are the next two."}, {Name: "mqtt.isDuplicate"}, {Name: "mqtt.isRetained"},
	}
	return sdk.Processor{
		Descriptor: d,
		Validate:   func(c sdk.Context) error { return errors.Join(validateMQTT(c), validateFilter(c)) },
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			origin := c.Property(brokerURI).Text + "/" + c.Property(topicFilter).Text
			return (&consumer{subscribe: subscribeMQTT, success: message, unreadable: unreadable, origin: origin}).trigger, nil
		},
	}
}

func validateFilter(c sdk.Context) error {
	levels := strings.Split(c.Property(topicFilter).Text, "/")
	for i, level := range levels {
		if strings.ContainsAny(level, "+#") && level != "+" && (level != "#" || i < len(levels)-1) {
			return errors.New("in " + topicFilter + ", + must be a whole level, and # the whole last level")
		}
	}
	if strings.ContainsAny(c.Property(groupID).Text, "+#/") {
		return errors.New("the " + groupID + " may not have +, # or /")
	}
	return nil
}

func subscribeMQTT(s sdk.Session) error {
	o, filter, resumes := mqttOptions(s.Context), s.Property(topicFilter).Text, !s.Property(sessionState).Bool()
	if group := s.Property(groupID).Text; group != "" {
		filter = "$share/" + group + "/" + filter
	}
	o.copy(s.Context, "qos", quality, "batch", queueSize, "demarcator", demarcator, "annotate", addFields)
	o.set("filter", filter)
	o.set("resume", strconv.FormatBool(resumes))
	o.set("mergeSchemas", "true")
	if resumes && s.Property(clientID).Text == "" {
		id, err := lastingClientID(s, filter)
		if err != nil {
			return err
		}
		o.set("client", id)
	}
	_, err := sdk.Call("mqtt.subscribe", hostabi.Fields(o))
	return err
}

// lastingClientID names the session at the broker. Another filter gets another
// session, since the old one would go on delivering by the old filter.
func lastingClientID(s sdk.Session, filter string) (string, error) {
	const idKey, filterKey, longestID = "client.id", "topic.filter", 23
	id, _ := s.State(idKey)
	if known, _ := s.State(filterKey); id != "" && known == filter {
		return id, nil
	}
	id = ("weir" + strings.ReplaceAll(kit.NewUUID(), "-", ""))[:longestID]
	if err := errors.Join(s.SetState(idKey, id), s.SetState(filterKey, filter)); err != nil {
		return "", err
	}
	s.Commit()
	return id, nil
}

func publishMQTT() sdk.Processor {
	const perFile = hostabi.ScopeFlowFile
	d := describeMQTT("PublishMQTT", "Sends FlowFiles to an MQTT broker, each as one message or as many.",
		sdk.Property{Name: mqttTopic, Required: true, Expressions: perFile, Description: "The topic to send to."},
		sdk.Property{
			Name: quality, FormerNames: former("Quality of Service(QoS)"), Default: "1", Kind: hostabi.KindCount, Expressions: perFile,
			Description: "0, 1 or 2. With 0, messages are not confirmed and can be lost.",
		},
		sdk.Property{Name: retain, FormerNames: former("Retain"), Default: "false", Kind: hostabi.KindBoolean, Expressions: perFile, Description: "Whether the broker keeps the message for later subscribers."},
		sdk.Property{Name: demarcator, FormerNames: former("message-demarcator"), Expressions: perFile, Description: "Divides the content into messages. Empty ones are left out."},
		kit.Flag(sessionState, true, "Either way the session is clean, because what is unconfirmed waits in the flow's queues."),
	)
	d.Relationships = []sdk.Relationship{
		{Name: sdk.Success, Description: "A FlowFile whose messages have all been confirmed."},
		{Name: sdk.Failure, Description: "Any other, penalized."},
	}
	return sdk.Processor{Descriptor: d, Validate: validatePublishMQTT, Start: func(c sdk.Context) (sdk.Trigger, error) {
		topic, level, retained, between := newSetting(c, mqttTopic), newSetting(c, quality), newSetting(c, retain), newSetting(c, demarcator)
		sink := &publisher{operation: "mqtt.publisher", options: mqttOptions(c), destination: c.Property(brokerURI).Text + "/"}
		sink.address = func(file sdk.FlowFile, e *envelope) (err error) {
			e.topic, e.demarcator = topic.of(file, &err), between.of(file, &err)
			digit, keeps := level.of(file, &err), strings.ToLower(strings.TrimSpace(retained.of(file, &err)))
			if err != nil {
				return err
			} else if keeps != "true" && keeps != "false" {
				return errors.New(retain + ": " + strconv.Quote(keeps) + " is neither true nor false")
			}
			number, err := wholeNumber(quality, digit)
			e.address = e.address.Int(number).Bool(keeps == "true")
			return err
		}
		return sink.trigger, nil
	}}
}

func validatePublishMQTT(c sdk.Context) error {
	var problem error
	if c.IsConstant(quality) && c.Property(quality).Int() > 2 {
		problem = errors.New("the " + quality + " must be 0, 1 or 2")
	} else if c.IsConstant(mqttTopic) && strings.ContainsAny(c.Property(mqttTopic).Text, "+#") {
		problem = errors.New("the " + mqttTopic + " may not have + or #")
	}
	return errors.Join(validateMQTT(c), problem)
}
