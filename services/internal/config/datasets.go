package config

import "path/filepath"

// Datasets says where the files of the named data sets are kept.
type Datasets struct {
	// Dir is ASSAY_DATASETS_DIR: the folder that they are downloaded to and looked for in.
	Dir string
	// HumanEvalPath is HUMANEVAL_CACHE_PATH: HumanEval's file, or its folder, if it is elsewhere.
	HumanEvalPath string
}

// Datasets reads the settings of TaskService.
func (s *Settings) Datasets() (Datasets, error) {
	home, err := s.Home()
	if err != nil {
		return Datasets{}, err
	}
	r := s.Read()
	return Datasets{
		Dir:           r.Path("ASSAY_DATASETS_DIR", filepath.Join(home, "datasets")),
		HumanEvalPath: r.Path("HUMANEVAL_CACHE_PATH", ""),
	}, r.Err()
}
