package text

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxDecompressed is far above CloudTrail's log files, which stop at 50 MB.
const maxDecompressed = 4 << 30

// Walker reads files, folders and, for the path "-", Stdin.
type Walker struct {
	Stdin         io.Reader    // if nil, "-" is the name of a file
	Fail          func(error)  // gets each error; the walk goes on
	Notice        func(string) // gets each file in a folder that is passed over
	HiddenFolders bool         // also read folders such as .git
}

// File is the text of one file.
type File struct {
	io.Reader
	Name     string
	InFolder bool
}

// Walk reads the paths. In a folder, it reads the files that end in one of the suffixes.
func (w Walker) Walk(ctx context.Context, paths, suffixes []string, read func(File) error) {
	wanted := strings.Join(suffixes, ", ")
	readFile := func(f File) {
		if err := w.read(ctx, f, read); err != nil {
			w.Fail(err)
		}
	}
	for _, root := range paths {
		if info, err := os.Stat(root); root == "-" || err != nil || !info.IsDir() {
			readFile(File{Name: root})
			continue
		}
		found := false
		top := root + string(filepath.Separator) // makes WalkDir follow a link to a folder
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			hasSuffix := func(suffix string) bool { return strings.HasSuffix(strings.ToLower(path), suffix) }
			hidden := path != top && strings.HasPrefix(filepath.Base(path), ".")
			switch {
			case err != nil:
				w.Fail(err)
			case hidden && entry.IsDir() && !w.HiddenFolders:
				return fs.SkipDir
			case hidden, entry.IsDir(), hasSuffix(".md"), hasSuffix(".go"):
			case slices.ContainsFunc(suffixes, hasSuffix):
				found = true
				readFile(File{Name: path, InFolder: true})
			default:
				w.Notice(fmt.Sprintf("passing over %s: in a folder, only %s files are read", path, wanted))
			}
			return ctx.Err()
		})
		if !found {
			w.Fail(fmt.Errorf("%s: the folder has no %s file", root, wanted))
		}
	}
}

func (w Walker) read(ctx context.Context, f File, read func(File) error) error {
	raw := w.Stdin
	switch {
	case ctx.Err() != nil:
		return nil
	case f.Name == "-" && raw != nil:
		f.Name = "stdin"
	default:
		opened, err := os.Open(f.Name)
		if err != nil {
			return err
		}
		defer opened.Close()
		raw = opened
	}
	buffered := bufio.NewReader(raw)
	content := &guardedReader{ctx: ctx, r: buffered}
	// The name does not tell: a browser unpacks a download and keeps its ".gz".
	magic, _ := buffered.Peek(2)
	if string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return fmt.Errorf("%s: broken gzip file: %w", f.Name, err)
		}
		content.r, content.limit = unzipped, maxDecompressed
	}
	f.Reader = Decode(content)
	return read(f)
}

// guardedReader stops at Ctrl-C, and at the limit on decompressed data if it has one.
type guardedReader struct {
	ctx         context.Context
	r           io.Reader
	size, limit int64
}

func (g *guardedReader) Read(p []byte) (int, error) {
	n, err := g.r.Read(p)
	g.size += int64(n)
	switch {
	case g.ctx.Err() != nil:
		return 0, errors.New("interrupted")
	case g.limit > 0 && g.size > g.limit:
		return 0, fmt.Errorf("decompresses to more than the limit of %d GB", g.limit>>30)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return n, errors.New("the gzip file is truncated")
	}
	return n, err
}
