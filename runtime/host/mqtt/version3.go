package mqtt

import (
	"errors"
	"fmt"
	"io"

	"github.com/eclipse/paho.golang/packets"
	older "github.com/eclipse/paho.mqtt.golang/packets"
)

// The rest of the package speaks version 5. This file translates for 3.1 and 3.1.1.

var errVersion = errors.New("the broker does not speak this version of MQTT")

func writeVersion3(to io.Writer, packet packets.Packet) error {
	header := func(kind byte) older.FixedHeader { return older.FixedHeader{MessageType: kind} }
	// The standard gives these packets the flags of QoS 1.
	flagged := func(kind byte) older.FixedHeader { return older.FixedHeader{MessageType: kind, Qos: 1} }
	var translated older.ControlPacket
	switch p := packet.(type) {
	case *packets.Connect:
		translated = &older.ConnectPacket{
			FixedHeader: header(older.Connect), ProtocolName: p.ProtocolName, ProtocolVersion: p.ProtocolVersion,
			ClientIdentifier: p.ClientID, CleanSession: p.CleanStart, Keepalive: p.KeepAlive,
			UsernameFlag: p.UsernameFlag, Username: p.Username, PasswordFlag: p.PasswordFlag, Password: p.Password,
			WillFlag: p.WillFlag, WillTopic: p.WillTopic, WillMessage: p.WillMessage, WillQos: p.WillQOS, WillRetain: p.WillRetain,
		}
	case *packets.Subscribe:
		only := p.Subscriptions[0]
		translated = &older.SubscribePacket{FixedHeader: flagged(older.Subscribe), MessageID: p.PacketID, Topics: []string{only.Topic}, Qoss: []byte{only.QoS}}
	case *packets.Publish:
		translated = &older.PublishPacket{
			FixedHeader: older.FixedHeader{MessageType: older.Publish, Qos: p.QoS, Retain: p.Retain}, MessageID: p.PacketID, TopicName: p.Topic, Payload: p.Payload,
		}
	case *packets.Puback:
		translated = &older.PubackPacket{FixedHeader: header(older.Puback), MessageID: p.PacketID}
	case *packets.Pubrec:
		translated = &older.PubrecPacket{FixedHeader: header(older.Pubrec), MessageID: p.PacketID}
	case *packets.Pubrel:
		translated = &older.PubrelPacket{FixedHeader: flagged(older.Pubrel), MessageID: p.PacketID}
	case *packets.Pubcomp:
		translated = &older.PubcompPacket{FixedHeader: header(older.Pubcomp), MessageID: p.PacketID}
	case *packets.Pingreq:
		translated = older.NewControlPacket(older.Pingreq)
	default:
		translated = older.NewControlPacket(older.Disconnect)
	}
	return translated.Write(to)
}

func readVersion3(from io.Reader) (packets.Packet, error) {
	packet, err := older.ReadPacket(from)
	if err != nil {
		return nil, err
	}
	switch p := packet.(type) {
	case *older.ConnackPacket:
		if p.ReturnCode == older.ErrRefusedBadProtocolVersion {
			return nil, errVersion
		} else if p.ReturnCode != older.Accepted {
			return nil, fmt.Errorf("%s (code %d)", older.ConnackReturnCodes[p.ReturnCode], p.ReturnCode)
		}
		return &packets.Connack{SessionPresent: p.SessionPresent, Properties: &packets.Properties{}}, nil
	case *older.SubackPacket:
		return &packets.Suback{Reasons: p.ReturnCodes}, nil
	case *older.PublishPacket:
		return &packets.Publish{PacketID: p.MessageID, Topic: p.TopicName, Payload: p.Payload, QoS: p.Qos, Duplicate: p.Dup, Retain: p.Retain}, nil
	case *older.PubackPacket:
		return &packets.Puback{PacketID: p.MessageID}, nil
	case *older.PubrecPacket:
		return &packets.Pubrec{PacketID: p.MessageID}, nil
	case *older.PubrelPacket:
		return &packets.Pubrel{PacketID: p.MessageID}, nil
	case *older.PubcompPacket:
		return &packets.Pubcomp{PacketID: p.MessageID}, nil
	case *older.PingrespPacket:
		return &packets.Pingresp{}, nil
	}
	return nil, errors.New("the broker sent a packet that only clients may send")
}
