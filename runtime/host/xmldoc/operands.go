package xmldoc

import (
	"regexp"
	"strings"
)

var token = regexp.MustCompile(`(?s)` + literalPattern + `|` + namePattern + `|[0-9.]+|.`)

// groupOperands puts parentheses around each operand of arithmetic that is a
// path whose matches may be out of order, so that inOrder sorts them.
func groupOperands(text string) string {
	tokens := token.FindAllString(text, -1)
	return groupUntilClosed(&tokens)
}

// groupUntilClosed takes tokens up to the bracket that closes their level, and that too.
func groupUntilClosed(tokens *[]string) string {
	var out, operand strings.Builder
	// By XPath's rule, * and div are operators only where an operand has just ended.
	afterOperand, afterArithmetic := false, false
	end := func(separator string, isArithmetic bool) {
		if text := operand.String(); (isArithmetic || afterArithmetic) && givesNodes(text) {
			out.WriteString(" (" + text + ") ")
		} else {
			out.WriteString(text)
		}
		out.WriteString(separator)
		operand.Reset()
		afterOperand, afterArithmetic = false, isArithmetic
	}
	for len(*tokens) > 0 {
		next := (*tokens)[0]
		*tokens = (*tokens)[1:]
		switch {
		case next == ")" || next == "]":
			end(next, false)
			return out.String()
		case next == "(" || next == "[":
			operand.WriteString(next + groupUntilClosed(tokens))
			afterOperand = true
		case next == "+" || next == "-" || afterOperand && (next == "*" || next == "div" || next == "mod"):
			end(next, true)
		case strings.Trim(next, ",=!<>") == "" || afterOperand && (next == "and" || next == "or"):
			end(next, false)
		default:
			if operand.WriteString(next); strings.TrimSpace(next) != "" {
				afterOperand = strings.Trim(next, "/@:|") != ""
			}
		}
	}
	end("", false)
	return out.String()
}
