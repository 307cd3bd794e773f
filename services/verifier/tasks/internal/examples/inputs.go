package examples

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/services/internal/language/python"
)

const (
	maxInputs = 24
	// maxInputBytes keeps a huge example from being copied many times over.
	maxInputBytes = 2048
)

// Inputs returns argument lists on which candidates' outputs can be compared: those of the visible
// tests, then variations of them. A variation keeps the types, signs and alphabet of the examples,
// so that it is likely to meet the task's unstated preconditions. The result is always the same.
func Inputs(tests []string, entryPoint string) []string {
	seeds := literalCalls(tests, entryPoint)
	if len(seeds) == 0 {
		return nil
	}
	var inputs []string
	add := func(arguments []python.Value) {
		input := python.Value{Kind: python.List, Items: arguments}.String()
		if len(inputs) < maxInputs && !slices.Contains(inputs, input) {
			inputs = append(inputs, input)
		}
	}
	for _, seed := range seeds {
		add(seed)
	}
	v := varier{rand.New(rand.NewPCG(1, uint64(len(inputs[0]))))}
	for try := 0; try < 4*maxInputs && len(inputs) < maxInputs; try++ {
		arguments := slices.Clone(seeds[try%len(seeds)])
		for i := range arguments {
			if v.IntN(len(arguments)) > 0 && v.IntN(2) > 0 {
				continue
			}
			var peers []python.Value
			for _, seed := range seeds {
				if i < len(seed) {
					peers = append(peers, seed[i])
				}
			}
			arguments[i] = v.vary(arguments[i], peers)
		}
		add(arguments)
	}
	return inputs
}

func literalCalls(tests []string, entryPoint string) [][]python.Value {
	var calls [][]python.Value
	for _, test := range tests {
		for token := range python.Tokens(test) {
			if token.Text != entryPoint || len(calls) == maxInputs {
				continue
			}
			source := test[token.Offset+len(entryPoint):]
			call, rest, ok := python.ParseCall(source, nil)
			if ok && len(call.Arguments) > 0 && strings.Join(call.Keywords, "") == "" && len(source)-len(rest) <= maxInputBytes {
				calls = append(calls, call.Arguments)
			}
		}
	}
	return calls
}

type varier struct{ *rand.Rand }

// vary changes a value a little. Its peers are the values seen in the same place, itself among them.
func (v varier) vary(value python.Value, peers []python.Value) python.Value {
	peers = slices.DeleteFunc(slices.Clone(peers), func(peer python.Value) bool { return peer.Kind != value.Kind })
	switch value.Kind {
	case python.Int, python.Float:
		value.Text = v.number(value, peers)
	case python.String:
		if !strings.ContainsAny(value.Text[:1], "bB") {
			value.Text = python.Quote(v.text(python.Unquote(value.Text), peers))
		}
	case python.List, python.Tuple:
		value.Items = v.items(value, peers)
	default:
		value = peers[v.IntN(len(peers))]
	}
	return value
}

func (v varier) number(value python.Value, peers []python.Value) string {
	x, err := strconv.ParseFloat(value.Text, 64)
	if err != nil || x > 1e12 || x < -1e12 {
		return value.Text
	}
	floor := 1.0
	for _, peer := range peers {
		if y, _ := strconv.ParseFloat(peer.Text, 64); y < 0 {
			floor = -1e13
		} else if y < 1 {
			floor = min(floor, 0)
		}
	}
	if value.Kind == python.Float {
		return strconv.FormatFloat(max(x+float64(v.IntN(41)-15)/10, floor), 'f', 2, 64)
	}
	return strconv.FormatFloat(max(x+float64(v.IntN(12)-4), floor), 'f', 0, 64)
}

// text rearranges words where there are several, and characters otherwise.
func (v varier) text(text string, peers []python.Value) string {
	separator := ""
	if strings.Contains(text, " ") {
		separator = " "
	}
	var pool []string
	for _, peer := range peers {
		pool = append(pool, strings.Split(python.Unquote(peer.Text), separator)...)
	}
	if len(pool) == 0 {
		return text
	}
	return strings.Join(edit(v, strings.Split(text, separator), func() string { return pool[v.IntN(len(pool))] }), separator)
}

func (v varier) items(value python.Value, peers []python.Value) []python.Value {
	var pool []python.Value
	// A length that several examples share may be required: a pair, or the rows of a grid.
	fixed := len(peers) > 1 || value.Kind == python.Tuple
	for _, peer := range peers {
		pool = append(pool, peer.Items...)
		fixed = fixed && len(peer.Items) == len(value.Items)
	}
	if len(pool) == 0 {
		return nil
	}
	if fixed {
		items := slices.Clone(value.Items)
		at := v.IntN(len(items))
		items[at] = v.vary(items[at], pool)
		return items
	}
	return edit(v, value.Items, func() python.Value { return v.vary(pool[v.IntN(len(pool))], pool) })
}

// edit inserts, drops, replaces or swaps a few items, and never drops the last.
func edit[T any](v varier, items []T, fresh func() T) []T {
	items = slices.Clone(items)
	for range 1 + v.IntN(3) {
		if len(items) == 0 {
			items = append(items, fresh())
			continue
		}
		at, other := v.IntN(len(items)), v.IntN(len(items))
		switch choice := v.IntN(4); {
		case choice == 0 && len(items) > 1:
			items = slices.Delete(items, at, at+1)
		case choice == 1:
			items[at], items[other] = items[other], items[at]
		case choice == 2:
			items[at] = fresh()
		default:
			items = slices.Insert(items, v.IntN(len(items)+1), fresh())
		}
	}
	return items
}
