package config

import "github.com/assay/assay/services/internal/database"

// Database reads where the record and the queue are kept.
func (s *Settings) Database() (database.Config, error) {
	r := s.Read()
	// postgres://USER:PASSWORD@HOST:PORT/NAME or sqlite:PATH. Absent, the file assay.db in ASSAY_HOME.
	url := r.String("ASSAY_DATABASE_URL", "")
	if url == "" && s.Serving() {
		// Only `serve` takes the bare name: in a project's folder it names that application's database.
		url = r.String("DATABASE_URL", "")
	}
	if url != "" {
		return database.Config{URL: url}, nil
	}
	home, err := s.Home()
	return database.Config{Home: home}, err
}
