// Command fit fits the weights of the confidence rule to recorded runs of `assay score --select confidence`,
// and prints how well they select and how well they are calibrated on tasks that they were not fitted to.
//
//	go run ./services/judge/cmd/fit services/judge/internal/selection/weights.json RUN…
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/assay/assay/services/judge/internal/selection"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "fit:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) < 2 {
		return errors.New("usage: fit WEIGHTS_FILE RUN…")
	}
	pools, err := readRuns(ctx, args[1:])
	if err != nil {
		return err
	}
	cases := draw(pools)
	var weights selection.Weights
	for fold := range weights {
		if weights[fold], err = fitWithout(fold, cases); err != nil {
			return err
		}
	}
	if err := report(os.Stdout, weights, cases); err != nil {
		return err
	}
	// A line for each fold keeps the file small and its changes plain.
	text := []byte("[")
	for _, model := range weights {
		line, err := json.Marshal(model)
		if err != nil {
			return err
		}
		text = fmt.Appendf(text, "\n%s,", line)
	}
	return os.WriteFile(args[0], append(text[:len(text)-1], "\n]\n"...), 0o666)
}
