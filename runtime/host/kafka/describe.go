package kafka

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/text/encoding"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/messaging"
	"github.com/weirflow/weir/runtime/record"
)

// describer says what is known of received messages.
type describer struct {
	// headers matches the names of those to pass on, or is nil.
	headers      *javaregex.Regexp
	headerPrefix string
	headerText   func([]byte) []byte
	// keyText is nil if keys are left out.
	keyText        func([]byte) []byte
	bundled, byKey bool
	committed      string
}

func newDescriber(o *messaging.Options) describer {
	d := describer{
		headerPrefix: o.Values["headerPrefix"], byKey: o.Bool("byKey"), bundled: o.Values["demarcator"]+o.Values["reader"] != "",
		committed:  strconv.FormatBool(o.Values["commit"] != "false"),
		keyText:    messaging.Choose(o, "keyEncoding", map[string]func([]byte) []byte{"": asUTF8, "utf-8": asUTF8, "hex": asHex, "do-not-add": nil}),
		headerText: messaging.Choose(o, "headerFormat", map[string]func([]byte) []byte{"": decoder(headerCharset(o)), "string": decoder(headerCharset(o)), "hex": asHex}),
	}
	if pattern := o.Values["headers"]; pattern != "" {
		var err error
		if d.headers, err = javaregex.Cached(pattern); err != nil {
			o.Fail("headers", "is not a regular expression: "+err.Error())
		}
	}
	return d
}

func asHex(data []byte) []byte { return hex.AppendEncode(nil, data) }

func asUTF8(data []byte) []byte {
	if utf8.Valid(data) {
		return data
	}
	return bytes.ToValidUTF8(data, []byte("\uFFFD"))
}

func decoder(charset encoding.Encoding) func([]byte) []byte {
	if charset == nil {
		return asUTF8
	}
	return func(data []byte) []byte {
		text, _ := charset.NewDecoder().Bytes(data) // it replaces what it cannot read
		return text
	}
}

func recordOf(m *messaging.Message) *kgo.Record { return m.Detail.(*kgo.Record) }

func (describer) Weigh(m *messaging.Message) int {
	r := recordOf(m)
	size := len(r.Key)
	for _, header := range r.Headers {
		size += 40 + len(header.Key) + len(header.Value)
	}
	return size
}

func (d *describer) appendHeaders(out hostabi.Fields, r *kgo.Record, pacer javaregex.Pacer) hostabi.Fields {
	if d.headers == nil {
		return out
	}
	for _, header := range r.Headers {
		if matches, _ := d.headers.MatchString(header.Key, pacer); matches && header.Value != nil && strings.TrimSpace(header.Key) != "" {
			out = out.Bytes(asUTF8([]byte(d.headerPrefix + header.Key))).Bytes(d.headerText(header.Value))
		}
	}
	return out
}

func (d *describer) AppendGroup(call host.Call, group hostabi.Fields, m *messaging.Message) hostabi.Fields {
	r := recordOf(m)
	if group = group.Text(r.Topic).Int(int64(r.Partition)); d.byKey {
		group = group.Bool(r.Key == nil).Bytes(r.Key)
	}
	return d.appendHeaders(group, r, call)
}

// Describe puts headers first, so that none can pass for a fact about the message.
func (d *describer) Describe(call host.Call, out hostabi.Fields, messages []*messaging.Message) hostabi.Fields {
	first := recordOf(messages[0])
	out = d.appendHeaders(out, first, call).Text("kafka.topic").Text(first.Topic)
	out = appendNumber(out, "kafka.partition", int64(first.Partition))
	out = appendNumber(out, "kafka.offset", first.Offset)
	out = appendNumber(out, "kafka.timestamp", first.Timestamp.UnixMilli())
	out = out.Text("kafka.consumer.offsets.committed").Text(d.committed)
	if first.Key != nil && d.keyText != nil && (!d.bundled || d.byKey) {
		out = out.Text("kafka.key").Bytes(d.keyText(first.Key))
	}
	if len(messages) == 1 && first.Value == nil {
		out = out.Text("kafka.tombstone").Text("true")
	}
	if !d.bundled {
		return appendNumber(out, "kafka.header.count", int64(len(first.Headers)))
	}
	out = appendNumber(out, "kafka.count", int64(len(messages)))
	return appendNumber(out, "kafka.max.offset", recordOf(messages[len(messages)-1]).Offset)
}

func (describer) Annotate(*record.Record, *messaging.Message) {}

func appendNumber(out hostabi.Fields, name string, number int64) hostabi.Fields {
	var digits [20]byte
	return out.Text(name).Bytes(strconv.AppendInt(digits[:0], number, 10))
}
