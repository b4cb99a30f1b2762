package repo

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// The layout is that of gitformat-index(5).
const (
	headerSize = 12
	statSize   = 40

	// In the first byte of an entry's flags, and of its extended flags.
	flagAssumeUnchanged = 0x80
	flagExtended        = 0x40
	flagSkipWorktree    = 0x40
	flagIntentToAdd     = 0x20
)

var errDamaged = errors.New("the index is damaged")

// record points into the file, so that an entry is decoded only when asked for.
type record struct{ path, fields []byte }

func (r record) stage(hashSize int) int { return int(r.fields[statSize+hashSize] >> 4 & 3) }

// parseIndex does not verify the checksum; nor does git, and anyone could forge it.
func parseIndex(data []byte, hashSize int, readShared func(id []byte) ([]byte, error)) (*Index, error) {
	records, link, err := parseIndexFile(data, hashSize)
	if err != nil {
		return nil, err
	}
	order := func(a, b record) int {
		if c := bytes.Compare(a.path, b.path); c != 0 {
			return c
		}
		return cmp.Compare(a.stage(hashSize), b.stage(hashSize))
	}
	if len(link) >= hashSize && len(bytes.Trim(link[:hashSize], "\x00")) > 0 {
		if data, err = readShared(link[:hashSize]); err != nil {
			return nil, err
		}
		shared, _, err := parseIndexFile(data, hashSize)
		if err != nil {
			return nil, err
		}
		if records, err = unsplit(shared, records, link[hashSize:], order); err != nil {
			return nil, err
		}
	}
	if !slices.IsSortedFunc(records, order) {
		return nil, errDamaged
	}
	return &Index{records, hashSize}, nil
}

// parseIndexFile returns one file's entries and, for a split index, its link extension.
func parseIndexFile(data []byte, hashSize int) (records []record, link []byte, err error) {
	if len(data) < headerSize+hashSize || string(data[:4]) != "DIRC" {
		return nil, nil, errDamaged
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return nil, nil, fmt.Errorf("index version %d is not supported", version)
	}
	p := entryParser{rest: data[headerSize : len(data)-hashSize], hashSize: hashSize, compressed: version == 4, budget: min(maxIndex, 16*len(data))}
	if int64(count) > int64(len(p.rest)/(statSize+hashSize)) {
		return nil, nil, errDamaged
	}
	records = make([]record, count)
	for i := range records {
		if !p.entry(&records[i]) {
			return nil, nil, errDamaged
		}
	}
	for rest := p.rest; len(rest) > 0; {
		if len(rest) < 8 || int64(binary.BigEndian.Uint32(rest[4:])) > int64(len(rest)-8) {
			return nil, nil, errDamaged
		}
		name, body := string(rest[:4]), rest[8:][:binary.BigEndian.Uint32(rest[4:])]
		rest = rest[8+len(body):]
		if optional := 'A' <= name[0] && name[0] <= 'Z'; name == "link" {
			link = body
		} else if !optional && name != "sdir" {
			return nil, nil, fmt.Errorf("index extension %q is not supported", name)
		}
	}
	return records, link, nil
}

type entryParser struct {
	rest       []byte
	hashSize   int
	compressed bool   // each path is given as a change to the one before
	previous   []byte // that path
	spare      []byte // room for expanded paths
	budget     int    // how many more bytes they may take
}

func (p *entryParser) entry(r *record) bool {
	size := statSize + p.hashSize + 2
	if len(p.rest) > size && p.rest[size-2]&flagExtended != 0 {
		size += 2
	}
	if len(p.rest) <= size {
		return false
	}
	r.fields = p.rest[:size]
	if p.compressed {
		p.rest = p.rest[size:]
		return p.expand(r)
	}
	length := bytes.IndexByte(p.rest[size:], 0)
	padded := (size + length + 8) &^ 7
	if length < 0 || padded > len(p.rest) {
		return false
	}
	r.path, p.rest = p.rest[size:size+length], p.rest[padded:]
	return true
}

// expand reads how many bytes to drop from the previous path, then what to append.
func (p *entryParser) expand(r *record) bool {
	drop := -1
	for more := true; more; p.rest = p.rest[1:] {
		if len(p.rest) == 0 || drop > 1<<20 {
			return false
		}
		drop, more = (drop+1)<<7|int(p.rest[0]&0x7f), p.rest[0]&0x80 != 0
	}
	suffix, rest, ok := bytes.Cut(p.rest, []byte{0})
	keep := len(p.previous) - drop
	length := keep + len(suffix)
	if p.budget -= length; !ok || keep < 0 || p.budget < 0 {
		return false
	}
	if length > len(p.spare) {
		p.spare = make([]byte, max(length, 32<<10))
	}
	r.path = append(append(p.spare[:0], p.previous[:keep]...), suffix...)
	p.previous, p.spare, p.rest = r.path, p.spare[length:], rest
	return true
}

// unsplit applies a split index to its shared base. Two bitmaps say which shared
// entries are deleted and which replaced; own holds the replacements, then the additions.
func unsplit(shared, own []record, bitmaps []byte, order func(a, b record) int) ([]record, error) {
	if len(bitmaps) > 0 {
		deleted, rest, ok := readBitmap(bitmaps, len(shared))
		replaced, _, ok2 := readBitmap(rest, len(shared))
		if !ok || !ok2 || len(replaced) > len(own) {
			return nil, errDamaged
		}
		for i, at := range replaced {
			shared[at].fields = own[i].fields
		}
		own = own[len(replaced):]
		for _, at := range deleted {
			shared[at].fields = nil
		}
	}
	merged := make([]record, 0, len(shared)+len(own))
	for _, r := range shared {
		if r.fields == nil {
			continue
		}
		for len(own) > 0 && order(own[0], r) < 0 {
			merged, own = append(merged, own[0]), own[1:]
		}
		if len(own) == 0 || order(own[0], r) > 0 {
			merged = append(merged, r)
		}
	}
	return append(merged, own...), nil
}

// readBitmap returns the set positions of an EWAH bitmap, which must lie below limit.
func readBitmap(data []byte, limit int) (set []int, rest []byte, ok bool) {
	if len(data) < 12 || int64(binary.BigEndian.Uint32(data[4:])) > int64(len(data)-12)/8 {
		return nil, nil, false
	}
	words := data[8:][:8*binary.BigEndian.Uint32(data[4:])]
	rest = data[12+len(words):]
	var at, literals uint64
	for ; len(words) > 0; words = words[8:] {
		word := binary.BigEndian.Uint64(words)
		pattern, repeats := word, uint64(1)
		if literals > 0 {
			literals--
		} else { // a marker: a run of equal words, then a number of literal ones
			pattern, repeats, literals = -(word & 1), word>>1&(1<<32-1), word>>33
		}
		for bit := uint64(0); pattern != 0 && bit < 64*repeats; bit++ {
			if pattern>>(bit%64)&1 == 0 {
				continue
			}
			if at+bit >= uint64(limit) {
				return nil, nil, false
			}
			set = append(set, int(at+bit))
		}
		at = min(at+64*repeats, uint64(limit))
	}
	return set, rest, true
}
