package generator

// ParseReview lets property tests and the fuzzer run without an endpoint.
var ParseReview = parseReview
