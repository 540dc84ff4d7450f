package event_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
)

var (
	at         = awstest.Now()
	i1, i2, i3 = awstest.InstanceID(1), awstest.InstanceID(2), awstest.InstanceID(3)
	fleet      = awstest.FleetID(1)
)

func run(request, response string) string { return at.Call("ec2", "RunInstances", request, response) }

func createFleet(instanceSet string) string {
	return at.Call("ec2", "CreateFleet", "{}", fmt.Sprintf(
		`{"CreateFleetResponse":{"fleetId":%q,"errorSet":{"item":{"errorCode":"InsufficientInstanceCapacity"}},"fleetInstanceSet":%s}}`, fleet, instanceSet))
}

func stateChange(id, state string) string {
	return fmt.Sprintf(`{"detail-type":"EC2 Instance State-change Notification","source":"aws.ec2","account":"111122223333","region":"us-east-1","detail":{"instance-id":%q,"state":%q}}`, id, state)
}

func withField(e, field string) string {
	return strings.Replace(e, `"eventName"`, field+`,"eventName"`, 1)
}

func ofFleet(ids ...string) event.Targets {
	t := awstest.Naming(resource.Fleet, fleet)
	t.AddQueries(resource.Instance, resource.ByID, ids...)
	t.FleetOf = map[string]string{}
	for _, id := range ids {
		t.FleetOf[id] = fleet
	}
	return t
}

func createSnapshots(item string) string {
	return at.Call("ec2", "CreateSnapshots", "{}", `{"CreateSnapshotsResponse":{"snapshotSet":{"item":`+item+`}}}`)
}

const omitted = `{"omitted":true,"reason":"responseElements too large"}`

var withTargets = map[string]event.Targets{
	at.RunInstances(i2, i1, i1):   awstest.Naming(resource.Instance, i1, i2),
	at.RunInstances("i-0a1b2c3d"): awstest.Naming(resource.Instance, "i-0a1b2c3d"),
	run("null", `{"instancesSet":{"items":[{"instanceId":"`+i1+`","attachment":{"instanceId":7}}]}}`): awstest.Naming(resource.Instance, i1),
	stateChange(i1, "running"): awstest.Naming(resource.Instance, i1),

	at.TagCluster("a"): {Clusters: []string{"a"}},
	at.Call("ec2", "AttachVolume", `{"volumeId":"vol-0000000a"}`, omitted):                                   awstest.Naming("volume", "vol-0000000a"),
	at.Call("ec2", "CopySnapshot", `{"sourceSnapshotId":"snap-0000000b"}`, `{"snapshotId":"snap-0000000a"}`): awstest.Naming("snapshot", "snap-0000000a"),
	createSnapshots(`{"snapshotId":"snap-0000000a"}`):                                                        awstest.Naming("snapshot", "snap-0000000a"),
	createSnapshots(`[{"snapshotId":"snap-0000000b"},{"snapshotId":"snap-0000000a"}]`):                       awstest.Naming("snapshot", "snap-0000000a", "snap-0000000b"),
	at.Created(resource.LoadBalancer.Spec(), "a1b2"):                                                         awstest.Naming("load-balancer", "a1b2"),

	// Only an instant fleet is skipped for having no instance. Others can launch later.
	createFleet(`""`):                          ofFleet(),
	createFleet(`{}`):                          ofFleet(),
	createFleet(`{"item":{"instanceIds":""}}`): ofFleet(),
	createFleet(`{"item":{"instanceIds":{"item":"` + i1 + `"}}}`):                                                        ofFleet(i1),
	createFleet(`{"item":[{"instanceIds":{"item":["` + i1 + `","` + i2 + `"]}},{"instanceIds":{"item":"` + i3 + `"}}]}`): ofFleet(i1, i2, i3),

	at.CreateGroup("a *?"):       awstest.Naming(resource.Group, "a *?"),
	at.TagGroup("g"):             awstest.Naming(resource.Group, "g"),
	at.TagNodegroup("a", "pool"): awstest.Finding(resource.Group, resource.ByNodegroup, "a/pool"),
	at.Call("eks", "TagResource", `{"resourceArn":"arn%3Aaws-cn%3Aeks%3Acn-north-1%3A111122223333%3Anodegroup%2Fa%2Fpool%2F1"}`, "null"): awstest.Finding(resource.Group, resource.ByNodegroup, "a/pool"),

	run(`{"clientToken":"t"}`, "null"):  awstest.Finding(resource.Instance, resource.ByClientToken, "t"),
	run(`{"clientToken":"t"}`, omitted): awstest.Finding(resource.Instance, resource.ByClientToken, "t"),
	run(`{"tagSpecificationSet":{"items":[{"tags":[{"key":"aws:ec2:fleet-id","value":"`+fleet+`"}]}]}}`, omitted): awstest.Naming(resource.Fleet, fleet),
	run("{}", omitted):       {Sweep: true},
	run("{}", `"too large"`): {Sweep: true},
	run(`{"instancesSet":{"items":[{"maxCount":500}]}}`, "null"): {Sweep: true},
	at.Call("ec2", "CreateFleet", "{}", omitted):                 {Sweep: true},
	awstest.Sweep("111122223333", "us-east-1"):                   {Sweep: true},
}

func TestEventsDecodeToTheirTargets(t *testing.T) {
	for data, want := range withTargets {
		e, err := event.Decode([]byte(data))
		if diff := cmp.Diff(want, e.Targets, cmpopts.EquateEmpty()); err != nil || e.Skipped != "" || diff != "" {
			t.Errorf("%s: error %v, skipped %q\n%s", data, err, e.Skipped, diff)
		}
	}
}

func TestAnUnexpectedTypeInTheRequestNeverLosesTheIDs(t *testing.T) {
	for _, value := range []string{`7`, `"text"`, `[1]`, `{"items":7}`, `{"item":{"tags":7,"maxCount":[]}}`, `false`, `null`} {
		requests := []string{value, `{"CreateFleetRequest":` + value + `}`}
		for _, field := range []string{"dryRun", "clientToken", "instancesSet", "tagSpecificationSet", "Type", "TargetCapacitySpecification"} {
			request := fmt.Sprintf(`{%q:%s}`, field, value)
			requests = append(requests, request, `{"CreateFleetRequest":`+request+`}`)
		}
		for _, request := range requests {
			for _, data := range []string{
				run(request, `{"instancesSet":{"items":[{"instanceId":"`+i1+`"}]}}`),
				at.Call("ec2", "CreateFleet", request, `{"CreateFleetResponse":{"fleetInstanceSet":{"item":{"instanceIds":{"item":"`+i1+`"}}}}}`),
			} {
				if e, err := event.Decode([]byte(data)); err != nil || !slices.Equal(e.Targets.Values(resource.Instance, resource.ByID), []string{i1}) {
					t.Errorf("%s: got %+v and %v", data, e, err)
				}
			}
		}
	}
}

func TestEventsWithoutTargetsSayWhy(t *testing.T) {
	for data, want := range map[string]string{
		withField(at.RunInstances(i1), `"errorCode":"Server.InsufficientInstanceCapacity"`): "failed with Server.InsufficientInstanceCapacity",
		withField(createFleet(`""`), `"errorCode":"Client.DryRunOperation"`):                "dry run",
		withField(at.TagGroup("g"), `"userAgent":"aws-sdk-go-v2/1 app/clustertag m/E"`):     "own write",
		run(`{"dryRun":true,"clientToken":"t"}`, "null"):                                    "dry run",
		run("{}", `{"instancesSet":{}}`):                                                    "launched no instance",
		run("{}", `{"instancesSet":{"items":[]}}`):                                          "launched no instance",
		run(`{"instancesSet":{"items":[{"maxCount":1}]}}`, "null"):                          "names no instance",
		at.Call("ec2", "CreateFleet", "null", "null"):                                       "names no instance",
		at.CreateGroup(""):    "names no group",
		at.CreateFleet(fleet): "an instant fleet that launched nothing",
		run(`{"instancesSet":7,"dryRun":"true"}`, "null"):                                                               "dry run",
		at.Call("gamelift", "CreateFleet", "[]", "7"):                                                                   "not an event that",
		at.Call("eks", "TagResource", `{"resourceArn":"arn:aws:eks:us-east-1:111122223333:addon/a/vpc-cni/1"}`, "null"): "not a node group",
		at.Call("ec2", "CreateVolume", "{}", `"omitted"`):                                                               "names no volume",
		at.Call("ec2", "AssociateAddress", `{"publicIp":"192.0.2.1"}`, "{}"):                                            "names no address",
		at.Created(resource.LoadBalancer.Spec(), awstest.ARN(resource.LoadBalancer.Spec(), "gwy/a/1")):                  "gateway",
		at.Call("lightsail", "CreateLoadBalancer", `{"loadBalancerName":"a"}`, "{}"):                                    "not an event",
		strings.Replace(at.RunInstances(i1), `"aws.ec2"`, `"my.aws.ec2"`, 1):                                            "does not log",
		stateChange(i1, "pending"): "not running",
		`{"detail-type":"Scheduled Event","source":"aws.events","detail":{}}`: "not an event that",
	} {
		e, err := event.Decode([]byte(data))
		if err != nil || !strings.Contains(e.Skipped, want) || !cmp.Equal(e.Targets, event.Targets{}) {
			t.Errorf("%s: got %+v and %v, want it skipped as %q", data, e, err, want)
		}
	}
}

func TestBadEventsAreErrors(t *testing.T) {
	for data, want := range map[string]string{
		" ":                       "empty",
		"hello":                   "not valid JSON",
		at.RunInstances(i1)[:90]:  "not valid JSON",
		"{}":                      "neither",
		at.CreateGroup("g") + "x": "text follows the event",
		strings.Replace(at.CreateGroup("Zoë"), "ë", "\xeb", 1): "invalid UTF-8",
		"null":                      "neither",
		at.RunInstances("*"):        `"*" is not an EC2 instance id`,
		at.RunInstances(""):         "not an EC2 instance id",
		stateChange("", "running"):  "not an EC2 instance id",
		at.CreateFleet("sfr-1", i1): "not an EC2 fleet id",
		run("{}", `{"instancesSet":{"items":[{"instanceId":7}]}}`):                  "instanceId cannot be a JSON number",
		awstest.Origin{Account: "1", Region: "us-east-1"}.RunInstances(i1):          "not an account id",
		awstest.Origin{Account: "111122223333", Region: "x.test/"}.RunInstances(i1): "not a region",
		`{"a":` + strings.Repeat("[", 100):                                          "nested deeper",
		`{"a":"` + strings.Repeat("x", event.MaxSize) + `"}`:                        "larger than",
	} {
		if _, err := event.Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s: got %v, want %q", data, err, want)
		}
	}
}

func TestTheEnvelopeAloneGivesTheAccountAndRegion(t *testing.T) {
	const claims = `"recipientAccountId":"999999999999","awsRegion":"eu-west-1"`
	const call = `"eventSource":"autoscaling.amazonaws.com","eventName":"CreateAutoScalingGroup","userIdentity":{"accountId":"888888888888"}`
	for data, want := range map[string]string{
		withField(at.RunInstances(i1), claims): "111122223333 us-east-1",
		"{" + call + "," + claims + "}":        "999999999999 eu-west-1",
		"{" + call + "}":                       "888888888888 ",
	} {
		if e, err := event.Decode([]byte(data)); err != nil || e.Account+" "+e.Region != want {
			t.Errorf("%s: got %q, %q and %v", data, e.Account, e.Region, err)
		}
	}
}

func TestCapturedRecordsDecodeToTheirListedTargets(t *testing.T) {
	dir := os.Getenv("CLUSTERTAG_CAPTURES")
	if dir == "" {
		t.Skip("CLUSTERTAG_CAPTURES names no folder of captured records")
	}
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	index := csv.NewReader(strings.NewReader(read("INDEX.tsv")))
	index.Comma, index.LazyQuotes = '\t', true
	rows, err := index.ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("INDEX.tsv has %d rows: %v", len(rows), err)
	}
	cell := func(ids []string) string {
		if len(ids) == 0 {
			return "-"
		}
		return strings.Join(ids, ",")
	}
	for _, row := range rows[1:] {
		e, err := event.Decode([]byte(read(row[0])))
		got := []string{e.Name, e.Account, e.Region, cell(e.Targets.Values(resource.Instance, resource.ByID)), cell(e.Targets.Values(resource.Group, resource.ByID)), cell(e.Targets.Values(resource.Fleet, resource.ByID))}
		if err != nil || !slices.Equal(got, row[1:7]) {
			t.Errorf("%s: got %v and %v, want %v", row[0], got, err, row[1:7])
		}
	}
	for response, instances := range map[string]int{
		read("fragments/create-fleet-nothing-launched.json"):                               0,
		`{"CreateFleetResponse":` + read("fragments/create-fleet-one-instance.json") + "}": 1,
	} {
		e, err := event.Decode([]byte(at.Call("ec2", "CreateFleet", "{}", response)))
		if err != nil || len(e.Targets.Values(resource.Instance, resource.ByID)) != instances || e.Targets.Sweep {
			t.Errorf("a fleet of %d: got %+v and %v", instances, e, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for data := range withTargets {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := event.Decode(data)
		if err != nil {
			return
		}
		if none := cmp.Equal(e.Targets, event.Targets{}, cmpopts.EquateEmpty()); none != (e.Skipped != "") {
			t.Fatalf("an event has either targets or a reason, but got %+v", e)
		}
		if slices.ContainsFunc(e.Targets.Values(resource.Instance, resource.ByID), func(id string) bool { return !resource.Instance.Spec().ValidID(id) }) || slices.Contains(e.Targets.Values(resource.Group, resource.ByID), "") {
			t.Fatalf("accepted the targets %+v", e.Targets)
		}
	})
}
