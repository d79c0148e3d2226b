package records

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	// passPartitions is how many are written in one pass over the content. The
	// host allows few more writers than that.
	passPartitions = 500
	mostPartitions = 20_000
	mostKeyBytes   = 16 << 20
)

func partitionRecord() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "PartitionRecord", FormerTypes: kit.NiFiClass("PartitionRecord"),
			Summary:    "Makes a FlowFile for each group of records that have the same values in some fields.",
			Properties: kit.RecordProperties(),
			Dynamic: &sdk.Dynamic{
				Expressions: hostabi.ScopeFlowFile,
				Description: "A RecordPath to group by. If it gives one plain value, the attribute of the property's name gets that.",
			},
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "The groups, in order of their first records."},
				{Name: original, Description: "The FlowFile that was partitioned."},
				kit.RecordFailure(),
			},
			Writes: kit.RecordAttributes(fragmentAttributes()...),
		},
		Validate: func(c sdk.Context) error {
			return errors.Join(needDynamic(c, "country: /address/country"), checkPaths(c, c.DynamicProperties()...))
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			names := c.DynamicProperties()
			return sdk.EachRecordSet(func(s sdk.Session, file sdk.FlowFile) (string, error) {
				return original, (&partitioner{file: file, names: names, indexes: map[string]int{}}).run(s)
			}), nil
		},
	}
}

// partitioner divides one FlowFile.
type partitioner struct {
	file    sdk.FlowFile
	names   []string
	columns []column
	// indexes finds a partition by the values that its records share.
	indexes    map[string]int
	keyBytes   int
	partitions []*output
	key        hostabi.Fields
	values     [][]sdk.Field
	records    int64
}

func (p *partitioner) run(s sdk.Session) (err error) {
	p.columns, err = columnsOf(p.file, p.names)
	for first := 0; err == nil && (first == 0 || first < len(p.partitions)); first += passPartitions {
		err = p.pass(first)
	}
	if err != nil {
		return finishAll(err, p.partitions...)
	}
	s.Count(processedCount, p.records)
	id, filename := kit.NewUUID(), p.file.Attribute("filename")
	for index, partition := range p.partitions {
		markFragments(partition.File, id, len(p.partitions))
		partition.File.SetAttribute(kit.OriginalFilename, filename)
		kit.SetNumber(partition.File, kit.FragmentIndex, int64(index))
		partition.transfer(sdk.Success)
	}
	return nil
}

// pass reads all records, and writes those of the partitions from first on.
func (p *partitioner) pass(first int) error {
	from, err := p.file.ReadRecords(kit.RecordReader)
	if err != nil {
		return err
	}
	defer from.Close()
	err = from.Batches(func(size int) error {
		if err := loadColumns(from, p.columns); err != nil {
			return err
		}
		return from.Route(size, func(record int) (sdk.RecordWriter, error) {
			index, err := p.find(record)
			if err != nil || index < first || index >= first+passPartitions {
				return sdk.RecordWriter{}, err
			}
			return p.writer(p.partitions[index], from)
		})
	})
	for i := first; err == nil && i < min(first+passPartitions, len(p.partitions)); i++ {
		var written sdk.Written
		written, err = p.partitions[i].Finish()
		p.records += written.Records
		p.partitions[i].File.Seal()
	}
	return err
}

// find gives the index of a record's partition, and leaves its fields in values.
func (p *partitioner) find(record int) (int, error) {
	p.key, p.values = p.key[:0], p.values[:0]
	for i := range p.columns {
		fields := p.columns[i].take(record)
		p.values = append(p.values, fields)
		for j := range fields {
			p.key = append(p.key.Text(fields[j].Text), byte(fields[j].Kind))
		}
		p.key = append(p.key, 0xff, 0xff, 0xff, 0xff) // no text has this length
	}
	index, found := p.indexes[string(p.key)]
	if found {
		return index, nil
	}
	if p.keyBytes += len(p.key); len(p.partitions) == mostPartitions || p.keyBytes > mostKeyBytes {
		return 0, errors.New("the records make over 20,000 partitions, or 16 MiB of values to tell them apart; put a SplitRecord first")
	}
	p.indexes[string(p.key)] = len(p.partitions)
	p.partitions = append(p.partitions, &output{})
	return len(p.partitions) - 1, nil
}

// writer sets a new partition's attributes first, since the writer's properties may use them.
func (p *partitioner) writer(partition *output, like sdk.RecordReader) (_ sdk.RecordWriter, err error) {
	const mostValueBytes = 64 << 10
	if partition.File != 0 {
		return partition.RecordWriter, nil
	}
	partition.File = p.file.Child()
	for i, fields := range p.values {
		switch {
		case len(fields) != 1 || fields[0].Kind == sdk.FieldNull || fields[0].Kind.IsNested():
			partition.File.RemoveAttribute(p.names[i]) // the input's would mislabel the partition
		case len(fields[0].Text) > mostValueBytes:
			return sdk.RecordWriter{}, errors.New(like.Where(fields[0].Record) + ": the value for " + p.names[i] + " is longer than 64 KiB")
		default:
			partition.File.SetAttribute(p.names[i], fields[0].Text)
		}
	}
	partition.RecordWriter, err = partition.File.WriteRecords(kit.RecordWriter, like)
	return partition.RecordWriter, err
}
