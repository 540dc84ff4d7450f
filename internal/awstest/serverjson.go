package awstest

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/smithy-go"
)

// serveEKS answers DescribeCluster and DescribeNodegroup, with nothing but the tags.
func serveEKS(w http.ResponseWriter, r *http.Request, a *Account) {
	type tagged struct {
		Tags map[string]string `json:"tags"`
	}
	cluster, nodegroup, isNodegroup := strings.Cut(strings.TrimPrefix(r.URL.Path, "/clusters/"), "/node-groups/")
	if isNodegroup {
		respondJSON(w, r, a, &eks.DescribeNodegroupInput{ClusterName: &cluster, NodegroupName: &nodegroup}, func(out *eks.DescribeNodegroupOutput) map[string]tagged {
			return map[string]tagged{"nodegroup": {out.Nodegroup.Tags}}
		})
		return
	}
	respondJSON(w, r, a, &eks.DescribeClusterInput{Name: &cluster}, func(out *eks.DescribeClusterOutput) map[string]tagged {
		return map[string]tagged{"cluster": {out.Cluster.Tags}}
	})
}

// serveOrganizations answers ListTagsForResource, with the caller's own tags for every account.
func serveOrganizations(w http.ResponseWriter, r *http.Request, a *Account) {
	if !strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".ListTagsForResource") {
		jsonError(w, Error("AccessDeniedException", "this server does not serve that call"))
		return
	}
	respondJSON(w, r, a, &organizations.ListTagsForResourceInput{}, func(out *organizations.ListTagsForResourceOutput) *organizations.ListTagsForResourceOutput {
		return out
	})
}

func respondJSON[Out, Body any](w http.ResponseWriter, r *http.Request, a *Account, in any, body func(*Out) Body) {
	out, err := a.call(r.Context(), in)
	if err != nil {
		jsonError(w, err)
		return
	}
	_ = json.NewEncoder(w).Encode(body(out.(*Out))) // the client notices a broken answer
}

func jsonError(w http.ResponseWriter, err error) {
	code := "InternalError"
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		code = api.ErrorCode()
	}
	w.Header().Set("X-Amzn-Errortype", code)
	http.Error(w, "{}", http.StatusBadRequest)
}
