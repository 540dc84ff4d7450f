package awstest

import (
	"fmt"
	"html"
	"net/http"
)

// Stack is a deployed CloudFormation stack.
type Stack struct {
	Status              string
	Parameters, Outputs map[string]string
}

// Stacks answers CloudFormation's DescribeStacks. It has the stacks by their names.
type Stacks map[string]Stack

func (s Stacks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := r.FormValue("StackName")
	stack, exists := s[name]
	if !exists {
		QueryError(w, "ValidationError", "Stack with id "+name+" does not exist")
		return
	}
	list := func(item string, values map[string]string) (members string) {
		for key, value := range values {
			members += fmt.Sprintf("<member><%[1]sKey>%[2]s</%[1]sKey><%[1]sValue>%[3]s</%[1]sValue></member>", item, key, html.EscapeString(value))
		}
		return "<" + item + "s>" + members + "</" + item + "s>"
	}
	QueryResult(w, "DescribeStacks", fmt.Sprintf("<Stacks><member><StackName>%s</StackName><StackStatus>%s</StackStatus>%s%s</member></Stacks>",
		name, stack.Status, list("Parameter", stack.Parameters), list("Output", stack.Outputs)))
}

// QueryResult answers a call in the protocol of CloudFormation and STS.
func QueryResult(w http.ResponseWriter, action, body string) {
	fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>", action, body)
}

// QueryError refuses a call in that protocol.
func QueryError(w http.ResponseWriter, code, message string) {
	w.WriteHeader(http.StatusBadRequest)
	fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>", code, html.EscapeString(message))
}
