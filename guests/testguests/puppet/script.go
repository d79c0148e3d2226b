package puppet

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/weirflow/weir/hostabi"
)

// Cell is the address of an i64 in the puppet's memory.
type Cell uint32

// Buffer is a range that need not be inside the puppet's memory.
type Buffer struct{ At, Length int }

// Answer is where [Script.Call] puts answers.
var Answer = Buffer{answerAt, answerBytes}

// Zeros is a range, of up to 1 MiB, that a short script leaves untouched.
func Zeros(length int) Buffer { return Buffer{MemoryBytes - length, length} }

// Script is a list of steps. The zero Script is empty and ready to use.
type Script struct {
	data  []byte
	steps []uint32
	// jumps are the cells that hold the place of a step, which moves as data grows.
	jumps []Cell
}

func stepNumber(name string) int {
	imports := hostabi.Imports()
	if i := slices.IndexFunc(imports, func(f hostabi.Function) bool { return f.Name == name }); i >= 0 {
		return i
	} else if i := slices.Index(ownSteps, name); i >= 0 {
		return len(imports) + i
	}
	panic("the puppet has no step " + name)
}

// dataAt follows the address of the first step.
const dataAt = scriptAt + 4

func (s *Script) keep(data []byte) Buffer {
	s.data = append(s.data, data...)
	return Buffer{dataAt + len(s.data) - len(data), len(data)}
}

func (s *Script) constant(n int64) Cell {
	return Cell(s.keep(binary.LittleEndian.AppendUint64(nil, uint64(n))).At)
}

// Do calls an import, and gives the cell of its result. An argument is an int,
// an int64 or a Cell, or for a buffer a string or a Buffer.
func (s *Script) Do(name string, arguments ...any) Cell {
	result := s.constant(0)
	s.step(name, result, arguments...)
	return result
}

func (s *Script) step(name string, result Cell, arguments ...any) {
	step := []uint32{uint32(stepNumber(name)), uint32(result)}
	for _, argument := range arguments {
		if text, isText := argument.(string); isText {
			argument = s.keep([]byte(text))
		}
		switch argument := argument.(type) {
		case int:
			step = append(step, uint32(s.constant(int64(argument))))
		case int64:
			step = append(step, uint32(s.constant(argument)))
		case Cell:
			step = append(step, uint32(argument))
		case Buffer:
			step = append(step, uint32(s.constant(int64(argument.At))), uint32(s.constant(int64(argument.Length))))
		default:
			panic(fmt.Sprintf("%T cannot be an argument", argument))
		}
	}
	s.steps = append(s.steps, append(step, make([]uint32, stepBytes/4-len(step))...)...)
}

// Call runs an operation, and gives the cell of its code. A field is an int, an
// int64, a Cell, a string, or a []any of those.
func (s *Script) Call(operation string, fields ...any) Cell {
	at := dataAt + len(s.data)
	patches := s.fields(fields)
	arguments := Buffer{at, dataAt + len(s.data) - at}
	for _, patch := range patches {
		s.step("add", patch.to, patch.from, 0)
	}
	return s.Do("call", operation, arguments, Answer)
}

type patch struct{ to, from Cell }

func (s *Script) fields(fields []any) (patches []patch) {
	for _, field := range fields {
		switch field := field.(type) {
		case int:
			s.data = hostabi.Fields(s.data).Int(int64(field))
		case int64:
			s.data = hostabi.Fields(s.data).Int(field)
		case string:
			s.data = hostabi.Fields(s.data).Text(field)
		case Cell:
			s.data = hostabi.Fields(s.data).Int(0)
			patches = append(patches, patch{Cell(dataAt + len(s.data) - 8), field})
		case []any:
			s.data = hostabi.Fields(s.data).Text("")
			start := len(s.data)
			patches = append(patches, s.fields(field)...)
			binary.LittleEndian.PutUint32(s.data[start-4:], uint32(len(s.data)-start))
		default:
			panic(fmt.Sprintf("%T cannot be a field", field))
		}
	}
	return patches
}

// Answered copies the integer that the last answer began with.
func (s *Script) Answered() Cell { return s.Do("add", Cell(answerAt+4), 0) }

// Must is Call, but fails the trigger with the message of an error. It gives [Script.Answered].
func (s *Script) Must(operation string, fields ...any) Cell {
	s.Do("check", s.Call(operation, fields...))
	return s.Answered()
}

// Forever repeats the steps that body adds. Its argument counts the rounds.
func (s *Script) Forever(body func(round Cell)) {
	start, round := s.constant(int64(4*len(s.steps))), s.constant(0)
	s.jumps = append(s.jumps, start)
	body(round)
	s.step("add", round, round, 1)
	s.Do("jump", start)
}

// End adds a last step, which returns the status, and gives the content for a FlowFile.
func (s *Script) End(status int) string {
	s.Do("end", status)
	first := uint32(dataAt + len(s.data))
	content := append(binary.LittleEndian.AppendUint32(nil, first), s.data...)
	for _, jump := range s.jumps {
		place := content[jump-scriptAt:]
		binary.LittleEndian.PutUint32(place, first+binary.LittleEndian.Uint32(place))
	}
	for _, word := range s.steps {
		content = binary.LittleEndian.AppendUint32(content, word)
	}
	return string(content)
}
