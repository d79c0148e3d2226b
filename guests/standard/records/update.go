package records

import (
	"errors"
	"slices"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	replacementStrategy     = "Replacement Value Strategy"
	literalValue, pathValue = "literal-value", "record-path-value"
)

// typeNames are the values of field.type, by sdk.FieldKind.
var typeNames = [...]string{
	"STRING", "BOOLEAN", "LONG", "DOUBLE", "DECIMAL", "STRING", "ARRAY", "DATE", "TIME", "TIMESTAMP", "RECORD", "MAP", "ARRAY",
}

func updateRecord() sdk.Processor {
	return sdk.Processor{Start: startUpdate, Validate: validateUpdate, Descriptor: sdk.Descriptor{
		Type: "UpdateRecord", FormerTypes: kit.NiFiClass("UpdateRecord"),
		Summary: "Changes or adds fields in every record.",
		Properties: kit.RecordProperties(sdk.Property{
			Name: replacementStrategy, FormerNames: []string{"replacement-value-strategy"},
			Allowed: []string{literalValue, pathValue}, Default: literalValue,
			Description: "Whether each of your properties holds the new value, or a RecordPath that gives it.",
		}),
		Dynamic: &sdk.Dynamic{
			Expressions: hostabi.ScopeFlowFile, Exposed: true,
			Description: "The name is a RecordPath to the fields that get the value. " +
				"A literal value's expressions also see field.name, field.value, field.type and record.index.",
		},
		Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "The updated FlowFile."}, kit.RecordFailure()},
		Writes:        kit.RecordAttributes(),
	}}
}

func validateUpdate(c sdk.Context) error {
	problems := []error{needDynamic(c, "/status: done")}
	for _, target := range c.DynamicProperties() {
		problems = append(problems, kit.About(`the name of property "`+target+`"`, sdk.CheckRecordPath(target)))
	}
	if c.Property(replacementStrategy).Text == pathValue {
		problems = append(problems, checkPaths(c, c.DynamicProperties()...))
	}
	return errors.Join(problems...)
}

type updater struct {
	targets []string
	byPath  bool
	// varies tells for each target whether its literal value has an expression.
	varies []bool
	fields []sdk.Field
	edits  []sdk.Edit
}

func startUpdate(c sdk.Context) (sdk.Trigger, error) {
	u := &updater{targets: c.DynamicProperties(), byPath: c.Property(replacementStrategy).Text == pathValue}
	for _, target := range u.targets {
		u.varies = append(u.varies, !u.byPath && !c.IsConstant(target))
	}
	return sdk.EachRecordSet(u.update), nil
}

func (u *updater) update(s sdk.Session, file sdk.FlowFile) (string, error) {
	values := make([]string, len(u.targets))
	for i, target := range u.targets {
		if !u.varies[i] {
			value := file.Property(target)
			if values[i] = value.Text; value.Err != nil {
				return "", kit.About(target, value.Err)
			}
		}
	}
	_, err := rewrite(s, file, func(from sdk.RecordReader, to sdk.RecordWriter) error {
		earlier := 0
		return from.Batches(func(size int) (err error) {
			for i := 0; i < len(u.targets) && err == nil; i++ {
				switch target := u.targets[i]; {
				case u.byPath:
					err = from.Assign(target, values[i])
				case u.varies[i]:
					err = u.evaluate(file, from, target, earlier)
				default:
					err = from.Set(target, sdk.KeepType, sdk.Edit{Record: sdk.Every, Place: sdk.Every, Value: sdk.Text(values[i])})
				}
			}
			if earlier += size; err != nil {
				return err
			}
			return from.WriteBatch(to)
		})
	})
	return sdk.Success, err
}

// evaluate works a value out for each field of a batch that has earlier records before it.
func (u *updater) evaluate(file sdk.FlowFile, from sdk.RecordReader, target string, earlier int) (err error) {
	if u.fields, err = from.Select(u.fields[:0], target); err != nil {
		return err
	}
	u.edits = u.edits[:0]
	isText := func(kind sdk.FieldKind) bool { return typeNames[kind] == "STRING" }
	hasOtherTypes := slices.ContainsFunc(u.fields, func(field sdk.Field) bool { return !isText(field.Kind) })
	for i := range u.fields {
		field := &u.fields[i]
		index := strconv.Itoa(earlier + field.Record + 1)
		extra := []string{"field.value", field.Text, "field.name", field.Name, "field.type", typeNames[field.Kind], "record.index", index}
		if field.Kind == sdk.FieldNull {
			extra = extra[2:]
		}
		value := file.PropertyWith(target, extra...)
		if value.Err != nil {
			return errors.New(from.Where(field.Record) + ": " + target + ": " + value.Err.Error())
		}
		edit := sdk.Edit{Record: field.Record, Place: field.Place, Value: sdk.Text(value.Text)}
		if value.Text == "" && field.Kind == sdk.FieldNull && hasOtherTypes { // a gap among numbers is no text
			edit.Value = sdk.JSON("null")
		}
		u.edits = append(u.edits, edit)
	}
	return from.Set(target, sdk.KeepType, u.edits...)
}
