package explain

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/secret"
)

const (
	maxLine = 32 << 20 // the hook's own limit

	// maxPause is how long a batch may wait for input and still trust what it has seen of the disk.
	maxPause = 50 * time.Millisecond
)

// Batch answers each line of calls, and returns how many lines were not calls.
// It leaves the changes out, as finding one decides a call many times over.
func (x *Explainer) Batch(calls io.Reader, p *Printer) (bad int, err error) {
	p.batch = true
	in := bufio.NewReaderSize(flusher{calls, p, x}, 64<<10)
	for number := 1; ; number++ {
		line, err := readLine(in)
		last := errors.Is(err, io.EOF)
		var a *Answer
		switch line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); {
		case errors.Is(err, errTooLong):
		case err != nil && !last:
			return bad, err
		case len(line) == 0 && last:
			return bad, p.Flush()
		case len(line) == 0:
			continue
		default:
			a, err = x.answerLine(line)
		}
		if err != nil {
			bad++
			p.badLine(number, secret.Mask(err.Error()))
		} else {
			p.Answer(a)
		}
		if last {
			return bad, p.Flush()
		}
	}
}

func (x *Explainer) answerLine(line []byte) (*Answer, error) {
	var call Call
	if err := json.Unmarshal(line, &call, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		// The library's message may quote the line.
		return nil, errors.New(`not a JSON object such as {"tool": "Bash", "input": {"command": "ls"}}`)
	}
	return x.answer(call, false)
}

var errTooLong = errors.New("the line is too long")

// readLine returns a line, which is valid until the next call.
func readLine(in *bufio.Reader) ([]byte, error) {
	var line []byte
	for size := 0; ; {
		part, err := in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if size == 0 && !more {
			return part, err
		}
		if size += len(part); size <= maxLine {
			line = append(line, part...)
		} else if !more {
			return nil, fmt.Errorf("%w: the limit is %d MB", errTooLong, maxLine>>20)
		}
		if !more {
			return line, err
		}
	}
}

// flusher sends the answers so far before it waits for more calls.
type flusher struct {
	calls   io.Reader
	printer *Printer
	x       *Explainer
}

func (f flusher) Read(buffer []byte) (int, error) {
	if err := f.printer.Flush(); err != nil {
		return 0, err
	}
	start := time.Now()
	n, err := f.calls.Read(buffer)
	if time.Since(start) > maxPause {
		f.x.reset()
	}
	return n, err
}
