package awstest

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// Sent returns the bodies that were sent to any queue since it was last called.
func (s *Server) Sent() (bodies []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	bodies, s.sent = s.sent, nil
	return bodies
}

// serveQueue accepts every call to SQS, and keeps the messages that are sent.
func (s *Server) serveQueue(w http.ResponseWriter, r *http.Request) {
	var in struct {
		QueueName string
		Entries   []struct{ MessageBody string }
	}
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range in.Entries {
		if entry.MessageBody != "" {
			s.sent = append(s.sent, entry.MessageBody)
		}
	}
	fmt.Fprintf(w, `{"QueueUrl": "http://%s/%s", "Successful": [], "Failed": []}`, r.Host, in.QueueName)
}
