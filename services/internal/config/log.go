package config

// Log is how a process logs.
type Log struct {
	// Level is a zap level, or `off`.
	Level string
	// Format is `json`, `text`, or `auto` for text on a terminal and JSON elsewhere.
	Format string
}

// Log reads the logging settings. Only `serve` logs unasked: other commands report their own errors.
func (s *Settings) Log() (Log, error) {
	level := "off"
	if s.Serving() {
		level = "info"
	}
	r := s.Read()
	return Log{
		Level:  r.OneOf("ASSAY_LOG_LEVEL", level, "debug", "info", "warn", "error", "off"),
		Format: r.OneOf("ASSAY_LOG_FORMAT", "auto", "auto", "json", "text"),
	}, r.Err()
}
