// Zipdir packs a folder into a zip file, so that "make package" needs only Go.
package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"log"
	"os"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: zipdir FOLDER FILE")
	}
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	if err := cmp.Or(w.AddFS(os.DirFS(os.Args[1])), w.Close()); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[2], data.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}
