package reference

import (
	"fmt"
	"strings"

	"github.com/weirflow/weir/hostabi"
)

// Markdown renders all that a descriptor says, as the start of a page.
func Markdown(d hostabi.Descriptor) string {
	var page strings.Builder
	fmt.Fprintf(&page, "# %s\n\n%s\n", d.Type, Escape(strings.Join(append([]string{d.Summary}, traits(d)...), " ")))
	for _, section := range sections(d) {
		fmt.Fprintf(&page, "\n## %s\n\n| Name | Description |\n| --- | --- |\n", section.title)
		for _, entry := range section.entries {
			description := Escape(entry.description)
			if entry.details != "" {
				description += " (" + Escape(entry.details) + ")"
			}
			fmt.Fprintf(&page, "| %s | %s |\n", Escape(entry.name), strings.TrimSpace(description))
		}
	}
	return page.String()
}

// Escape keeps text from being read as Markdown, except within `code spans`.
func Escape(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = markdownPunctuation.Replace(parts[i])
	}
	return strings.NewReplacer("|", `\|`, "\n", " ").Replace(strings.Join(parts, "`"))
}

var markdownPunctuation = strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`, "[", `\[`, "$", `\$`)
