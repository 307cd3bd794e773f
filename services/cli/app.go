package cli

import (
	"errors"
	"io"
	"slices"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/mesh"
)

// app is the state of one command line.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	server         string
	json           bool

	loaded  *config.Settings
	started bool
	printed bool
	closers []func() error
}

func (a *app) settings() (*config.Settings, error) {
	if a.loaded == nil {
		loaded, err := config.Load(".env")
		if err != nil {
			return nil, err
		}
		a.loaded = loaded
	}
	return a.loaded, nil
}

// connect returns a connection to the public API, which is closed when the command ends. It reaches
// the system named by --server, or else services in this process, whose settings overrides changes.
func (a *app) connect(overrides config.Values) (*grpc.ClientConn, error) {
	if a.server != "" {
		return a.dialServer()
	}
	system, err := a.startServices(overrides)
	if err != nil {
		return nil, err
	}
	return system.Conn(mesh.Orchestrator), nil
}

// api is connect for a command whose next step is a call, which then returns any failure to connect.
func (a *app) api(overrides config.Values) grpc.ClientConnInterface {
	conn, err := a.connect(overrides)
	if err != nil {
		return rpc.Failing{Err: err}
	}
	return conn
}

// startServices runs the services in this process until the command ends.
func (a *app) startServices(overrides config.Values) (*mesh.System, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	settings = settings.With(overrides)
	log, err := a.logger(settings)
	if err != nil {
		return nil, err
	}
	system, err := mesh.Start(settings, log, mesh.Services())
	if err != nil {
		return nil, err
	}
	a.onClose(system.Close)
	return system, nil
}

func (a *app) logger(settings *config.Settings) (*zap.Logger, error) {
	cfg, err := settings.Log()
	if err != nil || cfg.Level == "off" {
		return zap.NewNop(), err
	}
	level, err := zapcore.ParseLevel(cfg.Level)
	if err != nil {
		return nil, err
	}
	fields := zap.NewProductionEncoderConfig()
	fields.EncodeTime = zapcore.ISO8601TimeEncoder
	encoder := zapcore.NewJSONEncoder(fields)
	if cfg.Format == "text" || cfg.Format == "auto" && isTerminal(a.stderr) {
		fields.EncodeDuration = zapcore.StringDurationEncoder
		encoder = zapcore.NewConsoleEncoder(fields)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(a.stderr)), level)), nil
}

// onClose adds a step for the end of the command. Steps run last first.
func (a *app) onClose(step func() error) { a.closers = append(a.closers, step) }

func (a *app) close() error {
	var failures []error
	for _, step := range slices.Backward(a.closers) {
		failures = append(failures, step())
	}
	a.closers = nil
	return errors.Join(failures...)
}
