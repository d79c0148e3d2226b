// This module passes conformance.test.yaml with the Go SDK.
package main

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

var triggers = map[string]sdk.Trigger{
	"upper": sdk.Transform(upper), "stretch": sdk.Each(stretch), "attributes": sdk.Each(attributes), "long": sdk.Each(long),
	"properties": sdk.Each(properties), "picky": sdk.Each(picky), "split": sdk.Each(split), "penalize": sdk.Each(penalize),
	"requeue": sdk.Each(requeue), "state": sdk.Each(state), "log": sdk.Each(log), "crash": sdk.Each(explode),
	"records": sdk.EachRecordSet(records), "wrap": sdk.EachRecordSet(wrap), "lookup": sdk.Each(lookup), "http": sdk.Each(request),
	"call": sdk.Each(call), "skip": sdk.Each(skip), "merge": merge, "commit": commit, "rollback": rollback, "rest": rest,
}

func init() {
	var tasks []string
	for task := range triggers {
		tasks = append(tasks, task)
	}
	sdk.Export(sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "Conformance", Summary: "Has \"quotes\", a \\ and\na second line.", Serial: true, Needs: []hostabi.Need{hostabi.NeedHTTP},
			Properties: []sdk.Property{
				{Name: "Task", Required: true, Allowed: tasks},
				{Name: "Label", Default: "none", Expressions: hostabi.ScopeFlowFile},
				{Name: "Number", Default: "7", Kind: hostabi.KindInteger},
				{Name: "Wait", Default: "1s", Kind: hostabi.KindDuration},
				{Name: "Limit", Default: "1 B", Kind: hostabi.KindSize},
				{Name: "Reader", Service: sdk.RecordReaderService},
				{Name: "Writer", Service: sdk.RecordWriterService},
				{Name: "Service", Service: hostabi.LookupService},
			},
			Dynamic:       &sdk.Dynamic{Description: "Anything."},
			Relationships: []sdk.Relationship{{Name: sdk.Success}, {Name: sdk.Failure}},
		},
		Validate: func(c sdk.Context) error {
			if c.Property("Number").Int() == 13 {
				return errors.New("13 is unlucky")
			}
			return nil
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			return triggers[c.Property("Task").Text], nil
		},
	}, sdk.LookupService{
		Descriptor: sdk.Descriptor{Type: "Table", RequiredKeys: []string{"key"}, Properties: []sdk.Property{{Name: "Prefix"}}},
		Lookup: func(c sdk.Context, coordinates map[string]string) (sdk.Found, error) {
			switch key := coordinates["key"]; key {
			case "text":
				return sdk.Text(c.Property("Prefix").Text + key), nil
			case "record":
				return sdk.JSON(`{"key":"record"}`), nil
			case "broken":
				return sdk.Found{}, errors.New("that key is broken")
			}
			return sdk.Found{}, nil
		},
	})
}

func main() {}

func text(file sdk.FlowFile) string {
	content, _ := io.ReadAll(file.Reader())
	return string(content)
}

func succeed(file sdk.FlowFile, content string) (string, error) {
	_, err := file.WriteString(content)
	return sdk.Success, err
}

func decimal[T ~int | ~int64](number T) string { return strconv.FormatInt(int64(number), 10) }

func upper(in io.Reader, out io.Writer) error {
	content, _ := io.ReadAll(in)
	for i, b := range content {
		if 'a' <= b && b <= 'z' {
			content[i] -= 'a' - 'A'
		}
	}
	_, err := out.Write(content)
	return err
}

func stretch(_ sdk.Session, file sdk.FlowFile) (string, error) {
	part := strings.Repeat(text(file), 1000)
	for range 300 {
		_, _ = file.WriteString(part)
	}
	file.Seal()
	sum := 0
	for _, b := range []byte(text(file)) {
		sum += int(b)
	}
	file.SetAttribute("size", decimal(file.Size()))
	file.SetAttribute("sum", decimal(sum))
	return sdk.Success, nil
}

func attributes(_ sdk.Session, file sdk.FlowFile) (string, error) {
	file.SetAttribute("count", decimal(len(file.Attributes())))
	file.SetAttribute("copy", file.Attribute("name"))
	file.RemoveAttribute("old")
	for _, key := range []string{"empty", "absent"} {
		_, found := file.AttributeBytes(key)
		file.SetAttribute("has."+key, strconv.FormatBool(found))
	}
	return sdk.Success, nil
}

func long(_ sdk.Session, file sdk.FlowFile) (string, error) {
	label := file.Property("Label")
	file.SetAttribute("length", decimal(len(label.Text)))
	return sdk.Success, label.Err
}

func properties(s sdk.Session, file sdk.FlowFile) (string, error) {
	parts := []string{
		file.Property("Label").Text, decimal(s.Property("Number").Int()),
		decimal(s.Property("Wait").Duration().Milliseconds()), decimal(s.Property("Limit").Size()),
	}
	for _, name := range s.DynamicProperties() {
		parts = append(parts, name+"="+s.Property(name).Text)
	}
	return succeed(file, strings.Join(append(parts, file.Evaluate("${name:length()}").Text), " "))
}

func picky(_ sdk.Session, file sdk.FlowFile) (string, error) {
	isBad := text(file) == "bad"
	file.SetAttribute("touched", "yes")
	_, err := file.WriteString("changed")
	if isBad {
		err = errors.New("that is bad")
	}
	return sdk.Success, err
}

func split(_ sdk.Session, file sdk.FlowFile) (string, error) {
	file.Slice(0, 2).Transfer(sdk.Success)
	file.Slice(2, 2).Transfer(sdk.Success)
	child := file.Child()
	_, err := child.WriteString("child")
	child.Transfer(sdk.Success)
	file.Remove()
	return "", err
}

func penalize(_ sdk.Session, file sdk.FlowFile) (string, error) {
	if text(file) == "long" {
		file.PenalizeFor(time.Minute)
	} else {
		file.Penalize()
	}
	return sdk.Success, nil
}

func requeue(_ sdk.Session, file sdk.FlowFile) (string, error) {
	if file.Attribute("seen") != "" {
		return sdk.Success, nil
	}
	file.SetAttribute("seen", "once")
	file.Requeue()
	return "", nil
}

func state(s sdk.Session, file sdk.FlowFile) (string, error) {
	stored, _ := s.State("n")
	n, _ := strconv.Atoi(stored)
	file.SetAttribute("n", decimal(n+1))
	s.DeleteState("stale")
	s.Count("Seen", 2)
	return sdk.Success, s.SetState("n", decimal(n+1))
}

func log(s sdk.Session, file sdk.FlowFile) (string, error) {
	s.Info("saw " + text(file))
	s.Warn("careful")
	return sdk.Success, nil
}

func explode(_ sdk.Session, file sdk.FlowFile) (string, error) {
	panic("bad price " + decimal(file.Size()+6))
}

func openRecords(file sdk.FlowFile, inherit bool) (from sdk.RecordReader, to sdk.RecordWriter, err error) {
	if from, err = file.ReadRecords("Reader"); err != nil {
		return from, to, err
	}
	var like sdk.RecordReader
	if inherit {
		like = from
	}
	to, err = file.WriteRecords("Writer", like)
	return from, to, err
}

func records(_ sdk.Session, file sdk.FlowFile) (string, error) {
	from, to, err := openRecords(file, true)
	if err != nil {
		return "", err
	}
	err = from.Batches(func(size int) error {
		levels, err := from.Select(nil, "/level")
		for _, level := range levels {
			err = errors.Join(err, from.Set("/level", sdk.Replace, sdk.Edit{Record: level.Record, Value: sdk.Text(strings.ToUpper(level.Text))}))
		}
		if err != nil {
			return err
		}
		return from.Route(size, func(record int) (sdk.RecordWriter, error) {
			if levels[record].Text == "debug" {
				return sdk.RecordWriter{}, nil
			}
			return to, nil
		})
	})
	if err == nil {
		_, err = to.Finish()
	}
	return sdk.Success, err
}

func wrap(_ sdk.Session, file sdk.FlowFile) (string, error) {
	from, to, err := openRecords(file, false)
	if err != nil {
		return "", err
	}
	err = from.Batches(func(int) error {
		objects, err := from.JSON()
		for _, object := range objects {
			err = errors.Join(err, to.WriteJSON(`{"row":`+object+`}`))
		}
		return err
	})
	if err == nil {
		_, err = to.Finish()
	}
	return sdk.Success, err
}

func lookup(_ sdk.Session, file sdk.FlowFile) (string, error) {
	var batch []map[string]string
	for key := range strings.FieldsSeq(text(file)) {
		batch = append(batch, map[string]string{"key": key})
	}
	results, err := file.Lookup("Service", batch...)
	for _, found := range results {
		_, _ = file.WriteString([]string{"miss", "text:", "json:"}[found.Kind] + found.Value + " ")
	}
	return sdk.Success, err
}

func request(s sdk.Session, file sdk.FlowFile) (string, error) {
	response, err := sdk.Request{
		Method: "POST", URL: "https://api.example.com/find?q=" + sdk.EscapeURL(text(file)), Source: file,
		Header: sdk.Header{"X-Question", "life"}, Client: sdk.Client{User: "ada", Password: "secret", ReadTimeout: 5 * time.Second},
	}.Send()
	if errors.Is(err, hostabi.Unavailable) {
		s.Yield()
		file.Requeue()
		return "", nil
	} else if err != nil {
		return "", err
	}
	file.SetAttribute("status", decimal(response.Status))
	file.SetAttribute("answer", response.Header.Get("x-answer"))
	return succeed(file, string(response.Body))
}

func call(_ sdk.Session, file sdk.FlowFile) (string, error) {
	content := text(file)
	answer, err := sdk.Call("text.encode", sdk.Arguments().Text("ISO-8859-1").Text(content))
	if err != nil {
		return "", err
	}
	return succeed(file, answer.Text())
}

func skip(_ sdk.Session, file sdk.FlowFile) (string, error) {
	if text(file) == "later" {
		file.Skip()
		return "", nil
	}
	return sdk.Success, nil
}

func merge(s sdk.Session) error {
	for file, ok := s.Get(); ok; file, ok = s.Get() {
		order, _ := strconv.ParseInt(file.Attribute("order"), 10, 64)
		file.Hold("all", order)
	}
	if !s.Draining() {
		return nil
	}
	var merged sdk.FlowFile
	for part, ok := s.TakeHeld("all"); ok; part, ok = s.TakeHeld("all") {
		if merged == 0 {
			merged = s.Create()
		}
		merged.Join(part, hostabi.JoinCommon)
		merged.Append(part, 0, hostabi.ToEnd)
		part.Remove()
	}
	if merged != 0 {
		merged.Transfer(sdk.Success)
	}
	return nil
}

func commit(s sdk.Session) error {
	file, ok := s.Get()
	if !ok {
		return nil
	}
	file.Transfer(sdk.Success)
	err := s.SetState("step", "committed")
	s.Commit()
	return errors.Join(err, s.SetState("step", "lost"), errors.New("after the commit"))
}

func rollback(s sdk.Session) error {
	file, ok := s.Get()
	if !ok {
		return nil
	}
	file.Transfer(sdk.Success)
	err := s.SetState("step", "lost")
	s.Rollback(true)
	return err
}

func rest(s sdk.Session) error {
	s.Get()
	s.YieldFor(time.Minute)
	return errors.New("the destination is down")
}
