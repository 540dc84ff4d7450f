package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/clustertag/clustertag/pkg/text"
)

var financeColumns = TableMatch{Account: "Account ID", Cluster: "Cluster"}

func parseTestTable(match TableMatch, content string) (t *Table, warnings []string, err error) {
	data, err := text.ReadUpTo(strings.NewReader(content), MaxTableSize)
	if err != nil {
		return nil, nil, err
	}
	t, err = ParseTable(TableLayout{
		File: "f.csv", Match: match, Labels: map[string]string{"K": "Cost centre"},
		Value: func(_, content string) (string, error) { return content, nil },
		Warn:  func(warning error) { warnings = append(warnings, warning.Error()) },
	}, data)
	return t, warnings, err
}

const (
	heading = "Account ID,Cluster,Cost centre,Notes\n"
	clean   = heading + "011122223333,,0010,\n011122223333,shop,Zürich 12,moved\n"
)

func TestEveryFormThatSpreadsheetsSave(t *testing.T) {
	tabs := strings.ReplaceAll(clean, ",", "\t")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(tabs, "\n", "\r\n"))
	for name, content := range map[string]string{
		"clean":                      clean,
		"CSV UTF-8":                  "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"Macintosh":                  strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons":                 "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"Unicode text":               utf16,
		"tabs, and a bare quote":     strings.Replace(tabs, "moved", `a 5" disk`, 1),
		"a title and empty rows":     "\"Costs, \"\"January\"\"\",,,\n,,,\n\n" + clean + ",,,\nTotal,,,\n",
		"all in quotes":              "\"Account ID\";\"Cluster\";\"Cost\ncentre\"\n\"011122223333\";\"\";\"0010\"\n\"011122223333\";\"shop\";\"Zürich 12\"",
		"other order, case, spaces":  " cost CENTRE , x, account id , CLUSTER\n0010, , 11122223333\nZürich 12\u00a0, \"a, b\", 0111-2222-3333, shop \n",
		"dashes and a lost zero":     strings.ReplaceAll(clean, "011122223333", "111-2222-3333"),
		"a note of several lines":    strings.Replace(clean, "0010,", "0010,\"a\nb,c,d\"", 1),
		"a repeated and a blank row": clean + "011122223333,,0010,again\n011122223333,shop,,\n",
	} {
		table, warnings, err := parseTestTable(financeColumns, content)
		if err != nil || len(warnings) > 0 {
			t.Errorf("%s: %v %v", name, err, warnings)
			continue
		}
		var got []string
		for _, c := range table.Cells() {
			got = append(got, c.Account+"/"+c.Cluster+"="+c.Value)
		}
		if diff := cmp.Diff([]string{"011122223333/=0010", "011122223333/shop=Zürich 12"}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestEachFaultHasItsPlaceAndCause(t *testing.T) {
	windows, _ := charmap.Windows1252.NewEncoder().String(clean)
	noMark, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(clean)
	for content, want := range map[string]string{
		windows:                                `f.csv:3:20: this is a workbook, or text that is not in UTF-8 or UTF-16; save it as "CSV UTF-8"`,
		noMark:                                 `f.csv:1:2: this is a workbook`,
		"PK\x03\x04\x14\x00":                   `f.csv:1:6: this is a workbook`,
		"":                                     `f.csv:1:1: no row has the columns "Account ID", "Cluster", "Cost centre"`,
		"x\nAccount ID;Cluster;Cost center":    `f.csv:2:1: no row has all of the named columns; this one lacks "Cost centre"`,
		"cluster," + heading:                   `f.csv:1:20: the header has the column "Cluster" twice`,
		heading + "1.11122E+11,a,1":            `f.csv:2:1: in the column "Account ID", "1.11122E+11" is a number that has lost digits; format the column as text`,
		heading + "1,a,\"4,1E+12\"":            `f.csv:2:5: in the column "Cost centre", "4,1E+12" is a number`,
		heading + "1111222233334,a,1":          `"1111222233334" is not an account id`,
		heading + "2026-01-01,a,1":             `"2026-01-01" is not an account id`,
		heading + "-,a,1":                      `"-" is not an account id`,
		heading + "1,a,#N/A":                   `"#N/A" is the spreadsheet's error`,
		heading + "1,#REF!,1":                  `f.csv:2:3: in the column "Cluster", "#REF!" is the spreadsheet's error`,
		heading + `1,a,="0012"`:                "is a formula",
		heading + "1,a,Z\ufffdrich":            "an earlier conversion lost",
		heading + "1,a\u200b,1":                `"a\u200b" has a line break or an invisible character`,
		heading + "1,a,1,x\n\n01,a ,2":         `f.csv:4:7: in the column "Cost centre", line 4 has "2", but line 2 has "1" for the same match`,
		heading + "1,a,Sales, north,note":      `f.csv:2:18: the row has more cells than the header`,
		heading + "1,a,1,\"open\n1,b,2,\n":     `f.csv:3:8: a cell that starts with a quote on line 2 does not end with one`,
		heading + "x,a,1\n1,a,1\ny,b,2":        `in each cell; f.csv:4:1: in the column "Account ID", "y" is not`,
		heading + strings.Repeat("x,,1\n", 50): "f.csv:11:1: in the column \"Account ID\", \"x\" is not an account id; format the column as text, with the 12 digits in each cell; the rest of the file was not checked",
		strings.Repeat("\n", MaxTableSize+1):   "larger than the limit of 5 MB",
	} {
		if _, _, err := parseTestTable(financeColumns, content); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.70q:\n got %v\nwant %s", content, err, want)
		}
	}
	if _, _, err := parseTestTable(TableMatch{Region: "Cluster"}, clean); !strings.Contains(fmt.Sprint(err), `f.csv:3:14: in the column "Cluster", "shop" is not a region`) {
		t.Errorf("a wrong region: got %v", err)
	}
}

func TestPatternsAndPlaceholdersStayTextWithAWarning(t *testing.T) {
	table, warnings, err := parseTestTable(financeColumns, heading+"1,prod-*,{cluster}\n1,*,{role}")
	if err != nil || len(warnings) != 2 || !strings.HasPrefix(warnings[0], "f.csv:2:3:") {
		t.Fatalf("got %v and the warnings %q", err, warnings)
	}
	if cells := table.For(TableMatch{Account: "000000000001", Cluster: "prod-eu"}); len(cells) > 0 {
		t.Errorf("a pattern matches: %v", cells)
	}
}

// Each row's value is the number whose bits are the fields that it names, so the largest number should win.
func TestTheMostSpecificRowCounts(t *testing.T) {
	resource := []string{"us-east-1", "111122223333", "prod", "gpu", "shop"}
	fields := func(bits int) []string {
		cells := make([]string, len(resource))
		for i := range cells {
			if bits>>i&1 == 1 {
				cells[i] = resource[i]
			}
		}
		return cells
	}
	content := "r,a,c,g,n,Cost centre\neu-west-1,111122223333,prod,gpu,shop,elsewhere\n"
	for largest := range 32 {
		content += fmt.Sprintf("%s,%d\n", strings.Join(fields(largest), ","), largest)
		table, _, err := parseTestTable(TableMatch{"a", "r", "c", "g", "n"}, content)
		if err != nil {
			t.Fatal(err)
		}
		for has := range 32 {
			want := largest
			for want&^has != 0 {
				want--
			}
			f := fields(has)
			if got := table.For(TableMatch{f[1], f[0], f[2], f[3], f[4]}); got[0].Value != fmt.Sprint(want) || got[0].Line != want+3 {
				t.Fatalf("with the rows up to %d, %q gets %+v, want %d", largest, f, got, want)
			}
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add(clean)
	f.Add(heading + "1,\"a\"\"\",1,\"\n")
	f.Fuzz(func(t *testing.T, content string) {
		if _, _, err := parseTestTable(financeColumns, content); err != nil && !strings.HasPrefix(err.Error(), "f.csv:") {
			t.Errorf("the error names no place: %v", err)
		}
	})
}
