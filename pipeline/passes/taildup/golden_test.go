package taildup_test

import (
	"testing"

	"mirstep/fixtures/llvmtest"
)

//go:generate go test . -update-golden

func TestMain(m *testing.M) { llvmtest.Main(m) }
