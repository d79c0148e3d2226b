package flow_test

import "testing"

func FuzzFlow(f *testing.F) {
	for _, source := range []string{sample(f), asJSON(f, sample(f)), contexts} {
		f.Add(source)
	}
	for _, value := range oddValues {
		f.Add("parameters: {password: {sensitive: true, value: x}, out: o}\n" + single("type: Send, properties: {Password: "+value+", Hostname: h}"))
	}
	f.Add(single(`type: Generate, autoTerminate: [success], schedule: {strategy: cron, cron: "0 0/5 1-3 ? * MON#2"}`))
	f.Fuzz(func(t *testing.T, source string) { checkAnyText(t, source) })
}
