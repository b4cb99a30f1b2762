package proxy

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestConcealsAcrossEveryEdge(t *testing.T) {
	const text, want = "se secret-1secret-1 secr", "se standin1standin1 secr"
	s := swaps{{[]byte("secret-1"), []byte("standin1")}}
	if got, err := io.ReadAll(s.stream(iotest.OneByteReader(strings.NewReader(text)))); err != nil || string(got) != want {
		t.Errorf("a byte at a time: %q, %v", got, err)
	}
	for cut := range len(text) {
		in := s.messages(bytes.NewReader(append(frame(1, []byte(text[:cut])), frame(wsFinal, []byte(text[cut:]))...)))
		var got bytes.Buffer
		for _, size, err := readFrameHead(in); err == nil; _, size, err = readFrameHead(in) {
			_, _ = io.CopyN(&got, in, int64(size))
		}
		if got.String() != want {
			t.Errorf("frames cut at %d: %q", cut, got.String())
		}
	}
}
