package config

import (
	"strings"
	"testing"

	"github.com/clustertag/clustertag/pkg/text"
)

func loadVariable(file, data string) (Config, error) {
	return Load(Sources{File: file, Getenv: func(name string) string { return map[string]string{"CLUSTERTAG_CONFIG_DATA": data}[name] }})
}

func TestAVariableCanHoldTheFile(t *testing.T) {
	want, _ := parse(everyField, nil, nil)
	packed := text.Pack([]byte(everyField))
	for _, data := range []string{packed, " " + packed[:76] + "\r\n" + packed[76:] + "\n", text.Pack([]byte("\ufeff" + everyField))} {
		got, err := loadVariable("", data)
		mustEqual(t, want, got, err)
	}
	got, err := loadVariable("", "H4sIAAAAAAAA/0rOyS9N8UlMSs0ptlKo9rZSMDAwNKoFAAAA//8BAAD//yO1czsWAAAA") // from OpenTofu's base64gzip
	mustEqual(t, Config{CloudLabels: Labels{"K": "0012"}}, got, err)
}

func TestABadVariableIsRefusedWhole(t *testing.T) {
	packed := text.Pack([]byte(everyField))
	for _, c := range []struct{ file, data, want string }{
		{"clustertag.yaml", packed, "two configurations, clustertag.yaml and CLUSTERTAG_CONFIG_DATA"},
		{"", "dryRun: true", "CLUSTERTAG_CONFIG_DATA: want a file that is gzipped and then put in base64"},
		{"", "ZHJ5UnVuOiB0cnVlCg==", "CLUSTERTAG_CONFIG_DATA: want a file that is gzipped"},
		{"", packed[:len(packed)-8], "CLUSTERTAG_CONFIG_DATA: unexpected EOF"},
		{"", text.Pack([]byte("\ndryrun: true")), "CLUSTERTAG_CONFIG_DATA:2:1: unknown field"},
		{"", text.Pack([]byte(strings.Repeat("#", 2<<20))), "CLUSTERTAG_CONFIG_DATA: larger than the limit"},
	} {
		if _, err := loadVariable(c.file, c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
