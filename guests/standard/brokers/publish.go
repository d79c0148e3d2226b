package brokers

import (
	"errors"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// What messages.confirm answers in place of a count.
const (
	refused = -1 - iota
	refusedTogether
	aborted
	unreachable
)

// largestBatch shares a transaction and a round trip between many small FlowFiles.
const largestBatch = 10_000

// envelope says how to send one FlowFile.
type envelope struct {
	topic, key, keyField, demarcator string
	tombstone                        bool
	// address is the protocol's own.
	address hostabi.Fields
}

// publisher sends FlowFiles through the host's publisher.
type publisher struct {
	// operation opens that, with the options.
	operation string
	options   options
	opened    bool
	address   func(sdk.FlowFile, *envelope) error
	// destination is for provenance, and comes before the topic.
	destination string
	// counted names the attribute for the number of messages, if there is one.
	counted  string
	rollBack bool

	// batch shrinks while the FlowFile that spoils one is being found.
	batch int
	sent  []shipment
	// outage has been reported, and is not again until something has been delivered.
	outage string
}

type shipment struct {
	file  sdk.FlowFile
	topic string
}

func (p *publisher) trigger(s sdk.Session) error {
	if !p.opened {
		if _, err := sdk.Call(p.operation, hostabi.Fields(p.options)); err != nil {
			s.Yield()
			return err
		}
		p.opened, p.batch = true, largestBatch
	}
	if err := p.sendBatch(s); err != nil || len(p.sent) == 0 {
		return err
	}
	answer, err := sdk.Call("messages.confirm", nil)
	if err != nil {
		return err
	}
	outcomes, problems := make([]int64, len(p.sent)), make([]string, len(p.sent))
	for i := range p.sent {
		if outcomes[i] = answer.Int(); outcomes[i] == unreachable && i > 0 {
			answer.Bytes() // it is the same for all
		} else {
			problems[i] = answer.Text()
		}
	}
	if outcomes[0] == unreachable {
		p.giveUp(s, problems[0])
	} else {
		p.route(s, outcomes, problems)
	}
	return nil
}

func (p *publisher) sendBatch(s sdk.Session) error {
	var e envelope
	p.sent = p.sent[:0]
	for reachable := true; reachable; {
		file, found := s.GetUpTo(p.batch)
		if !found {
			break
		}
		e = envelope{address: e.address[:0]}
		if err := p.address(file, &e); err != nil {
			p.refuse(s, file, err.Error())
			continue
		}
		answer, err := sdk.Call("messages.send", sdk.Arguments().
			Int(int64(file)).Text(e.topic).Text(e.key).Text(e.keyField).Text(e.demarcator).Bool(e.tombstone).Bytes(e.address))
		if err != nil {
			s.Yield()
			return err
		}
		p.sent, reachable = append(p.sent, shipment{file, e.topic}), answer.Bool()
	}
	return nil
}

func (p *publisher) route(s sdk.Session, outcomes []int64, problems []string) {
	p.batch, p.outage = min(2*p.batch, largestBatch), ""
	var topic, destination string
	for i, sent := range p.sent {
		switch outcome := outcomes[i]; {
		case outcome >= 0:
			if p.counted != "" {
				kit.SetNumber(sent.file, p.counted, outcome)
			}
			if sent.topic != topic {
				topic, destination = sent.topic, p.destination+sent.topic
			}
			sent.file.Note("SEND", destination)
			sent.file.Transfer(sdk.Success)
		case outcome == refused, outcome == refusedTogether && len(p.sent) == 1:
			p.refuse(s, sent.file, problems[i])
		default:
			if outcome != aborted {
				p.batch = len(p.sent) / 2
			}
			sent.file.Skip()
			s.WakeAfter(0)
		}
	}
}

// refuse deals with a FlowFile that is itself at fault.
func (p *publisher) refuse(s sdk.Session, file sdk.FlowFile, problem string) {
	file.Penalize()
	if !p.rollBack {
		kit.Fail(s, file, problem)
		return
	}
	s.Error("FlowFile " + file.Attribute("uuid") + " stays in its queue: " + problem)
	file.Requeue()
}

// giveUp deals with a batch that the broker could not take.
func (p *publisher) giveUp(s sdk.Session, problem string) {
	if problem != p.outage {
		s.Error(problem)
		p.outage = problem
	}
	s.Yield()
	p.batch = 1 // a broker may disconnect because of one message
	for _, sent := range p.sent {
		if p.rollBack {
			sent.file.Skip()
		} else {
			sent.file.Penalize()
			sent.file.Transfer(sdk.Failure)
		}
	}
}

// setting is a property that may depend on the FlowFile. One that does not is read once.
type setting struct {
	name, constant string
	varies         bool
}

func newSetting(c sdk.Context, name string) setting {
	if c.IsConstant(name) {
		return setting{constant: c.Property(name).Text}
	}
	return setting{name: name, varies: c.Property(name).IsSet}
}

func (s *setting) isSet() bool { return s.varies || s.constant != "" }

// of keeps the first failure in problem.
func (s *setting) of(file sdk.FlowFile, problem *error) string {
	if !s.varies {
		return s.constant
	}
	text, err := kit.Text(file, s.name)
	if *problem == nil {
		*problem = err
	}
	return string(text)
}

func wholeNumber(property, text string) (int64, error) {
	number, err := sdk.Value{Text: text, IsSet: true}.ParseInt()
	if err == nil && number < 0 {
		err = errors.New(strconv.Quote(text) + " is below zero")
	}
	return number, kit.About(property, err)
}
