package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

var financeColumns = TableMatch{Account: "Account ID", Cluster: "Cluster"}

func parseTestTable(match TableMatch, content string) (t *Table, warnings []string, err error) {
	var columns []string
	for field, column := range map[string]string{"account": match.Account, "region": match.Region, "cluster": match.Cluster, "nodegroup": match.Nodegroup, "namespace": match.Namespace} {
		if column != "" {
			columns = append(columns, field+": "+column)
		}
	}
	cfg, lines, err := withTable("tables: [{file: f.csv, match: {"+strings.Join(columns, ", ")+"}, labels: {K: Cost centre}}]", content, nil)
	if err != nil {
		return nil, nil, err
	}
	return cfg.Tables[0], slices.Collect(strings.Lines(lines)), nil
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

func TestRowsWithOneMatchCompleteEachOther(t *testing.T) {
	const file = "tables: [{file: f.csv, match: {cluster: c, nodegroup: g}, labels: {B: b, A: a, Again: a}}]\ncostTags: {Again: {rename: {x: y}}}"
	cfg, _, err := withTable(file, "c,g,a,b\nprod,,x,\nother,gpu,,z\nprod,,x,\nprod,,x,z\n", nil)
	if err != nil {
		t.Fatal(err)
	}
	table, prod, other := cfg.Tables[0], TableMatch{Cluster: "prod"}, TableMatch{Cluster: "other"}
	want := []TableCell{{prod, "A", "x", 2, "x"}, {prod, "Again", "y", 2, "x"}, {prod, "B", "z", 5, "z"}}
	if diff := cmp.Diff(want, table.For(prod)); diff != "" {
		t.Errorf("for the cluster (-want +got):\n%s", diff)
	}
	want = slices.Insert(want, 2, TableCell{TableMatch{Cluster: "other", Nodegroup: "gpu"}, "B", "z", 3, "z"})
	if diff := cmp.Diff(want, table.Cells()); diff != "" {
		t.Errorf("all cells (-want +got):\n%s", diff)
	}
	if !table.DependsOnNodegroup("B", other) || table.DependsOnNodegroup("A", other) || table.DependsOnNodegroup("B", prod) {
		t.Error("only B in the cluster other depends on the node group")
	}
}

func TestFaultsAreInTheOrderOfTheirLines(t *testing.T) {
	_, _, err := parseTestTable(TableMatch{Cluster: "c"}, "c,note,Cost centre\nb,,1\na,,1\n\nb,\"two\nlines\",2\nc,,#N/A\na,,2\n")
	got := regexp.MustCompile(`f.csv:\d+:\d+`).FindAllString(fmt.Sprint(err), -1)
	if want := []string{"f.csv:6:8", "f.csv:7:4", "f.csv:8:4"}; !slices.Equal(want, got) {
		t.Errorf("got %v, want faults at %v", err, want)
	}
}

func TestTablesHaveLimitsTogether(t *testing.T) {
	var manyKeys []string
	for i := range 1000 {
		manyKeys = append(manyKeys, fmt.Sprintf("K%d: t", i))
	}
	for _, c := range []struct {
		tables              int
		labels, table, want string
	}{
		{4, "K: t", "c,t,note\na,b," + strings.Repeat("x", MaxTableSize-20), "tags.yaml:5:10: cannot read the table f.csv: the tables have more than 15 MB together"},
		{2, "K: t", "c,t\n" + strings.Repeat("a,b\n", maxRows/2+1), "f.csv:500001:1: the tables have more than 1000000 rows together"},
		{1, "K: t", "c,t\na,b\na,b" + strings.Repeat(",", maxColumns), "f.csv:3:16387: the row has more than 16384 cells"},
		{1, "K: t", strings.Repeat(";", maxColumns) + "\nc,t\na,b", "f.csv:1:16385: the row has more than 16384 cells"},
		{1, strings.Join(manyKeys, ", "), "c,t\n" + strings.Repeat("a,b\n", 6000), "f.csv:5002:1: the tables have more than 5000000 cells"},
	} {
		file := "tables:\n" + strings.Repeat("- {file: f.csv, match: {cluster: c}, labels: {"+c.labels+"}}\n", c.tables)
		if _, _, err := withTable(file, c.table, nil); !strings.HasPrefix(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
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
