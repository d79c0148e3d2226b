package main

import (
	"cmp"
	"go/ast"
	goconstant "go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
)

// contract is hostabi in a form that suits any language.
type contract struct {
	imports []function
	// operations are the names for `call`, and services the interfaces of controller services.
	operations, services []constant
	enums                []enum
	// objects are those of the manifest, each after the ones that it holds.
	objects []object
}

// name is the words of an identifier, in lower case.
type name []string

// word takes the capitalized word after an acronym with it, since it cannot look ahead.
var word = regexp.MustCompile(`([A-Z]*)([A-Z][a-z]+)|([A-Z]+|[a-z]+)`)

func nameOf(identifier string) (words name) {
	for _, match := range word.FindAllStringSubmatch(identifier, -1) {
		words = append(words, strings.Fields(strings.ToLower(strings.Join(match[1:], " ")))...)
	}
	return words
}

func (n name) snake() string { return strings.Join(n, "_") }
func (n name) upper() string { return strings.ToUpper(n.snake()) }

func (n name) pascal() (text string) {
	for _, w := range n {
		text += strings.ToUpper(w[:1]) + w[1:]
	}
	return text
}

func (n name) camel() string { return n[0] + n[1:].pascal() }

type function struct {
	hostabi.Function
	parameters []parameter
}

// parameter has a kind as in [hostabi.Function], or 'o' for a buffer that the host fills.
type parameter struct {
	name string
	kind byte
}

type constant struct {
	name name
	// literal reads the same in every language.
	literal string
}

type enum struct {
	name name
	// prefix is the word, if any, that was taken off the names of the values.
	prefix name
	isText bool
	values []constant
}

type object struct {
	name   name
	fields []field
}

type field struct {
	key  string
	name name
	// required is true only of an object's first field, which names it.
	required, isList bool
	kind             reflect.Kind
	// typeName is that of an enum or an object, and empty for plain text and flags.
	typeName name
}

func readContract(dir string) (*contract, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(positions, path, nil, 0)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	// What is read here depends on no import, so the errors about those do not matter.
	checked, _ := (&types.Config{IgnoreFuncBodies: true, Error: func(error) {}}).Check("hostabi", positions, files, nil)

	c := &contract{}
	c.addImports(checked.Scope().Lookup("Host").Type())
	c.addConstants(checked.Scope())
	c.addObject(reflect.TypeFor[hostabi.Descriptor]())
	return c, nil
}

// addImports takes the parameters' names from the methods of hostabi.Host.
func (c *contract) addImports(host types.Type) {
	for _, declared := range hostabi.Imports() {
		method, _, _ := types.LookupFieldOrMethod(host, false, nil, nameOf(declared.Name).pascal())
		imported := function{Function: declared}
		for i, kind := range []byte(declared.Params) {
			called := method.Type().(*types.Signature).Params().At(i).Name()
			if called == "into" {
				kind = 'o'
			}
			imported.parameters = append(imported.parameters, parameter{called, kind})
		}
		c.imports = append(c.imports, imported)
	}
}

func (c *contract) addConstants(scope *types.Scope) {
	var all []*types.Const
	for _, identifier := range scope.Names() {
		if declared, ok := scope.Lookup(identifier).(*types.Const); ok && declared.Exported() {
			all = append(all, declared)
		}
	}
	slices.SortFunc(all, func(a, b *types.Const) int { return cmp.Compare(a.Pos(), b.Pos()) })
	for _, declared := range all {
		value := constant{nameOf(declared.Name()), declared.Val().ExactString()}
		switch named, isNamed := declared.Type().(*types.Named); {
		case isNamed:
			c.addEnumValue(nameOf(named.Obj().Name()), value, declared.Val().Kind() == goconstant.String)
		case value.name[0] == "op":
			c.operations = append(c.operations, constant{value.name[1:], value.literal})
		case value.name[len(value.name)-1] == "service":
			c.services = append(c.services, value)
		}
	}
}

func (c *contract) addEnumValue(typeName name, value constant, isText bool) {
	at := slices.IndexFunc(c.enums, func(e enum) bool { return slices.Equal(e.name, typeName) })
	if at < 0 {
		at, c.enums = len(c.enums), append(c.enums, enum{name: typeName, isText: isText})
	}
	e := &c.enums[at]
	if value.name[0] == typeName[0] {
		e.prefix, value.name = value.name[:1], value.name[1:]
	}
	e.values = append(e.values, value)
}

func (c *contract) addObject(structure reflect.Type) {
	added := object{name: nameOf(structure.Name())}
	if slices.ContainsFunc(c.objects, func(o object) bool { return slices.Equal(o.name, added.name) }) {
		return
	}
	for member := range structure.Fields() {
		key, optional := strings.CutSuffix(member.Tag.Get("json"), ",omitempty")
		element := member.Type
		if element.Kind() == reflect.Slice || element.Kind() == reflect.Pointer {
			element = element.Elem()
		}
		f := field{key: key, name: nameOf(key), required: !optional, isList: member.Type.Kind() == reflect.Slice, kind: element.Kind()}
		if element.PkgPath() != "" {
			f.typeName = nameOf(element.Name())
		}
		if f.kind == reflect.Struct {
			c.addObject(element)
		}
		added.fields = append(added.fields, f)
	}
	c.objects = append(c.objects, added)
}
