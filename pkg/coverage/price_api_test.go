package coverage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/clustertag/clustertag/pkg/resource"
)

type productsRequest struct {
	ServiceCode, NextToken string
	Filters                []struct{ Field, Value string }
}

// apiBook returns a book that calls a loopback server through the SDK.
func apiBook(t *testing.T, answer func(http.ResponseWriter, productsRequest)) *PriceBook {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in productsRequest
		if err := json.NewDecoder(r.Body).Decode(&in); err != nil || !strings.Contains(r.Header.Get("Authorization"), "/us-east-1/pricing/") {
			t.Errorf("a request of %v, signed %s", err, r.Header.Get("Authorization"))
		}
		answer(w, in)
	}))
	t.Cleanup(server.Close)
	return NewPriceBook(aws.Config{Region: "eu-west-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}, nil)
}

func TestEachDistinctThingIsAskedForOnce(t *testing.T) {
	var queries []string
	book := apiBook(t, func(w http.ResponseWriter, in productsRequest) {
		if in.NextToken == "" {
			queries = append(queries, fmt.Sprint(in.ServiceCode, in.Filters))
			fmt.Fprint(w, `{"PriceList": [], "NextToken": "more"}`)
			return
		}
		rows, _ := json.Marshal(ownRows)
		fmt.Fprintf(w, `{"PriceList": %s}`, rows)
	})
	for size := int32(1); size <= 50; size++ {
		checkCost(t, "on demand", book, onDemand, 730*0.1)
		checkCost(t, "st1", book, volume("st1", size, 0, 0), float64(size)*0.045)
		book.Of(context.Background(), volume("sc1", size, 0, 0)) // which has no price
	}
	want := []string{
		"AmazonEC2[{capacitystatus Used} {instanceType m5.large} {operatingSystem Linux} {preInstalledSw NA} {regionCode eu-west-1} {tenancy Shared}]",
		"AmazonEC2[{productFamily Storage} {regionCode eu-west-1} {volumeApiName st1}]",
		"AmazonEC2[{productFamily Storage} {regionCode eu-west-1} {volumeApiName sc1}]",
	}
	if !slices.Equal(queries, want) {
		t.Errorf("the queries were:\n%s", strings.Join(queries, "\n"))
	}
}

func TestADeniedAPIIsCalledOnce(t *testing.T) {
	calls := 0
	book := apiBook(t, func(w http.ResponseWriter, _ productsRequest) {
		calls++
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"__type": "AccessDeniedException"}`)
	})
	for _, item := range []Item{onDemand, volume("gp3", 1, 0, 0)} {
		if problem, _ := errors.AsType[*resource.Problem](book.Of(context.Background(), item).Unpriced); !problem.Has(resource.Denied) {
			t.Errorf("%s: got %v, want a denial", item.Type, problem)
		}
	}
	if calls != 1 {
		t.Errorf("%d calls", calls)
	}
}

func TestAnAPIThatHangsIsWaitedForOnce(t *testing.T) {
	defer func(usual time.Duration) { queryTimeout = usual }(queryTimeout)
	queryTimeout = 500 * time.Millisecond
	var calls atomic.Int32
	book := apiBook(t, func(http.ResponseWriter, productsRequest) {
		calls.Add(1)
		<-t.Context().Done()
	})
	for _, item := range []Item{onDemand, volume("gp3", 1, 0, 0)} {
		if got := fmt.Sprint(book.Of(context.Background(), item).Unpriced); got != "pricing:GetProducts failed: AWS did not answer in time" {
			t.Errorf("%s: got %s", item.Type, got)
		}
	}
	if calls.Load() > 1 {
		t.Errorf("%d calls", calls.Load())
	}
}

func TestEachPartitionHasItsOwnAPI(t *testing.T) {
	var signed string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signed = strings.Split(r.Header.Get("Authorization"), "/")[2]
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	book := NewPriceBook(aws.Config{BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}, nil)
	for region, want := range map[string]string{"cn-north-1": "cn-northwest-1", "eusc-de-east-1": "eusc-de-east-1", "us-iso-west-1": "us-iso-east-1", "us-gov-west-1": ""} {
		signed = ""
		if _, err := book.getProducts(t.Context(), region, priceQuery{Service: "AmazonEC2"}); signed != want || (err != nil) != (want == "") {
			t.Errorf("%s: asked in %q, want %q (%v)", region, signed, want, err)
		}
	}
}

// The rows are other people's, so their prices here are read off the files.
func TestRealRows(t *testing.T) {
	dir := os.Getenv("CLUSTERTAG_PRICES")
	if dir == "" {
		t.Skip("CLUSTERTAG_PRICES names no folder of real rows")
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	var rows []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		r, err := parseRow(string(text))
		if err == nil {
			_, err = r.cost(1, map[string]float64{"hrs": 1, "gb-mo": 1, "iops-mo": 1}, "USD")
		}
		if err != nil {
			t.Errorf("%s: %v", file, err)
		}
		rows = append(rows, string(text))
	}
	in := func(region string, item Item) Item {
		item.Region = region
		return item
	}
	book := bookOf(append(rows, strings.ReplaceAll(storageRow("io1", "0.1"), "eu-west-1", "us-east-1")))
	checkCost(t, "a row with reserved terms and no regionCode", book, in("us-east-1", onDemand), 730*0.096)
	checkCost(t, "gp3", book, in("af-south-1", volume("gp3", 100, 3000, 125)), 100*0.1047)
	checkCost(t, "io1's IOPS", book, in("us-east-1", volume("io1", 10, 100, 0)), 10*0.1+100*0.065)
	for name, item := range map[string]Item{
		"an unused reservation's row": in("af-south-1", instance("running", resource.Billing{Class: "c5ad.2xlarge"})), "another region's row": onDemand,
	} {
		if cost := book.Of(context.Background(), item); cost.known() {
			t.Errorf("%s gave the price %v", name, cost.Monthly)
		}
	}
}
