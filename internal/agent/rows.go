package agent

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Rows copies JSON lines through edit, which returns nil to drop a row. A line
// that is not a JSON object is dropped, as the agent might read it otherwise.
func Rows(w io.Writer, r io.Reader, edit func(Object) (Object, error)) error {
	return eachRow(r, bufio.ScanLines, edit, func(_, edited []byte) (err error) {
		if edited != nil {
			_, err = fmt.Fprintf(w, "%s\n", edited)
		}
		return err
	})
}

// RowsInPlace is Rows for a log that is indexed by byte offsets: what edit
// removes turns into spaces. An unfinished last line is left for later.
func RowsInPlace(w io.Writer, r io.Reader, edit func(Object) (Object, error)) error {
	finished := func(data []byte, _ bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			return end + 1, data[:end], nil
		}
		return 0, nil, nil
	}
	return eachRow(r, finished, edit, func(line, edited []byte) error {
		if len(edited) > len(line) {
			edited = nil
		}
		_, err := fmt.Fprintf(w, "%s%s\n", edited, bytes.Repeat([]byte(" "), len(line)-len(edited)))
		return err
	})
}

func eachRow(r io.Reader, split bufio.SplitFunc, edit func(Object) (Object, error), emit func(line, edited []byte) error) error {
	const maxRow = 256 << 20
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxRow)
	lines.Split(split)
	for lines.Scan() {
		edited, err := editRow(lines.Bytes(), edit)
		if err == nil {
			err = emit(lines.Bytes(), edited)
		}
		if err != nil {
			return err
		}
	}
	return lines.Err()
}

func editRow(line []byte, edit func(Object) (Object, error)) ([]byte, error) {
	var row Object
	if valid := json.Unmarshal(line, &row, lenient()) == nil; !valid || row == nil {
		return nil, nil
	}
	edited, err := edit(maps.Clone(row))
	switch {
	case err != nil || edited == nil:
		return nil, err
	case maps.EqualFunc(row, edited, func(a, b jsontext.Value) bool { return bytes.Equal(a, b) }):
		return line, nil
	}
	return edited.JSON(), nil
}
