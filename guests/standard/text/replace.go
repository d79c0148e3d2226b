package text

import (
	"errors"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	replacementStrategy = "Replacement Strategy"
	searchValue         = "Search Value"
	replacementValue    = "Replacement Value"
	textToPrepend       = "Text to Prepend"
	textToAppend        = "Text to Append"
	evaluationMode      = "Evaluation Mode"
	lineMode            = "Line-by-Line Evaluation Mode"

	prepend, appendTo, surround  = "Prepend", "Append", "Surround"
	regexReplace, literalReplace = "Regex Replace", "Literal Replace"
	alwaysReplace, substitute    = "Always Replace", "Substitute Variables"

	lineByLine, entireText = "Line-by-Line", "Entire text"
	wholeText, firstGroup  = `(?s)(^.*$)`, "$1"
)

func replaceText() sdk.Processor {
	return sdk.Processor{Start: startReplacer, Validate: validateReplacer, Descriptor: sdk.Descriptor{
		Type: "ReplaceText", FormerTypes: kit.NiFiClass("ReplaceText"),
		Summary: "Replaces text in the content or adds to it, line by line or as a whole.",
		Properties: []sdk.Property{
			{
				Name: replacementStrategy, Default: regexReplace,
				Allowed: []string{prepend, appendTo, surround, regexReplace, literalReplace, alwaysReplace, substitute},
				Description: "What to do with each line, or the whole text. Append, Surround and Always Replace leave a line's ending in place. " +
					"Substitute Variables fills in each `${name}` or `${name:-default}` of the content from the attributes.",
			},
			{
				Name: searchValue, FormerNames: []string{"Regular Expression"}, Default: wholeText, Expressions: hostabi.ScopeFlowFile,
				When:        kit.When(replacementStrategy, regexReplace, literalReplace),
				Description: "The regular expression or text to find. A line is searched with its ending. What an expression gives is plain text. The pattern `.*` means Always Replace.",
			},
			{
				Name: replacementValue, Default: firstGroup, Expressions: hostabi.ScopeFlowFile,
				When: kit.When(replacementStrategy, regexReplace, literalReplace, alwaysReplace, prepend, appendTo),
				Description: "The new text. With Regex Replace, `$1` is a group, which an expression reads as `${'$1'}`, and a backslash quotes the next character. " +
					"Both are plain text if any `$` outside expressions is followed by something other than a digit.",
			},
			{
				Name: textToPrepend, Required: true, Expressions: hostabi.ScopeFlowFile, When: kit.When(replacementStrategy, surround),
				Description: "What goes before the text.",
			},
			{
				Name: textToAppend, Required: true, Expressions: hostabi.ScopeFlowFile, When: kit.When(replacementStrategy, surround),
				Description: "What goes after the text.",
			},
			charsetProperty(),
			{
				Name: bufferSize, Kind: hostabi.KindSize, Default: "1 MB",
				Description: "The longest line, or the largest content that is searched as a whole. More goes to failure.",
			},
			{
				Name: evaluationMode, Allowed: []string{lineByLine, entireText}, Default: lineByLine,
				Description: "Whether each line is treated by itself.",
			},
			{
				Name: lineMode, Allowed: []string{"All", "First-Line", "Last-Line", "Except-First-Line", "Except-Last-Line"}, Default: "All",
				Description: "Which lines are changed, if they are treated one by one.",
			},
		},
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "The result, even if nothing was found."},
			{Name: sdk.Failure, Description: "A FlowFile that could not be rewritten, unchanged."},
		},
	}}
}

// strategyOf knows the searches that NiFi takes to mean Always Replace.
func strategyOf(c sdk.Context) string {
	strategy := c.Property(replacementStrategy).Text
	if strategy != regexReplace {
		return strategy
	}
	search, replacement := settingOf(c, searchValue), settingOf(c, replacementValue)
	empties := search.text == wholeText && replacement.constant && replacement.text == "" && c.Property(evaluationMode).Text == entireText
	if search.text == ".*" || empties {
		return alwaysReplace
	}
	return strategy
}

func validateReplacer(c sdk.Context) error {
	switch strategy, search := strategyOf(c), settingOf(c, searchValue); {
	case !search.constant:
	case strategy == literalReplace && search.text == "":
		return about(searchValue, errors.New("the text to search for is empty"))
	case strategy == regexReplace:
		groups, err := groupsOf(searchValue, search.text)
		if err == nil && len(groups) == 0 && settingOf(c, replacementValue).text == firstGroup {
			return about(replacementValue, errors.New("it is $1, but the "+searchValue+` has no group; write "" to remove what is found`))
		}
		return err
	}
	return nil
}

type replacer struct {
	charset, lines, edit string
	most                 int64
	// operands are the edit's two arguments.
	operands [2]setting
}

func startReplacer(c sdk.Context) (sdk.Trigger, error) {
	r := &replacer{charset: c.Property(characterSet).Text, most: c.Property(bufferSize).Size()}
	if c.Property(evaluationMode).Text == lineByLine {
		r.lines = map[string]string{
			"All": "all", "First-Line": "first", "Last-Line": "last", "Except-First-Line": "except first", "Except-Last-Line": "except last",
		}[c.Property(lineMode).Text]
	}
	none, search, replacement := setting{constant: true}, settingOf(c, searchValue), settingOf(c, replacementValue)
	switch strategyOf(c) {
	case prepend:
		r.edit, r.operands = "surround", [2]setting{replacement, none}
	case appendTo:
		r.edit, r.operands = "surround", [2]setting{none, replacement}
	case surround:
		r.edit, r.operands = "surround", [2]setting{settingOf(c, textToPrepend), settingOf(c, textToAppend)}
	case alwaysReplace:
		r.edit, r.operands = "set", [2]setting{replacement, none}
	case literalReplace:
		r.edit, r.operands = "literal", [2]setting{search, replacement}
	case regexReplace:
		r.edit, r.operands = "pattern", [2]setting{search, {text: replacementValue, constant: true}}
	default:
		r.edit = "variables"
	}
	return sdk.Each(r.replace), nil
}

func (r *replacer) replace(_ sdk.Session, file sdk.FlowFile) (string, error) {
	if r.edit == "variables" {
		attributes := file.Attributes()
		arguments := r.arguments(file)
		for key, value := range attributes {
			arguments = arguments.Text(key).Text(value)
		}
		return rewrite(arguments)
	}
	read := setting.value
	if r.edit == "pattern" {
		read = setting.pattern
	}
	first, err := read(r.operands[0], file)
	if err != nil {
		return "", err
	}
	second, err := r.operands[1].value(file)
	if err != nil {
		return "", err
	}
	return rewrite(r.arguments(file).Text(first).Text(second))
}

func (r *replacer) arguments(file sdk.FlowFile) hostabi.Fields {
	return sdk.Arguments().Int(int64(file)).Text(r.charset).Text(r.lines).Int(r.most).Text(r.edit)
}

func rewrite(arguments hostabi.Fields) (string, error) {
	_, err := sdk.Call("text.replace", arguments)
	if errors.Is(err, hostabi.Limit) && strings.HasSuffix(err.Error(), " bytes") { // and not a costly search
		err = errors.New(err.Error() + "; raise the " + bufferSize)
	}
	return sdk.Success, err
}
