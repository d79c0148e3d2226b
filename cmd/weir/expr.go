package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirflow/weir/runtime/expr"
)

// maxBatchLine leaves room for the largest attributes, escaped.
const maxBatchLine = 64 << 20

func newExprCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "expr {EXPRESSION | PATH | --batch}",
		Short: "Evaluate Expression Language or a RecordPath",
		Example: `  weir expr '${filename:toUpper()}' --attr filename=report.csv
  weir expr '/items[*][./price > 10]/name' < orders.json
  echo '{"expression": "${n:plus(1)}", "attributes": {"n": "41"}}' | weir expr --batch`,
	}
	attributes := expr.Attributes{}
	options := expr.Options{Expressions: true}
	parameters := map[string]string{}
	flags := command.Flags()
	flags.Var(pairs("NAME=VALUE", func(name, value string) { attributes[name] = value }), "attr", "set an attribute; may be repeated")
	flags.Var(pairs("NAME=VALUE", func(name, value string) { parameters[name] = value }), "param", "set a parameter for #{NAME}; may be repeated")
	object := flags.String("record", "", "evaluate a RecordPath on this `JSON` object, not on those of standard input")
	mapFields := flags.StringArray("map", nil, "take the field of this `NAME` for a map, not a record; may be repeated")
	batch := flags.Bool("batch", false,
		`read JSON lines with "expression" and "attributes", or "path" and "record", and answer each with "result" or "error"`)
	command.MarkFlagsMutuallyExclusive("batch", "record")
	command.MarkFlagsMutuallyExclusive("batch", "map")

	command.Args = func(command *cobra.Command, args []string) error {
		if *batch {
			return arguments(0, 0)(command, args)
		}
		return arguments(1, 1)(command, args)
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(parameters) > 0 {
			options.Parameter = func(name string) (string, bool, error) {
				if value, set := parameters[name]; set {
					return value, true, nil
				}
				return "", false, fmt.Errorf("the parameter %q is not set; give it with --param", name)
			}
		}
		return untilInterrupted(command.Context(), func() error {
			switch {
			case *batch:
				return evaluateBatch(command.InOrStdin(), command.OutOrStdout(), options, attributes)
			case flags.Changed("record"):
				return evaluatePath(args[0], *mapFields, strings.NewReader(*object), command.OutOrStdout())
			case looksLikePath(args[0]):
				return evaluatePath(args[0], *mapFields, command.InOrStdin(), command.OutOrStdout())
			}
			result, err := evaluateExpression(args[0], options, shellScope{attributes})
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), result)
			}
			return err
		})
	}
	return command
}

// untilInterrupted lets Ctrl-C end a command that waits on its input. The work is abandoned.
func untilInterrupted(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return errors.New("interrupted")
	}
}

// shellScope sees what the operator's flows see: the environment and the machine.
type shellScope struct{ expr.Attributes }

func (s shellScope) Lookup(name string) (string, bool) {
	if value, found := s.Attributes[name]; found {
		return value, true
	}
	return os.LookupEnv(name)
}

func (shellScope) Operator() bool { return true }

func evaluateExpression(text string, options expr.Options, scope expr.Scope) (string, error) {
	template, err := expr.Compile(text, options)
	if err != nil {
		return "", err
	}
	result, err := template.Append(nil, scope)
	return string(result), err
}

func withoutByteOrderMark(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}

// evaluateBatch answers each line as soon as it is read, so that a program can converse with it.
func evaluateBatch(in io.Reader, out io.Writer, options expr.Options, shared expr.Attributes) error {
	lines := bufio.NewScanner(withoutByteOrderMark(in))
	lines.Buffer(nil, maxBatchLine)
	answers := json.NewEncoder(out)
	answers.SetEscapeHTML(false)
	for number := 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		result, err := evaluateLine(number, lines.Bytes(), options, shared)
		answer := map[string]any{"result": result}
		if err != nil {
			answer = map[string]any{"error": err.Error()}
		}
		if err := answers.Encode(answer); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than the limit of %d MiB", maxBatchLine>>20)
	}
	return lines.Err()
}

// evaluateLine shows the expression only the attributes given, so that answers are reproducible.
func evaluateLine(number int, line []byte, options expr.Options, shared expr.Attributes) (any, error) {
	var request struct {
		Expression, Path *string
		Attributes       map[string]json.RawMessage
		Record           json.RawMessage
		Maps             []string
	}
	if !utf8.Valid(line) {
		return "", fmt.Errorf("line %d is not UTF-8", number)
	}
	switch err := json.Unmarshal(line, &request); {
	case err != nil:
		return "", fmt.Errorf(`line %d is not an object like {"expression": "…", "attributes": {…}}: %w`, number, err)
	case request.Path != nil && request.Record != nil:
		return answerPath(*request.Path, request.Record, request.Maps)
	case request.Expression == nil:
		return "", fmt.Errorf(`line %d has no "expression", and no "path" with a "record"`, number)
	}
	attributes := maps.Clone(shared)
	for name, written := range request.Attributes {
		// Anything but a string stands for its own JSON text.
		value := string(written)
		if value == "null" {
			delete(attributes, name)
			continue
		}
		if written[0] == '"' {
			if err := json.Unmarshal(written, &value); err != nil {
				return "", err
			}
		}
		attributes[name] = value
	}
	return evaluateExpression(*request.Expression, options, attributes)
}
