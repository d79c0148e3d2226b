package expr

import (
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"
)

// What a tenant is told about the machine.
const (
	hiddenHost    = "localhost"
	hiddenAddress = "127.0.0.1"
)

var processSequence atomic.Int64

func subjectlessFunctions() map[string]function {
	source := func(result kind, produce func(f *frame, c *call) value, parameters ...kind) function {
		return function{parameters: parameters, result: result, build: func(c *call) step {
			return func(f *frame, _ value) value { return produce(f, c) }
		}}
	}
	host := source(kindText, hostname, kindBoolean)
	host.optional = 1
	return map[string]function{
		"literal":       source(kindText, literal, kindText),
		"now":           source(kindDate, func(f *frame, _ *call) value { return moment(kindDate, f.scope.Now()) }),
		"UUID":          source(kindText, func(*frame, *call) value { return text(uuid.NewString()) }),
		"random":        source(kindWhole, func(*frame, *call) value { return whole(rand.Int64()) }),
		"math":          {parameters: takes(kindText), result: kindDecimal, build: randomDecimal},
		"nextInt":       source(kindWhole, nextInt),
		"thread":        source(kindText, thread),
		"ip":            source(kindText, address),
		"hostname":      host,
		"getStateValue": source(kindText, stateValue, kindText),
		"getUri":        source(kindText, buildURI, slices.Repeat(takes(kindText), 7)...),
	}
}

// literal spells null out, as NiFi does.
func literal(f *frame, c *call) value {
	if v := c.argument(f, 0); !v.isNull() {
		return v
	}
	return text("null")
}

func randomDecimal(c *call) step {
	method := uncached(func(name string) (func() float64, error) {
		if name != "random" {
			return nil, errors.New("the only method that needs no subject is random")
		}
		return rand.Float64, nil
	}).argument(c, 0)
	return func(f *frame, _ value) value { return decimal(method.required(f)()) }
}

func nextInt(f *frame, _ *call) value {
	if scope, ok := f.scope.(interface{ Sequence() int64 }); ok {
		return whole(scope.Sequence())
	}
	return whole(processSequence.Add(1) - 1)
}

func thread(f *frame, _ *call) value {
	if scope, ok := f.scope.(interface{ Thread() string }); ok {
		return text(scope.Thread())
	}
	return text("main")
}

func stateValue(f *frame, c *call) value {
	scope, ok := f.scope.(interface {
		State(key string) (string, bool)
	})
	if key := c.argument(f, 0); ok && !key.isNull() {
		return textIf(scope.State(key.text))
	}
	return null
}

func (f *frame) isOperator() bool {
	scope, ok := f.scope.(interface{ Operator() bool })
	return ok && scope.Operator()
}

func hostname(f *frame, c *call) value {
	if !f.isOperator() {
		return text(hiddenHost)
	}
	name, err := machineName()
	c.check(err)
	if !c.argument(f, 0).isTrue() {
		name, _, _ = strings.Cut(name, ".")
	}
	return text(name)
}

var machineName = sync.OnceValues(os.Hostname)

// address asks the kernel each time, since an edge device's address changes.
func address(f *frame, c *call) value {
	if !f.isOperator() {
		return text(hiddenAddress)
	}
	addresses, err := net.InterfaceAddrs()
	c.check(err)
	for _, candidate := range addresses {
		if network, ok := candidate.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			return text(network.IP.String())
		}
	}
	return text(hiddenAddress)
}
