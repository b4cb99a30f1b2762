package scan

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"toerail/internal/safefile"
)

// A cache file is the header, the tree in preorder, and a CRC-32 of both.
// Another version's file is ignored like a damaged one.
const (
	header     = "toerail scan 1\n"
	filePrefix = "scan-"
	maxCache   = 256 << 20
	maxAge     = 30 * 24 * time.Hour

	// A node is its kind and flags (4 bytes), its name's length (2) and its name.
	// A folder to search adds its stamp (24) and the number of its entries (4).
	nodeSize   = 6
	folderSize = 28
	flagHit    = 1
	flagEnter  = 2
)

func cacheFile(q Query) string {
	if q.CacheDir == "" {
		return ""
	}
	id := sha256.Sum256(fmt.Appendf(nil, "%d\x00%s\x00%s", os.Geteuid(), q.Root, q.Key))
	return filepath.Join(q.CacheDir, fmt.Sprintf("%s%x", filePrefix, id[:16]))
}

// load returns the cached tree and the number of its folders, or nothing.
func load(file string) (node, int) {
	data, err := safefile.Read(file, maxCache)
	end := len(data) - crc32.Size
	if err != nil || end < len(header) || string(data[:len(header)]) != header ||
		crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return node{}, 0
	}
	return decode(data[len(header):end])
}

func decode(data []byte) (node, int) {
	var tree node
	d := decoder{rest: data, budget: len(data) / nodeSize}
	if !d.node(&tree, 0) || len(d.rest) > 0 {
		return node{}, 0
	}
	return tree, d.folders
}

type decoder struct {
	rest    []byte
	budget  int // how many more nodes the data has room for
	folders int
}

func (d *decoder) take(size int) (taken []byte, ok bool) {
	if size > len(d.rest) {
		return nil, false
	}
	taken, d.rest = d.rest[:size], d.rest[size:]
	return taken, true
}

func (d *decoder) node(n *node, depth int) bool {
	le := binary.LittleEndian
	head, ok := d.take(nodeSize)
	if !ok || depth > maxPath {
		return false
	}
	name, ok := d.take(int(le.Uint16(head[4:])))
	bits := le.Uint32(head)
	*n = node{name: string(name), kind: fs.FileMode(bits).Type(), hit: bits&flagHit != 0, enter: bits&flagEnter != 0}
	if !ok || !n.enter {
		return ok
	}
	body, ok := d.take(folderSize)
	if !ok || int64(le.Uint32(body[24:])) > int64(d.budget) {
		return false
	}
	n.stamp = stamp{le.Uint64(body), le.Uint64(body[8:]), int64(le.Uint64(body[16:]))}
	n.entries = make([]node, le.Uint32(body[24:]))
	d.budget -= len(n.entries)
	d.folders++
	for i := range n.entries {
		if !d.node(&n.entries[i], depth+1) {
			return false
		}
	}
	return true
}

func encode(out []byte, n *node) []byte {
	le := binary.LittleEndian
	bits := uint32(n.kind)
	if n.hit {
		bits |= flagHit
	}
	if n.enter {
		bits |= flagEnter
	}
	out = append(le.AppendUint16(le.AppendUint32(out, bits), uint16(len(n.name))), n.name...)
	if !n.enter {
		return out
	}
	for _, field := range [...]uint64{n.stamp.device, n.stamp.inode, uint64(n.stamp.ctime)} {
		out = le.AppendUint64(out, field)
	}
	out = le.AppendUint32(out, uint32(len(n.entries)))
	for i := range n.entries {
		out = encode(out, &n.entries[i])
	}
	return out
}

// save needs no lock: each folder's record is true of its stamp, whichever run wrote it.
func save(file string, tree *node) {
	prune(filepath.Dir(file))
	data := encode([]byte(header), tree)
	_ = safefile.Write(file, binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0o600)
}

// prune keeps the caches of abandoned trees and keys from piling up.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), filePrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxAge {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
