package brokers

import (
	"time"
	"unsafe"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// What messages.next has done with its FlowFile.
const (
	wroteMessages   = 1
	wroteUnreadable = 2
)

// consumer makes FlowFiles of the messages of the host's subscription.
type consumer struct {
	// subscribe opens it.
	subscribe           func(sdk.Session) error
	subscribed          bool
	success, unreadable string
	// origin is for provenance.
	origin string
}

func (c *consumer) trigger(s sdk.Session) error {
	if !c.subscribed {
		if err := c.subscribe(s); err != nil {
			s.Yield()
			return err
		}
		c.subscribed = true
	}
	answer, err := sdk.Call("messages.take", nil)
	if err != nil {
		return err
	}
	count, again, problem := answer.Int(), answer.Int(), answer.Text()
	if problem != "" {
		s.Error(problem)
	}
	switch {
	case count > 0:
		return c.writeAll(s)
	case again > 0:
		s.WakeAfter(time.Duration(again) * time.Millisecond)
	default:
		s.PollAfter(time.Hour) // the host calls when there is news
	}
	return nil
}

func (c *consumer) writeAll(s sdk.Session) error {
	for more := true; more; {
		file := s.Create()
		answer, err := sdk.Call("messages.next", sdk.Arguments().Int(int64(file)))
		if err != nil {
			return err
		}
		outcome := answer.Int()
		if more = answer.Bool(); outcome != wroteMessages && outcome != wroteUnreadable {
			file.Remove()
			continue
		}
		relationship, problem := c.success, answer.Text()
		setAttributes(file, &answer)
		if outcome == wroteUnreadable {
			relationship = c.unreadable
			file.SetAttribute(sdk.RecordErrorMessage, problem)
			s.Error("a message goes to " + relationship + ": " + problem)
		}
		file.Note("RECEIVE", c.origin)
		file.Transfer(relationship)
	}
	return nil
}

func setAttributes(file sdk.FlowFile, pairs *hostabi.FieldReader) {
	for pairs.More() {
		name := pairs.Bytes()
		file.SetAttributeBytes(unsafe.String(unsafe.SliceData(name), len(name)), pairs.Bytes())
	}
}
