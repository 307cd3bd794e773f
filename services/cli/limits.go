package cli

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/cli/internal/checkfiles"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/rpc"
)

const (
	maxTimeoutSeconds = 3600
	minMemoryMiB      = 16
	maxMemoryMiB      = 65536
)

// limitFlags adds --timeout and --memory, and returns the limits that they set.
func limitFlags(flags *pflag.FlagSet, what string) *corev1.Limits {
	limits := &corev1.Limits{}
	flags.Func("timeout", "CPU `time` for "+what+", such as 3, 500ms or 2m", func(text string) error {
		timeout, err := config.ParseDuration(text)
		if limits.CpuSeconds = timeout.Seconds(); err == nil && (timeout == 0 || timeout.Seconds() > maxTimeoutSeconds) {
			return errors.New("it must be above zero, and an hour at most")
		}
		return err
	})
	flags.Func("memory", "memory for "+what+": a `size` such as 512M or 2G, or a number of MiB", func(text string) (err error) {
		limits.MemoryMib, err = parseMiB(text)
		return err
	})
	return limits
}

// parseMiB reads a size. Units are binary however they are spelled, as in `docker run --memory`.
func parseMiB(text string) (int32, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(lower, "kmgib ")
	unit := strings.TrimSpace(lower[len(digits):])
	if len(unit) > 1 {
		unit = strings.TrimSuffix(strings.TrimSuffix(unit, "b"), "i")
	}
	scale, known := map[string]float64{"": 1, "b": 1.0 / (1 << 20), "k": 1.0 / (1 << 10), "m": 1, "g": 1 << 10}[unit]
	number, err := strconv.ParseFloat(digits, 64)
	if mib := math.Ceil(number * scale); err == nil && known && mib >= minMemoryMiB && mib <= maxMemoryMiB {
		return int32(mib), nil
	}
	return 0, fmt.Errorf("it must be a size from %dM to %dG, such as 512M", minMemoryMiB, maxMemoryMiB>>10)
}

// choiceFlag adds a flag that takes the word for one of an enum's values.
func choiceFlag[E interface {
	~int32
	String() string
}](flags *pflag.FlagSet, target *E, name, usage string, choices ...E) {
	byWord := map[string]E{}
	for _, choice := range choices {
		byWord[word(choice)] = choice
	}
	words := strings.Join(slices.Sorted(maps.Keys(byWord)), ", ")
	flags.Func(name, usage+": "+words, func(text string) error {
		choice, known := byWord[strings.ToLower(strings.TrimSpace(text))]
		if *target = choice; !known {
			return errors.New("it must be one of " + words)
		}
		return nil
	})
}

// cellFlags adds --assurance and --requirements, which every command that runs code has.
func cellFlags(flags *pflag.FlagSet, assurance *string, requirements *[]string) {
	usage := "the least `LEVEL` of a pass: separate, or guarded, which lets the code share a process with tests that need it"
	flags.Func("assurance", usage, func(text string) error {
		if *assurance = strings.ToLower(strings.TrimSpace(text)); *assurance != outcome.Separate && *assurance != outcome.Guarded {
			return errors.New("it must be separate or guarded")
		}
		return nil
	})
	flags.Func("requirements", "a pip requirements `FILE` of packages that the code or the tests import; in other languages, NAME@VERSION a line", func(name string) (err error) {
		if *requirements, err = checkfiles.Requirements(name); err != nil {
			return errors.New(rpc.Message(err))
		}
		return nil
	})
}

// languageFlag adds --language, and sets target to the language's one name.
func languageFlag(flags *pflag.FlagSet, target *string, what string) {
	flags.Func("language", "the `NAME` of the language of "+what+": "+strings.Join(language.Names(), ", "), func(text string) error {
		described, err := language.Named(text)
		if err != nil {
			return errors.New(rpc.Message(err))
		}
		*target = described.Name
		return nil
	})
}
