package sandbox_test

import (
	"os"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	os.Setenv("ASSAY_TEST_SECRET", secret)
	goleak.VerifyTestMain(m)
}
