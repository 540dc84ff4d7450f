package awstest

import (
	"flag"
	"os"
	"strconv"
	"testing"
)

// Seed gives property tests a fixed seed, and a number of draws. The flags -rapid.seed and -rapid.checks still override both.
func Seed(draws int) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(draws), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// SeededMain runs a package's tests after Seed.
func SeededMain(m *testing.M) {
	Seed(300)
	os.Exit(m.Run())
}
