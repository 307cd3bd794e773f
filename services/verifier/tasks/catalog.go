package tasks

import (
	"fmt"
	"regexp"
	"strconv"
	"sync"
)

// published is a data set that is downloaded on first use.
type published struct {
	name, description, format string
	files                     []publishedFile
	splits                    []string
	// choose returns other files, for a part such as a release. It returns none for a part that is no choice of files.
	choose func(part string) []publishedFile
	// hasBadRows says that some rows, as published, may be unusable. They are skipped unasked.
	hasBadRows bool
}

type publishedFile struct {
	// url is on the web, or starts with hf://.
	url string
	// path is where it is kept, within the folder of data sets. A file at otherPath counts too.
	path, otherPath string
	// sha256 is set where the file at the address is known never to change.
	sha256 string
	rows   int
}

var mbppSplits = []string{"prompt", "test", "validation", "train"}

var catalog = []published{
	{name: "humaneval", description: "OpenAI's HumanEval", format: "humaneval", files: []publishedFile{{
		url: "https://github.com/openai/human-eval/raw/master/data/HumanEval.jsonl.gz", path: "HumanEval.jsonl.gz", rows: 164,
		sha256: "b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef",
	}}},
	{name: "humaneval+", description: "EvalPlus's HumanEval+ v0.1.10", format: "evalplus", files: []publishedFile{{
		url: "https://github.com/evalplus/humanevalplus_release/releases/download/v0.1.10/HumanEvalPlus.jsonl.gz", path: "HumanEvalPlus.jsonl.gz", rows: 164,
	}}},
	{name: "mbpp", description: "Google Research's MBPP, sanitized", format: "mbpp", splits: mbppSplits, files: []publishedFile{{
		url: "https://github.com/google-research/google-research/raw/master/mbpp/sanitized-mbpp.json", path: "sanitized-mbpp.json", rows: 427,
	}}},
	{name: "mbpp-full", description: "Google Research's MBPP, in full", format: "mbpp", splits: mbppSplits, files: []publishedFile{{
		url: "https://github.com/google-research/google-research/raw/master/mbpp/mbpp.jsonl", path: "mbpp.jsonl", rows: 974,
	}}},
	{name: "mbpp+", description: "EvalPlus's MBPP+ v0.2.0", format: "evalplus", splits: mbppSplits, files: []publishedFile{{
		url: "https://github.com/evalplus/mbppplus_release/releases/download/v0.2.0/MbppPlus.jsonl.gz", path: "MbppPlus.jsonl.gz", rows: 378,
	}}},
	{name: "bigcodebench", description: "BigCodeBench v0.1.4", format: "bigcodebench", splits: []string{"complete", "instruct"}, files: []publishedFile{{
		url: "hf://datasets/bigcode/bigcodebench/data/v0.1.4-00000-of-00001.parquet", path: "BigCodeBench.parquet", otherPath: "BigCodeBench.jsonl", rows: 1140,
	}}},
	{
		name: "livecodebench", description: "LiveCodeBench's code generation, lite, release 6", format: "livecodebench", hasBadRows: true,
		splits: []string{"release_vN", "vN", "easy", "medium", "hard"}, files: liveCodeBenchFiles("release_latest"), choose: liveCodeBenchFiles,
	},
	{
		name: "apps", description: "APPS, its test split", format: "apps", hasBadRows: true,
		splits: []string{"test", "train"}, files: appsFiles("test"), choose: appsFiles,
	},
	{
		name: "leetcode", description: "LeetCodeDataset, its test split", format: "leetcode", hasBadRows: true,
		splits: []string{"test", "train"}, files: leetCodeFiles("test"), choose: leetCodeFiles,
	},
	humanEvalPack("cpp", "cpp"), humanEvalPack("go", "go"), humanEvalPack("java", "java"), humanEvalPack("javascript", "js"), humanEvalPack("rust", "rust"),
	multiPLE("cpp", "cpp", 161), multiPLE("go", "go", 154), multiPLE("java", "java", 158), multiPLE("javascript", "js", 161),
	multiPLE("rust", "rs", 156), multiPLE("typescript", "ts", 159),
}

// humanEvalPack and multiPLE take a language's name here, and the data set's own for it.
func humanEvalPack(language, own string) published {
	return published{name: "humanevalpack-" + language, description: "BigCode's HumanEvalPack", format: "humanevalpack", files: []publishedFile{{
		url: "hf://datasets/bigcode/humanevalpack/" + own + "/test-00000-of-00001.parquet", rows: 164,
		path: "humanevalpack-" + own + ".parquet", otherPath: "humanevalpack-" + own + ".jsonl",
	}}}
}

func multiPLE(language, own string, rows int) published {
	return published{name: "multipl-e-" + language, description: "MultiPL-E's HumanEval", format: "multipl-e", files: []publishedFile{{
		url: "hf://datasets/nuprl/MultiPL-E@28441b6024e71d4a1c1c0f6bf171c935cd5a43f2/humaneval-" + own + "/test-00000-of-00001.parquet", rows: rows,
		path: "multipl-e-" + own + ".parquet", otherPath: "multipl-e-" + own + ".jsonl",
	}}}
}

var releaseName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(release_)?v([1-6])(?:_v([1-6]))?$`) })

// liveCodeBenchFiles follows its loader: `release_v3` is the first three files, `v3` the third, and `v3_v5` the third to the fifth.
func liveCodeBenchFiles(release string) (files []publishedFile) {
	const folder = "hf://datasets/livecodebench/code_generation_lite@0fe84c3912ea0c4d4a78037083943e8f0c4dd505/"
	rows := []int{400, 111, 101, 101, 167, 175}
	first, last := 1, len(rows)
	if release != "release_latest" {
		match := releaseName().FindStringSubmatch(release)
		if match == nil {
			return nil
		}
		first, _ = strconv.Atoi(match[2]) // Each is a digit, or empty.
		last, _ = strconv.Atoi(match[3])
		if last = max(first, last); match[1] != "" {
			first = 1
		}
	}
	for n := first; n <= last; n++ {
		name := fmt.Sprintf("test%d.jsonl", n)
		if n == 1 {
			name = "test.jsonl"
		}
		files = append(files, publishedFile{url: folder + name, path: "livecodebench/" + name, rows: rows[n-1]})
	}
	return files
}

func appsFiles(split string) []publishedFile {
	if split != "test" && split != "train" {
		return nil
	}
	return []publishedFile{{url: "hf://datasets/codeparrot/apps@21e74ddf8de1a21436da12e3e653065c5213e9d1/" + split + ".jsonl", path: "apps/" + split + ".jsonl", rows: 5000}}
}

func leetCodeFiles(split string) []publishedFile {
	rows, known := map[string]int{"test": 228, "train": 2641}[split]
	if !known {
		return nil
	}
	name := "LeetCodeDataset-" + split + ".jsonl"
	return []publishedFile{{url: "hf://datasets/newfacade/LeetCodeDataset@215604aeed660029df7de2fea5a4d7b6ed476a08/" + name, path: name, rows: rows}}
}

func rowsIn(files []publishedFile) (rows int) {
	for _, file := range files {
		rows += file.rows
	}
	return rows
}
