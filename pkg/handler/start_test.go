package handler

import (
	"fmt"
	"math"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/config"
)

func TestTheMemoryLimitFollowsTheFunctionsSize(t *testing.T) {
	const unlimited = math.MaxInt64
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(unlimited))
	executable := awstest.File(t, "bootstrap", strings.Repeat("x", 1000))
	for _, c := range []struct {
		size, usersLimit string
		want             int64
		fails            bool
	}{
		{size: "1000", want: 800<<20 - 1000},
		{size: "1000", usersLimit: "900MiB", want: unlimited},
		{size: "", want: unlimited},
		{size: "1 GB", want: unlimited, fails: true},
		{size: "0", want: unlimited, fails: true},
	} {
		t.Setenv("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", c.size)
		t.Setenv("GOMEMLIMIT", c.usersLimit)
		err := limitMemory(executable)
		if got := debug.SetMemoryLimit(unlimited); got != c.want || (err != nil) != c.fails {
			t.Errorf("%+v: got %d and %v", c, got, err)
		}
	}
}

func TestAFunctionRefusesAConfigurationThatItDoesNotRead(t *testing.T) {
	folder := filepath.Dir(awstest.File(t, "clustertag.yaml", "clusters: [prod]"))
	if err := checkNoConfigBeside(filepath.Join(folder, "bootstrap")); !strings.Contains(fmt.Sprint(err), "take it out of the zip") {
		t.Errorf("with a file beside the executable: got %v", err)
	}
	t.Setenv("CLUSTERTAG_CONFIG_DATA", "H4sI")
	if _, _, err := Start(WithTables); !strings.Contains(fmt.Sprint(err), "CLUSTERTAG_CONFIG_DATA is set") {
		t.Errorf("with the variable: got %v", err)
	}
}

func TestOnlyAFunctionThatNeedsTablesLoadsThem(t *testing.T) {
	layer := config.Layer{
		Config: []byte("excludeAccounts: [111122223333]\ntables: [{file: f.csv, match: {cluster: c}, labels: {Team: t}}]"),
		Files:  map[string][]byte{"f.csv": []byte("c,t\nprod,web\n")},
	}
	for _, variable := range awstest.Environment("http://127.0.0.1:9") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	t.Setenv("CLUSTERTAG_CONFIG_DATA", "")
	t.Setenv("CLUSTERTAG_CONFIG", awstest.File(t, layer.Digest()+config.LayerExtension, string(layer.Encode())))
	for tables, want := range map[Tables]int{WithTables: 1, WithoutTables: 0} {
		cfg, _, err := Start(tables)
		if err != nil || len(cfg.Tables[0].Cells()) != want || len(cfg.ExcludeAccounts) != 1 {
			t.Errorf("with tables=%t: got %+v and %v", tables, cfg, err)
		}
	}
}
