// Withengine runs a command with a private Docker engine, which every test under it then shares:
//
//	go run ./services/internal/testing/dockertest/withengine go test ./...
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"

	"github.com/assay/assay/services/internal/testing/dockertest"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withengine:", err)
		os.Exit(1)
	}
}

func run(arguments []string) error {
	if len(arguments) == 0 {
		return errors.New("usage: withengine COMMAND [ARGUMENT...]")
	}
	// The command gets Ctrl-C too, and the engine is cleared away once it has ended.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	engine, err := dockertest.Start()
	if err != nil {
		return err
	}
	command := exec.Command(arguments[0], arguments[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	command.Env = append(os.Environ(), dockertest.SharedEnv+"="+engine.Host, "DOCKER_HOST="+engine.Host, "ASSAY_DOCKER_BASE="+dockertest.Base)
	return errors.Join(command.Run(), engine.Stop())
}
