package deploy

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/config"
)

func TestMain(m *testing.M) { awstest.SeededMain(m) }

func file(text string) *File {
	return &File{Name: "tags.yaml", layer: config.Layer{Config: []byte(text)}}
}

// withConfigData returns the parameters of a stack that has its configuration in ConfigData.
func withConfigData(text string) Values {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // a Buffer takes every write
	_ = w.Close()
	return Values{"ConfigData": base64.StdEncoding.EncodeToString(packed.Bytes()), "BundledConfig": "false"}
}

// labelsWith returns a configuration with a number of labels, whose keys follow the format.
func labelsWith(count int, format string) *File {
	text := "cloudLabels:\n"
	for n := range count {
		text += fmt.Sprintf("  "+format+": x\n", n)
	}
	return file(text)
}

// outcome is the wanted result of a run: some of the values, or a part of the error; and a part of a warning.
type outcome struct {
	values       Values
	err, warning string
}

func (want outcome) check(t *testing.T, got Values, err error, warnings []string) {
	t.Helper()
	if (err != nil) != (want.err != "") || err != nil && !strings.Contains(err.Error(), want.err) {
		t.Fatalf("got the error %v, want %q", err, want.err)
	}
	for name, value := range want.values {
		if found, ok := got[name]; !ok || found != value {
			t.Errorf("%s is %q (stated: %t), want %q", name, found, ok, value)
		}
	}
	if all := strings.Join(warnings, "\n"); !strings.Contains(all, want.warning) || want.warning == "" && all != "" && err == nil {
		t.Errorf("got the warnings %q, want %q", warnings, want.warning)
	}
}

// incompressible returns a file that takes about 50 bytes for each line, even when it is compressed.
func incompressible(lines int) (text string) {
	for i := range lines {
		text += fmt.Sprintf("# %x\n", sha256.Sum256([]byte{byte(i)}))
	}
	return text
}

func TestSAMReadsExactlyTheValueOrItIsRefused(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", `"`, "'", ",", "=", `\`, "\n", "é", "B=", "ParameterKey=X,ParameterValue=y"})
	rapid.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "pieces"), "")
		item, err := exactOverride("A", value)
		if err != nil {
			if !strings.Contains(value, `\`) && !strings.Contains(value, "ParameterKey") {
				t.Fatal(err)
			}
			return
		}
		if got, whole := parseOverrides(item); !whole || !maps.Equal(got, Values{"A": value}) {
			t.Fatalf("%s gives %q", item, got)
		}
	})
}

func TestInitKeepsChoicesAndFollowsTheFile(t *testing.T) {
	type run struct {
		file  *File
		given Values
	}
	organization := Values{"OrganizationId": "o-1234567890", "OrganizationalUnitIds": "r-abcd", "Regions": "us-east-1,eu-west-1", "AlarmTopicArn": "arn:aws:sns:us-east-1:111122223333:t"}
	labels := file("cloudLabels: {Team: a}\ninherit: [Old]\ntagGroups: true")
	for name, c := range map[string]struct {
		stack Values
		runs  []run
		want  outcome
	}{
		"it starts in dry run, and states the empty ones": {nil, []run{{labels, nil}},
			outcome{values: Values{"DryRun": "true", "Clusters": "", "ConfigDigest": labels.Digest(), "ExtraTagKeys": "Old,Team", "TagGroups": "true", "DelaySeconds": "90"}}},
		"the choices and the file stay": {nil, []run{{labels, Values{"DryRun": "false", "SweepSchedule": "rate(1 day)"}}, {}},
			outcome{values: Values{"DryRun": "false", "SweepSchedule": "rate(1 day)", "ConfigDigest": labels.Digest(), "Inherit": "Old"}}},
		"what the earlier file gave goes with it": {nil, []run{{labels, nil}, {file("cloudLabels: {New: b}"), nil}},
			outcome{values: Values{"ExtraTagKeys": "New", "Inherit": "", "TagGroups": "false"}}},
		"a chosen permission outlasts the file": {nil, []run{{labels, Values{"TagFleets": "true", "ExtraTagKeys": "Mine"}}, {file("cloudLabels: {New: b}"), nil}},
			outcome{values: Values{"ExtraTagKeys": "Mine,New", "TagFleets": "true", "TagGroups": "false"}, warning: `TagFleets is "true", and overrides tags.yaml`}},
		"so does one that the file needs": {nil, []run{{file("groupTags: {G: g}"), Values{"TagGroups": "true"}}, {}},
			outcome{values: Values{"ExtraTagKeys": "G", "TagGroups": "true"}}},
		"an empty value gives a setting back to the file": {nil, []run{{labels, Values{"TagGroups": "false", "Clusters": "*"}}, {nil, Values{"TagGroups": "", "Clusters": ""}}},
			outcome{values: Values{"TagGroups": "true", "Clusters": ""}}},
		"labels in a parameter get their keys": {nil, []run{{nil, Values{"CloudLabels": `team=a b,"Note=x,y"`}}},
			outcome{values: Values{"ExtraTagKeys": "Note,team"}}},
		"a kept parameter that overrides the file is named": {nil, []run{{nil, Values{"Clusters": "*"}}, {file("clusters: [staging]"), nil}},
			outcome{warning: `the parameter Clusters is "*", and overrides tags.yaml until you give --parameter Clusters=`}},
		"a file's dry run is named": {nil, []run{{file("dryRun: true"), Values{"DryRun": "false"}}}, outcome{warning: "nothing is written"}},
		"a released stack keeps its choices": {Values{"DryRun": "false", "DelaySeconds": "30", "Inherit": "Gone", "ExtraTagKeys": "Gone"}, []run{{labels, nil}},
			outcome{values: Values{"DryRun": "false", "DelaySeconds": "30", "Inherit": "Old", "ExtraTagKeys": "Old,Team"}}},
		"a tag that is turned off stays off if the earlier file is not known": {
			Values{"ConfigDigest": strings.Repeat("0", len(labels.Digest())), "LegacyTag": "never", "Record": "false"}, []run{{labels, nil}},
			outcome{values: Values{"LegacyTag": "never", "Record": "false"}, warning: `LegacyTag is "never", and overrides tags.yaml`}},
		"a released stack needs its file":      {Values{"DryRun": "false"}, []run{{}}, outcome{err: "give that file with --config"}},
		"an organization":                      {nil, []run{{labels, organization}, {}}, outcome{values: organization}},
		"another home region":                  {nil, []run{{labels, organization}, {nil, Values{"Regions": "eu-west-1"}}}, outcome{warning: "the first of Regions was us-east-1"}},
		"the hub follows the members' regions": {nil, []run{{labels, organization}, {nil, Values{"Regions": "us-east-1, ap-south-1"}}}, outcome{values: Values{"MemberRegions": "us-east-1,ap-south-1", "SweepRegions": ""}}},
		"it keeps them if the members are elsewhere": {Values{"ConfigDigest": NoFile.Digest(), "OrganizationId": "o-1234567890", "MemberRegions": "eu-west-1"}, []run{{}},
			outcome{values: Values{"MemberRegions": "eu-west-1"}, warning: "a hub tags only accounts"}},
		"one account has none":              {nil, []run{{labels, organization}, {nil, Values{"OrganizationId": ""}}}, outcome{values: Values{"MemberRegions": ""}}},
		"they cannot be given":              {nil, []run{{nil, Values{"MemberRegions": "us-east-1"}}}, outcome{err: "SweepRegions overrides it"}},
		"a template at a URL":               {nil, []run{{labels, organization}, {nil, Values{"MemberTemplateUrl": "https://example.com/m"}}}, outcome{err: "takes no template from a URL"}},
		"a stored template at a URL":        {Values{"MemberTemplateUrl": "https://example.com/m"}, []run{{labels, nil}}, outcome{err: "give --parameter MemberTemplateUrl="}},
		"which is given up":                 {Values{"MemberTemplateUrl": "https://example.com/m"}, []run{{labels, Values{"MemberTemplateUrl": ""}}, {}}, outcome{}},
		"no topic":                          {nil, []run{{labels, organization}, {nil, Values{"AlarmTopicArn": ""}}}, outcome{warning: "no one is told"}},
		"units without an organization":     {nil, []run{{nil, Values{"Regions": "us-east-1"}}}, outcome{err: "OrganizationId is empty"}},
		"units without regions":             {nil, []run{{labels, organization}, {nil, Values{"Regions": ""}}}, outcome{err: "give both"}},
		"a mistyped name":                   {nil, []run{{nil, Values{"Dryrun": "true"}}}, outcome{err: `unknown parameter "Dryrun"; did you mean "DryRun"?`}},
		"a mistyped switch":                 {nil, []run{{nil, Values{"DryRun": "no"}}}, outcome{err: `want one of ["true" "false"]`}},
		"a number out of range":             {nil, []run{{nil, Values{"MaxConcurrency": "1"}}}, outcome{err: "from 2 to 1000"}},
		"a mistyped region":                 {nil, []run{{nil, Values{"SweepRegions": "us-east-1,useast2"}}}, outcome{err: "want regions"}},
		"a bad label":                       {nil, []run{{nil, Values{"CloudLabels": "a"}}}, outcome{err: "the parameter CloudLabels: item 1: want key=value"}},
		"a bad file":                        {nil, []run{{file("\ndryrun: true"), nil}}, outcome{err: "tags.yaml:2:1: unknown field"}},
		"a file of any size":                {nil, []run{{file(incompressible(200)), nil}}, outcome{values: Values{"ConfigDigest": file(incompressible(200)).Digest()}}},
		"no file gives an empty layer":      {nil, []run{{}}, outcome{values: Values{"ConfigDigest": file("").Digest()}}},
		"which need not be in the folder":   {Values{"ConfigDigest": file("").Digest()}, []run{{}}, outcome{values: Values{"ConfigDigest": file("").Digest()}}},
		"a stack without a file gets one":   {Values{"ConfigDigest": "", "ConfigData": "", "BundledConfig": "false"}, []run{{}}, outcome{values: Values{"ConfigDigest": file("").Digest()}}},
		"a file in the zips is asked for":   {Values{"ConfigDigest": "", "ConfigData": "", "BundledConfig": "true"}, []run{{}}, outcome{err: "would be lost"}},
		"a layer that is not in the folder": {Values{"ConfigDigest": labels.Digest(), "BundledConfig": "false"}, []run{{}}, outcome{err: "would lose settings such as clusters"}},
		"its file is given again, so the choices stay": {Values{"ConfigDigest": labels.Digest(), "BundledConfig": "false", "ExtraTagKeys": "Mine,Old,Team"}, []run{{labels, nil}},
			outcome{values: Values{"ExtraTagKeys": "Mine,Old,Team"}}},
		"another file is given in its place": {Values{"ConfigDigest": labels.Digest(), "BundledConfig": "false", "TagGroups": "true"}, []run{{file(""), nil}},
			outcome{values: Values{"TagGroups": "false"}, warning: "worked out from tags.yaml alone"}},
		"ConfigData moves to the layer": {withConfigData("clusters: K"), []run{{}}, outcome{values: Values{"ConfigDigest": file("clusters: K").Digest()}}},
		"a new file replaces it":        {withConfigData("clusters: K"), []run{{labels, nil}}, outcome{values: Values{"ConfigDigest": labels.Digest()}}},
		"damaged ConfigData":            {Values{"ConfigData": withConfigData("clusters: K")["ConfigData"][:24], "BundledConfig": "false"}, []run{{}}, outcome{err: "ConfigData is not a gzipped file"}},
		"ConfigData is given":           {nil, []run{{nil, Values{"ConfigData": "H4sI"}}}, outcome{err: "give the configuration with --config"}},
		"the sweeper's variables count too": {nil, []run{{nil, Values{"SweepSchedule": "rate(1 day)", "SweepAccounts": strings.Repeat("111122223333,", 300)}}},
			outcome{err: "shorten SweepAccounts"}},
		"a key that IAM cannot spell": {nil, []run{{file("cloudLabels: {Dział: x, Büro: x}"), nil}}, outcome{values: Values{"ExtraTagKeys": "Büro,Dzia?"}}},
		"80 long keys":                {nil, []run{{labelsWith(80, "example.com/finance/cost-centre-%02d"), nil}}, outcome{}},
		"too many long keys":          {nil, []run{{labelsWith(130, "example.com/finance/cost-centre-%03d"), nil}}, outcome{err: "must list 130 tag keys, which take 4679 bytes"}},
		"too many short keys":         {nil, []run{{labelsWith(1100, "k%02x"), nil}}, outcome{err: "must list 1100 tag keys"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			values, warnings := c.stack, []string(nil)
			var err error
			for _, r := range c.runs {
				if err != nil {
					t.Fatal(err)
				}
				warnings = nil
				var deployed File
				values, deployed, err = Choice{Earlier: values, Given: r.given, File: r.file, Warn: func(w string) { warnings = append(warnings, w) }}.Values()
				if err == nil {
					err = deployed.saveLayer()
				}
			}
			c.want.check(t, values, err, warnings)
			if err == nil {
				if again, _, _ := (Choice{Earlier: values, Warn: func(string) {}}).Values(); !maps.Equal(values, again) {
					t.Errorf("a further run changes %q to %q", values, again)
				}
			}
		})
	}
}
