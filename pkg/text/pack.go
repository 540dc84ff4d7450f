package text

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
)

// Pack returns a file gzipped and in base64, for a parameter or a variable.
func Pack(content []byte) string {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestCompression) // the level is valid, and a Buffer takes every write
	_, _ = w.Write(content)
	_ = w.Close()
	return base64.StdEncoding.EncodeToString(b.Bytes())
}

// Unpack reads what Pack, or Terraform's base64gzip, has made.
func Unpack(packed string) (io.Reader, error) {
	r, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(strings.TrimSpace(packed))))
	if err != nil {
		return nil, fmt.Errorf("want a file that is gzipped and then put in base64: %w", err)
	}
	return r, nil
}
