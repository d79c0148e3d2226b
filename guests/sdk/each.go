package sdk

import (
	"io"
	"slices"
)

// Each makes a Trigger that calls handle for every input of a batch and sends
// the FlowFile to the relationship it returns; "" means that handle has
// disposed of it.
//
// An error sends the unchanged FlowFile to "failure" and is logged. If the
// processor has no such relationship, the error is the Trigger's.
func Each(handle func(Session, FlowFile) (relationship string, err error)) Trigger {
	return func(s Session) error {
		for file, ok := s.Get(); ok; file, ok = s.Get() {
			relationship, err := handle(s, file)
			if err != nil {
				if !slices.ContainsFunc(module.current.Relationships, isFailure) {
					return err
				}
				file.Revert()
				s.Error("FlowFile " + file.Attribute("uuid") + " goes to failure: " + err.Error())
				relationship = Failure
			}
			if relationship != "" {
				file.Transfer(relationship)
			}
		}
		return nil
	}
}

func isFailure(r Relationship) bool { return r.Name == Failure }

// Transform makes a Trigger that replaces each input's content with what
// rewrite writes and sends it to "success". Errors are handled as in [Each].
func Transform(rewrite func(in io.Reader, out io.Writer) error) Trigger {
	var (
		in  Reader
		out replacement
	)
	return Each(func(_ Session, file FlowFile) (string, error) {
		in, out = Reader{file: file}, replacement{file: file}
		err := rewrite(&in, &out)
		if !out.begun {
			host.Write(file.handle(), nil) // writing nothing must still replace the content
		}
		return Success, err
	})
}

// replacement is a FlowFile's new content.
type replacement struct {
	file  FlowFile
	begun bool
}

func (r *replacement) Write(data []byte) (int, error) {
	r.begun = true
	host.Write(r.file.handle(), data)
	return len(data), nil
}

func (r *replacement) WriteString(text string) (int, error) { return r.Write(view(text)) }
