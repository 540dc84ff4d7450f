package deploy

import (
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/text"
)

// This file reads the parameters that a stored samconfig.toml or a deployed stack may have, but that no template takes.

// CheckStoredNames refuses a name that the templates of no release have.
func CheckStoredNames(stored Values) error {
	return Both().checkNames(stored.without("ConfigData", "BundledConfig", "MemberTemplateUrl"))
}

// StatesConfiguration reports whether the parameters say which configuration is deployed, as those that init writes do.
func (v Values) StatesConfiguration() bool {
	_, hasData := v["ConfigData"]
	return hasData || v["ConfigDigest"] != ""
}

// fileWithoutLayer returns the configuration of a deployment that has no ConfigDigest, or why it is not known.
func fileWithoutLayer(stored Values) (File, error) {
	switch {
	case stored["ConfigData"] != "":
		content, err := unpack(stored["ConfigData"])
		if err != nil {
			return File{}, fmt.Errorf("the parameter ConfigData is not a gzipped file in base64 (%w); give the file with --config", err)
		}
		return File{Name: earlierName, layer: config.Layer{Config: content}}, nil
	case stored["BundledConfig"] == "false":
		return NoFile, nil
	}
	return File{}, errors.New("the earlier deployment may have a configuration file in its zips, which would be lost; give that file with --config, or an empty file if there is none")
}

func unpack(data string) ([]byte, error) {
	r, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
	if err != nil {
		return nil, err
	}
	return text.Read(r)
}

// checkNoMemberTemplate refuses to replace a user's own member template, unless the user gives MemberTemplateUrl as empty.
func checkNoMemberTemplate(earlier, given Values) error {
	url, isGiven := given["MemberTemplateUrl"]
	if !isGiven {
		url = earlier["MemberTemplateUrl"]
	}
	if url == "" {
		return nil
	}
	return fmt.Errorf("the parameter MemberTemplateUrl is %.100q, but the members' stack takes no template from a URL; "+
		"to roll out this release's member template in its place, give --parameter MemberTemplateUrl=", url)
}
