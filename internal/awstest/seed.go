package awstest

import (
	"flag"
	"os"
	"testing"
)

// SeededMain runs a package's tests with a fixed seed for its property tests.
// The flags -rapid.seed and -rapid.checks still override it.
func SeededMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}
