package compare

import (
	"testing"

	"github.com/stretchr/testify/require"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

func TestOutput(t *testing.T) {
	byTokens, byLines := &verifierv1.Stdio{}, &verifierv1.Stdio{Comparison: verifierv1.Comparison_COMPARISON_LINES}
	nearTokens := &verifierv1.Stdio{Tolerance: 1e-6}
	nearLines := &verifierv1.Stdio{Comparison: verifierv1.Comparison_COMPARISON_LINES, Tolerance: 1e-6}
	decimals := &verifierv1.Stdio{Comparison: verifierv1.Comparison_COMPARISON_DECIMAL_LINES}
	for _, c := range []struct {
		suite            *verifierv1.Stdio
		expected, actual string
		isSame           bool
	}{
		{byTokens, "1 2\n", "1\r\n2", true},
		{byTokens, "1 2", "1\x1c2\u00a0", true},
		{byTokens, "1 2", "1", false},
		{byTokens, "", "\n", true},
		{byTokens, "1.0", "1", false},
		{byTokens, "YES", "yes", false},
		{&verifierv1.Stdio{IgnoreCase: true}, "YES", "yes", true},
		{byLines, "1 2\n", "1\n2", false},
		{byLines, "a\nb\n", "a \r\nb\n\n", true},
		{byLines, "a\nb", "a\n b", false},
		{byLines, "a b", "a  b", false},
		{nearLines, "1.0 x", "1.0000001 x", true},
		{nearLines, "1.0\n2.0", "1.0 2.0", false},
		{nearTokens, "1e9", "1000000001", true},
		{nearTokens, "1000000000", "1000000001", false},
		{nearTokens, "10.0", "1_0", false},
		{nearTokens, "16.0", "0x1p4", false},
		{nearTokens, "1.0", "inf", false},
		{nearTokens, "1e999", "2e999", false},
		{nearTokens, "0.0", ".", false},
		{nearTokens, "1.0", "1.0 1.0", false},
		{decimals, "0.50 100 0\nx", "  .5 1e2 -0.00\nx \n", true},
		{decimals, "0.05", "5E-2", true},
		{decimals, "50000000000000000", "50000000000000001", false},
		{decimals, "-1", "1", false},
		{decimals, "10", "1", false},
		{decimals, "1 x", "1.0 x", false},
		{decimals, "1 2", "1\n2", false},
	} {
		require.Equal(t, c.isSame, Output(c.suite, c.expected, c.actual), "%v: %q and %q", c.suite, c.expected, c.actual)
	}
	require.Equal(t, OutputDigest(byTokens, "1 2"), OutputDigest(byTokens, "1\n2\n"))
	require.NotEqual(t, OutputDigest(byLines, "1 2"), OutputDigest(byLines, "1\n2\n"))
}
