package handler

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/config"
)

// Start returns clustertag's and the SDK's configuration, or logs an error and ends
// the process. The configuration file is CLUSTERTAG_CONFIG, or else the one that
// the build put beside the executable. Either is an error together with CLUSTERTAG_CONFIG_DATA.
func Start() (config.Config, aws.Config) {
	file := os.Getenv("CLUSTERTAG_CONFIG")
	if file == "" {
		self, err := os.Executable()
		Check(err)
		bundled := filepath.Join(filepath.Dir(self), "clustertag.yaml")
		if _, err := os.Stat(bundled); !os.IsNotExist(err) {
			file = bundled
		}
	}
	cfg, err := config.Load(config.Sources{File: file, Getenv: os.Getenv, Warn: func(warning string) { startLogger().Warn("configuration", "warning", warning) }})
	Check(err)
	sdk, err := cloud.LoadConfig(context.Background())
	Check(err)
	return cfg, sdk
}

// Check ends the process if start-up has failed.
func Check(err error) {
	if err != nil {
		startLogger().Error("cannot start", "error", err.Error())
		os.Exit(1)
	}
}

func startLogger() *slog.Logger {
	return slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{ReplaceAttr: lambdacontext.ReplaceAttr}))
}
