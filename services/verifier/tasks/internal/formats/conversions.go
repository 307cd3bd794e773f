package formats

import (
	"github.com/assay/assay/services/internal/language/python"
)

// A conversion restores, in place, the type that JSON took from the argument at a position.
type conversion func(position int, argument *python.Value)

// mbppConversion returns the conversion that EvalPlus applies to a task of MBPP+. The file
// itself does not say which of its lists were tuples, sets or complex numbers.
func mbppConversion(task int) conversion {
	switch task {
	case 2, 116, 132, 143, 222, 261, 273, 394, 399, 421, 424, 429, 470, 560, 579, 596, 616, 630, 726, 740, 744, 809:
		return every(toTuple)
	case 63, 64, 70, 94, 120, 237, 272, 299, 400, 409, 417, 438, 473, 614, 780:
		return every(items(toTuple))
	case 75, 413, 444, 753:
		return only(0, items(toTuple))
	case 106, 750:
		return only(1, toTuple)
	case 250, 307, 405, 446, 617, 720, 763, 808:
		return only(0, toTuple)
	case 259, 401, 445:
		return every(both(items(toTuple), toTuple))
	case 278:
		return only(0, both(items(listToTuple), toTuple))
	case 580, 615, 791:
		return every(tuplesThroughout)
	case 115:
		return only(0, items(toSet))
	case 722:
		return only(0, items(listToTuple))
	case 252:
		return only(0, through("complex"))
	case 124:
		return func(position int, argument *python.Value) {
			only(0, through("float"))(position, argument)
			only(1, through("complex"))(position, argument)
		}
	}
	return func(int, *python.Value) {}
}

type change func(*python.Value)

func every(c change) conversion { return func(_ int, argument *python.Value) { c(argument) } }

func only(wanted int, c change) conversion {
	return func(position int, argument *python.Value) {
		if position == wanted {
			c(argument)
		}
	}
}

func items(c change) change {
	return func(value *python.Value) {
		for i := range value.Items {
			c(&value.Items[i])
		}
	}
}

func both(first, second change) change {
	return func(value *python.Value) {
		first(value)
		second(value)
	}
}

// through wraps a value in a call of a built-in.
func through(builtin string) change {
	return func(value *python.Value) {
		*value = python.Value{Kind: python.Constant, Text: builtin + "(" + value.String() + ")"}
	}
}

func listToTuple(value *python.Value) {
	if value.Kind == python.List {
		value.Kind = python.Tuple
	}
}

// toTuple is Python's tuple(), which also splits a string.
func toTuple(value *python.Value) {
	if listToTuple(value); value.Kind != python.Tuple {
		through("tuple")(value)
	}
}

func tuplesThroughout(value *python.Value) {
	if value.Kind == python.List {
		both(items(tuplesThroughout), listToTuple)(value)
	}
}

// toSet makes a set of a list with items, and an empty dict of anything else.
func toSet(value *python.Value) {
	if value.Kind == python.List && len(value.Items) > 0 {
		value.Kind = python.Set
	} else {
		*value = python.Value{Kind: python.Dict}
	}
}
