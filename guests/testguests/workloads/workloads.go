// Package workloads holds computations that give the same number natively and
// in the sandbox. They check the rewriting of modules and time its cost.
package workloads

import (
	"encoding/json"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Workload is a named computation.
type Workload struct {
	Name string
	Run  func() int32
}

// All lists the workloads. The guest exports each as a component type.
func All() []Workload {
	return []Workload{
		{"checksum", checksum},
		{"calls", func() int32 { return fibonacci(25) }},
		{"json", roundTrip},
		{"text", countWords},
		{"goroutines", pipeline},
	}
}

var data []byte

// checksum is a byte loop over 10 MB.
func checksum() int32 {
	if data == nil {
		data = []byte(strings.Repeat("0123456789", 1_000_000))
	}
	var sum int32
	for _, c := range data {
		sum = sum*31 + int32(c)
	}
	return sum
}

func fibonacci(n int32) int32 {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func roundTrip() int32 {
	var sum uint32
	for i := range 100 {
		var event map[string]any
		text := `{"id":` + strconv.Itoa(i) + `,"user":{"name":"Åsa","tags":["a","b\n"]},"price":12.5,"paid":true,"note":null}`
		if err := json.Unmarshal([]byte(text), &event); err != nil {
			panic(err)
		}
		encoded, err := json.Marshal(event)
		if err != nil {
			panic(err)
		}
		sum = crc32.Update(sum, crc32.IEEETable, encoded)
	}
	return int32(sum)
}

func countWords() int32 {
	var text []byte
	for i := range int64(2000) {
		text = append(strconv.AppendInt(text, i*i%1009, 36), ", "...)
	}
	counts := map[string]int{}
	for _, word := range regexp.MustCompile(`[a-z]\w*`).FindAllString(string(text), -1) {
		counts[strings.ToUpper(word)]++
	}
	var sum uint32
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		sum = crc32.Update(sum, crc32.IEEETable, []byte(word+strconv.Itoa(counts[word])))
	}
	return int32(sum)
}

// pipeline makes Go leave functions and enter them again in the middle of
// loops, as it does on wasm to switch goroutines and to recover.
func pipeline() int32 {
	numbers := make(chan int32)
	go func() {
		defer close(numbers)
		for i := range int32(50) {
			for j := range i {
				numbers <- divideOr(i, j%3, -1)
			}
		}
	}()
	var sum int32
	for number := range numbers {
		sum = sum*31 + number
	}
	return sum
}

func divideOr(a, b, fallback int32) (quotient int32) {
	defer func() {
		if recover() != nil {
			quotient = fallback
		}
	}()
	return a / b
}
