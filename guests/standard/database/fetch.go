package database

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	partitionSize   = "Partition Size"
	partitionColumn = "Column for Value Partitioning"
	orderColumn     = "Custom ORDER BY Column"
	emptyOnNone     = "Output Empty FlowFile on Zero Results"
	fetchPrefix     = "generatetablefetch."
	mostPages       = 100_000
)

func generateTableFetch() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "GenerateTableFetch", FormerTypes: kit.NiFiClass("GenerateTableFetch"), Input: hostabi.InputAllowed, Serial: true, Generator: true,
			Summary: "Writes the statements with which ExecuteSQL fetches a table's new rows, a page each.",
			Properties: append(incrementProperties(),
				number(partitionSize, "10000", "How many rows a page has. With 0 there is one page.", "gen-table-fetch-partition-size"),
				perFile(partitionColumn, "A column of whole numbers, whose ranges are the pages. This is quicker than counting rows, and safe while rows are deleted.", "gen-table-column-for-val-partitioning"),
				perFile(orderColumn, "Columns that put the rows in order, before the Maximum-value Columns and the primary key.", "gen-table-custom-orderby-column"),
				kit.Flag(emptyOnNone, false, "Whether finding no rows gives an empty FlowFile.", "gen-table-output-flowfile-on-zero-results"),
			),
			Dynamic: initialValues(),
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "A SELECT for each page, with its values in sql.args attributes."},
				{Name: sdk.Failure, Description: "An input whose table cannot be read. It is penalized."},
			},
			Writes: fragmentAttributes(
				sdk.Attribute{Name: fetchPrefix + "*", Description: "The parts of the statement: tableName, columnNames, whereClause, maxColumnNames, limit and offset."},
				sdk.Attribute{Name: fetchPrefix + "sql.error", Description: "Why the input failed."},
			),
		},
		Validate: func(c sdk.Context) error { return onlyDynamic(c, initialPrefix) },
		Start: func(sdk.Context) (sdk.Trigger, error) {
			return eachOrAlone(fetchPrefix+"sql.error", generatePages), nil
		},
	}
}

// page is a condition of its own, or a range of the rows in order.
type page struct{ condition, order, limit, offset string }

var errTooManyPages = errors.New("there would be more pages than the limit of 100,000; raise " + strconv.Quote(partitionSize))

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

func generatePages(s sdk.Session, input sdk.FlowFile) error {
	n, err := pool(poolingService).increment(s, input, "")
	if err == nil {
		err = n.measure()
	}
	if err != nil {
		return err
	}
	pages, err := n.pages(input)
	if err == nil {
		err = n.remember(s)
	}
	if err != nil {
		return err
	}
	if len(pages) == 0 && input == 0 {
		s.Yield()
	}
	if len(pages) == 0 && s.Property(emptyOnNone).Bool() {
		pages = []page{{}}
	}
	files := make([]sdk.FlowFile, len(pages))
	for i, each := range pages {
		files[i] = childOf(s, input)
		n.describe(files[i], each)
	}
	markFragments(files)
	for _, file := range files {
		file.Transfer(sdk.Success)
	}
	if input != 0 {
		input.Remove()
	}
	return nil
}

func (n *increment) describe(file sdk.FlowFile, p page) {
	text := n.selecting(n.selected).text + p.condition
	if p.limit != "" {
		text += " ORDER BY " + p.order + " LIMIT " + p.limit + " OFFSET " + p.offset
		file.SetAttribute(fetchPrefix+"limit", p.limit)
		file.SetAttribute(fetchPrefix+"offset", p.offset)
	}
	if n.count > 0 {
		_, _ = file.WriteString(text)
		describeValues(file, "sql", n.values)
	}
	file.SetAttribute(fetchPrefix+"tableName", n.name)
	file.SetAttribute(fetchPrefix+"columnNames", n.selected)
	file.SetAttribute(fetchPrefix+"whereClause", n.where()+p.condition)
	file.SetAttribute(fetchPrefix+"maxColumnNames", strings.TrimSpace(file.Property(maxColumns).Text))
}

func (n *increment) pages(input sdk.FlowFile) (pages []page, err error) {
	size, err := input.Property(partitionSize).ParseInt()
	err = kit.About(partitionSize, err)
	byValue, unknown := n.find(textOf(input, partitionColumn, &err))
	order, unfit := n.selection(orderColumn, input)
	switch err = cmp.Or(err, unknown, unfit); {
	case err != nil || n.count == 0:
		return nil, err
	case size <= 0:
		return []page{{}}, nil
	case len(byValue) > 0:
		return n.ranges(n.quote(byValue[0].name), size)
	case n.count/size >= mostPages:
		return nil, errTooManyPages
	}
	// Without the key, rows that are equal in the other columns could be on two pages or on none.
	keys := slices.DeleteFunc(slices.Clone(n.columns), func(c column) bool { return !c.isKey })
	orders := slices.DeleteFunc([]string{order, n.list(n.tracked), n.list(keys)}, func(list string) bool { return list == "" || list == "*" })
	if len(keys) == 0 && order == "*" && n.count > size {
		return nil, errors.New("the table has no primary key to put its pages in order; set " + strconv.Quote(orderColumn) + " to columns that identify a row")
	} else if len(orders) == 0 {
		return []page{{}}, nil
	}
	for offset := int64(0); offset < n.count; offset += size {
		pages = append(pages, page{order: strings.Join(slices.Compact(orders), ", "), limit: decimal(size), offset: decimal(offset)})
	}
	return pages, nil
}

// ranges leaves the ends open, and gives nulls to the first, so that every row is on a page.
func (n *increment) ranges(name string, size int64) (pages []page, err error) {
	row, err := n.firstRow(n.selecting("MIN(" + name + ") AS low, MAX(" + name + ") AS high"))
	if err != nil || len(row) != 2 || row[0].Kind == sdk.FieldNull {
		return []page{{}}, err
	}
	low, lowUnfit := strconv.ParseInt(row[0].Text, 10, 64)
	high, highUnfit := strconv.ParseInt(row[1].Text, 10, 64)
	if lowUnfit != nil || highUnfit != nil {
		return nil, errors.New("the column " + name + " must hold whole numbers to partition by")
	} else if span := high - low; span < 0 || span/size >= mostPages {
		return nil, errTooManyPages
	}
	last := (high - low) / size
	for i := range last + 1 {
		from, below := name+" >= "+decimal(low+i*size), name+" < "+decimal(low+(i+1)*size)
		switch {
		case last == 0:
			pages = append(pages, page{})
		case i == 0:
			pages = append(pages, page{condition: " AND (" + below + " OR " + name + " IS NULL)"})
		case i == last:
			pages = append(pages, page{condition: " AND " + from})
		default:
			pages = append(pages, page{condition: " AND " + from + " AND " + below})
		}
	}
	return pages, nil
}
