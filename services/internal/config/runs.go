package config

// Runs sets how queued runs are worked.
type Runs struct {
	// Workers (ASSAY_RUN_WORKERS) is how many runs one process works at once.
	Workers int
	// QueueLimit (ASSAY_QUEUE_LIMIT) is how many runs may wait before new ones are refused.
	QueueLimit int
}

// Runs reads the queue's settings.
func (s *Settings) Runs() (Runs, error) {
	r := s.Read()
	return Runs{
		Workers:    r.Int("ASSAY_RUN_WORKERS", 16, 1, 1024),
		QueueLimit: r.Int("ASSAY_QUEUE_LIMIT", 1000, 1, 1_000_000),
	}, r.Err()
}

// Solving holds the defaults of the flows that write and repair code.
type Solving struct {
	// Candidates (VERIFICATION_CANDIDATES) is how many candidates are written side by side.
	Candidates int
	// Repairs (MAX_REPAIR_ATTEMPTS) is the most rounds of repair.
	Repairs int
}

// Solving reads those defaults.
func (s *Settings) Solving() (Solving, error) {
	r := s.Read()
	return Solving{
		Candidates: r.Int("VERIFICATION_CANDIDATES", 3, 1, 100),
		Repairs:    r.Int("MAX_REPAIR_ATTEMPTS", 2, 0, 20),
	}, r.Err()
}
