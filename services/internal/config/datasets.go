package config

import "path/filepath"

// Datasets says where the files of the named data sets are kept.
type Datasets struct {
	// Dir is ASSAY_DATASETS_DIR: the folder that they are downloaded to and looked for in.
	Dir string
	// HumanEvalPath is HUMANEVAL_CACHE_PATH: HumanEval's file, or its folder, if it is elsewhere.
	HumanEvalPath string
	// UploadDir holds an upload while it is read.
	UploadDir string
	// HubEndpoint is HF_ENDPOINT: the address of the Hugging Face hub, or of a mirror.
	HubEndpoint string
	// HubToken is HF_TOKEN, which opens private and gated data sets.
	HubToken string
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
		UploadDir:     filepath.Join(home, "uploads"),
		HubEndpoint:   r.String("HF_ENDPOINT", "https://huggingface.co"),
		HubToken:      r.key("HF_TOKEN"),
	}, r.Err()
}
