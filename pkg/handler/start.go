package handler

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/report"
)

// Tables says whether a function needs the configuration's tables.
type Tables bool

// The values of Tables.
const (
	WithTables    Tables = true
	WithoutTables Tables = false
)

// Start sets the memory limit, and returns clustertag's and the SDK's configuration.
func Start(tables Tables) (cfg config.Config, sdk aws.Config, err error) {
	executable, err := os.Executable()
	if err != nil {
		return cfg, sdk, err
	}
	if err := limitMemory(executable); err != nil {
		return cfg, sdk, err
	}
	if err := errors.Join(config.CheckEnvironment(os.Getenv), checkNoConfigBeside(executable)); err != nil {
		return cfg, sdk, err
	}
	cfg, err = config.Load(config.Sources{
		File: os.Getenv("CLUSTERTAG_CONFIG"), Getenv: os.Getenv, SkipTables: tables == WithoutTables,
		Warn: func(warning string) { startLogger().Warn("configuration", "warning", warning) },
	})
	if err != nil {
		return cfg, sdk, err
	}
	sdk, err = cloud.LoadConfig(context.Background())
	return cfg, sdk, err
}

// limitMemory has Go collect garbage before the process takes 80% of the function's size.
// Go does not count the pages of the executable, so its whole size is taken off.
func limitMemory(executable string) error {
	const variable = "AWS_LAMBDA_FUNCTION_MEMORY_SIZE"
	size := os.Getenv(variable)
	if size == "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	megabytes, err := strconv.ParseInt(size, 10, 32)
	if err != nil || megabytes < 128 {
		return fmt.Errorf("%s: want a number of megabytes from 128 on, got %.20q", variable, size)
	}
	info, err := os.Stat(executable)
	if err != nil {
		return err
	}
	debug.SetMemoryLimit((megabytes<<20)*80/100 - info.Size())
	return nil
}

// checkNoConfigBeside refuses a configuration in the function's zip. To pass over it would lose its limits, such as "clusters".
func checkNoConfigBeside(executable string) error {
	path := filepath.Join(filepath.Dir(executable), "clustertag.yaml")
	_, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	}
	return fmt.Errorf(`the function's zip has %s, but a configuration is no longer read from there; `+
		`take it out of the zip, run "clustertag init --config FILE" and deploy again (see docs/upgrading.md)`, path)
}

// LogFailedStart logs why a function cannot start.
func LogFailedStart(err error) { startLogger().Error(report.CannotStart, "error", err.Error()) }

func startLogger() *slog.Logger { return slog.New(report.NewLogHandler(os.Stderr)) }
