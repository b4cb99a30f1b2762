package repo

import "encoding/binary"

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
