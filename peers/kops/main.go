// This program prints, one on a line, the ids of what "kops delete cluster" would delete. It asks kops's own code,
// and deletes nothing. It is in a module of its own, so that clustertag does not depend on kops.
package main

import (
	"fmt"
	"log"
	"os"

	"k8s.io/kops/pkg/resources"
	kopsaws "k8s.io/kops/pkg/resources/aws"
	"k8s.io/kops/upup/pkg/fi/cloudup/awsup"
)

func main() {
	if len(os.Args) != 3 || os.Getenv("AWS_ENDPOINT_URL") == "" {
		log.Fatal("usage: AWS_ENDPOINT_URL=URL kops REGION CLUSTER")
	}
	region, cluster := os.Args[1], os.Args[2]
	cloud, err := awsup.NewAWSCloud(region, map[string]string{awsup.TagClusterName: cluster})
	if err != nil {
		log.Fatal(err)
	}
	found, err := kopsaws.ListResourcesAWS(cloud, resources.ClusterInfo{Name: cluster, UsesNoneDNS: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range found {
		if !r.Shared { // as in kops's cmd/kops/delete_cluster.go
			fmt.Println(r.ID)
		}
	}
}
