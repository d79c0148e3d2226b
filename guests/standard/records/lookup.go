package records

import (
	"slices"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

type enricher struct {
	names            []string
	replaces, routes bool
	mode             sdk.SetMode
	questions        questions
	// The rest describes the current FlowFile and batch.
	root, result string
	columns      []column
	// owners has the record of each one that the root path selects.
	owners []int
	// missed tells for each record, or each one under the root, whether it is unmatched.
	missed, missedRecords, stopped []bool
	edits                          []sdk.Edit
}

func startLookup(c sdk.Context) (sdk.Trigger, error) {
	e := &enricher{
		names:    c.DynamicProperties(),
		replaces: c.Property(updateStrategy).Text == replaceExisting, routes: c.Property(routingStrategy).Text == toMatched,
		questions: questions{cacheSize: int(c.Property(cacheSize).Int())},
	}
	if c.Property(resultContents).Text == recordFields {
		e.mode = sdk.MergeFields
	}
	return sdk.EachRecordSet(e.enrich), nil
}

func (e *enricher) enrich(s sdk.Session, file sdk.FlowFile) (string, error) {
	paths, err := pathsOf(file, rootPath, resultPath)
	if err != nil {
		return "", err
	}
	e.root, e.result = paths[0], paths[1]
	if e.columns, err = columnsOf(file, e.names); err != nil {
		return "", err
	}
	from, err := file.ReadRecords(kit.RecordReader)
	if err != nil {
		return "", err
	}
	defer e.questions.forget()
	found, others := &output{property: kit.RecordWriter}, &output{property: kit.RecordWriter}
	err = from.Batches(func(size int) error {
		missed, err := e.lookUpBatch(file, from, size)
		if err != nil {
			return err
		}
		return from.Route(size, func(record int) (sdk.RecordWriter, error) {
			if e.routes && missed[record] {
				return others.open(file, from)
			}
			return found.open(file, from)
		})
	})
	if err = finishAll(err, found, others); err != nil {
		return "", err
	}
	send := func(o *output, relationship string) {
		if o.transfer(relationship); o.records > 0 {
			s.Count(processedCount, o.records)
			s.Count("Records Routed to "+relationship, o.records)
		}
	}
	if send(others, unmatched); e.routes {
		send(found, matched)
	} else {
		send(found, sdk.Success)
	}
	file.Remove()
	return "", nil
}

// filled gives a slice of one value, in the memory of another.
func filled(flags []bool, size int, value bool) []bool {
	flags = slices.Grow(flags[:0], size)[:size]
	for i := range flags {
		flags[i] = value
	}
	return flags
}

// lookUpBatch updates a batch, and tells for each record whether it is unmatched.
func (e *enricher) lookUpBatch(file sdk.FlowFile, from sdk.RecordReader, size int) (_ []bool, err error) {
	count := size
	if e.root != "" {
		if e.owners, err = from.Focus(e.owners[:0], e.root); err != nil {
			return nil, err
		}
		count = len(e.owners)
	}
	e.missed = filled(e.missed, count, false)
	if e.replaces {
		err = e.replaceValues(file, from)
	} else {
		err = e.addResults(file, from)
	}
	if e.root == "" {
		return e.missed, err
	}
	e.missedRecords = filled(e.missedRecords, size, true)
	for i, owner := range e.owners {
		first := i == 0 || e.owners[i-1] != owner
		e.missedRecords[owner] = e.missed[i] || !first && e.missedRecords[owner]
	}
	return e.missedRecords, err
}

// addResults makes one lookup for each record that has all the coordinates.
func (e *enricher) addResults(file sdk.FlowFile, from sdk.RecordReader) error {
	if err := loadColumns(from, e.columns); err != nil {
		return err
	}
	e.edits = e.edits[:0]
	for record := range e.missed {
		coordinates := e.questions.coordinates[:0]
		for i := range e.columns {
			if field := soleValue(e.columns[i].take(record)); field != nil {
				coordinates = coordinates.Text(e.names[i]).Text(field.Text)
			} else {
				e.missed[record] = true
			}
		}
		if !e.missed[record] {
			e.questions.add(coordinates)
			e.edits = append(e.edits, sdk.Edit{Record: record, Place: sdk.Every})
		}
	}
	return e.settle(file, from, e.result)
}

// soleValue gives the one field that is not null, or else nil.
func soleValue(fields []sdk.Field) (sole *sdk.Field) {
	for i := range fields {
		if fields[i].Kind == sdk.FieldNull {
			continue
		} else if sole != nil {
			return nil
		}
		sole = &fields[i]
	}
	return sole
}

// replaceValues looks up each value that each path selects, path by path.
func (e *enricher) replaceValues(file sdk.FlowFile, from sdk.RecordReader) error {
	keys := sdk.Context{}.LookupKeys(lookupService)
	if len(keys) != 1 {
		return errOneKey
	}
	e.stopped = filled(e.stopped, len(e.missed), false)
	for i := range e.columns {
		if err := loadColumns(from, e.columns[i:i+1]); err != nil {
			return err
		}
		e.edits = e.edits[:0]
		for record := range e.missed {
			fields, before := e.columns[i].take(record), len(e.edits)
			for j := 0; j < len(fields) && !e.stopped[record]; j++ {
				if fields[j].Kind != sdk.FieldNull {
					e.questions.add(e.questions.coordinates[:0].Text(keys[0]).Text(fields[j].Text))
					e.edits = append(e.edits, sdk.Edit{Record: record, Place: j})
				}
			}
			if len(fields) > 0 && len(e.edits) == before {
				e.missed[record], e.stopped[record] = true, true
			}
		}
		if err := e.settle(file, from, e.columns[i].path); err != nil {
			return err
		}
	}
	return nil
}

// settle asks the questions, one for each edit, and stores the answers at a path unless that is "".
func (e *enricher) settle(file sdk.FlowFile, from sdk.RecordReader, path string) error {
	answers, err := e.questions.ask(file)
	if err != nil {
		return err
	}
	for i := range e.edits {
		edit := &e.edits[i]
		if edit.Value = answers[i]; edit.Value.Kind == hostabi.ValueMissing {
			e.missed[edit.Record] = true
		}
	}
	if path == "" {
		return nil
	}
	if path == "/" { // replacing the record would lose its own fields
		return from.Set(path, sdk.MergeFields, e.edits...)
	}
	return from.Set(path, e.mode, e.edits...)
}
