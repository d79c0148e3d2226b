package flow

import (
	"cmp"
	"errors"
	"math"
	"net"
	"net/url"
	"strings"
)

var brokerPorts = map[string]string{"tcp": "1883", "mqtt": "1883", "ssl": "8883", "mqtts": "8883", "ws": "80", "wss": "443"}

// BrokerEndpoints gives the "host:port" of each broker in a value of hostabi.KindBrokers.
func BrokerEndpoints(list string) ([]string, error) {
	var endpoints []string
	for text := range strings.SplitSeq(list, ",") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		scheme, rest, found := strings.Cut(text, "://")
		if !found {
			scheme, rest = "", text
		}
		address, err := url.Parse("//" + rest)
		if err != nil || checkHost(address.Hostname()) != nil {
			return nil, errors.New(`a broker must be written like "broker.example.com:9092" or "tcp://broker.example.com:1883"`)
		} else if address.User != nil {
			return nil, errors.New("a broker's address may not hold a login, which has properties of its own")
		}
		port := cmp.Or(address.Port(), brokerPorts[strings.ToLower(scheme)])
		if _, err := between(1, math.MaxUint16)(port); err != nil {
			return nil, errors.New("the broker " + quote(text) + " needs a port from 1 to 65535")
		}
		endpoints = append(endpoints, net.JoinHostPort(address.Hostname(), port))
	}
	if len(endpoints) == 0 {
		return nil, errors.New("it names no broker")
	}
	return endpoints, nil
}
