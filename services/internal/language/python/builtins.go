package python

import (
	"slices"
	"strings"
)

// IsBuiltin reports whether a name is that of a built-in function or type, exceptions aside.
func IsBuiltin(name string) bool { return slices.Contains(strings.Fields(builtinNames), name) }

const builtinNames = `abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex copyright
credits delattr dict dir divmod enumerate eval exec exit filter float format frozenset getattr globals hasattr hash help hex id input int
isinstance issubclass iter len license list locals map max memoryview min next object oct open ord pow print property quit range repr
reversed round set setattr slice sorted staticmethod str sum super tuple type vars zip`
