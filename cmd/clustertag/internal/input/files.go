// Package input reads events and write logs from files as people have them:
// compressed or not, in any of AWS's wrappings, as saved on any system. Files
// are streamed, and one bad record or file does not stop the others.
package input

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

	"github.com/clustertag/clustertag/internal/text"
)

// maxDecompressed is far above CloudTrail's log files, which stop at 50 MB.
const maxDecompressed = 4 << 30

// Reader reads files, folders and, for "-", Stdin.
type Reader struct {
	Stdin  io.Reader
	Fail   func(error)  // gets each bad file and record
	Notice func(string) // gets each file in a folder that is passed over
}

type source struct {
	name     string
	text     *bufio.Reader
	inFolder bool
}

// each opens the paths, and in folders the files that have one of the extensions.
func (r Reader) each(ctx context.Context, paths, extensions []string, read func(source)) {
	for _, root := range paths {
		if root == "-" {
			r.decode(ctx, source{name: "stdin"}, r.Stdin, read)
			continue
		}
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			r.open(ctx, source{name: root}, read)
			continue
		}
		files := 0
		// The trailing separator makes WalkDir follow a link to a folder.
		top := root + string(filepath.Separator)
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			switch ext := strings.ToLower(filepath.Ext(path)); {
			case err != nil:
				r.Fail(err)
			case path != top && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
				return fs.SkipDir
			case entry.IsDir(), strings.HasPrefix(entry.Name(), "."), ext == ".md", ext == ".go":
			case slices.Contains(extensions, ext):
				files++
				r.open(ctx, source{name: path, inFolder: true}, read)
			default:
				r.Notice(fmt.Sprintf("passing over %s: in a folder, only %s files are read", path, strings.Join(extensions, ", ")))
			}
			return ctx.Err()
		})
		if files == 0 {
			r.Fail(fmt.Errorf("%s: the folder has no %s file", root, strings.Join(extensions, ", ")))
		}
	}
}

func (r Reader) open(ctx context.Context, src source, read func(source)) {
	f, err := os.Open(src.name)
	if err != nil {
		r.Fail(err)
		return
	}
	defer f.Close()
	r.decode(ctx, src, f, read)
}

// decode undoes compression and text encoding, both known by content and not by
// name: browsers unpack a download and leave its ".gz".
func (r Reader) decode(ctx context.Context, src source, raw io.Reader, read func(source)) {
	if ctx.Err() != nil {
		return
	}
	buffered := bufio.NewReader(raw)
	content := &limited{ctx: ctx, r: buffered, left: -1}
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			r.Fail(fmt.Errorf("%s: broken gzip file: %w", src.name, err))
			return
		}
		content.r, content.left = unzipped, maxDecompressed
	}
	src.text = bufio.NewReader(text.Reader(content))
	read(src)
}

type limited struct {
	ctx  context.Context
	r    io.Reader
	left int64 // negative for no limit
}

func (l *limited) Read(p []byte) (int, error) {
	if err := l.ctx.Err(); err != nil {
		return 0, errors.New("interrupted")
	}
	n, err := l.r.Read(p)
	if l.left >= 0 {
		if l.left -= int64(n); l.left < 0 {
			return 0, fmt.Errorf("decompresses to more than the limit of %d GB", maxDecompressed>>30)
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the gzip file is truncated")
		}
	}
	return n, err
}
