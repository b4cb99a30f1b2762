package proxy

import (
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"time"
)

func TestManyLargeStreamsArriveWhole(t *testing.T) {
	w := newWorld(t, allowing(t, "a.test"), echo)
	data := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data[1:])
	var group sync.WaitGroup
	for range 2 * maxSplices {
		conn := w.viaSOCKS("a.test", 9000)
		group.Go(func() {
			if got := exchange(conn, string(data)); got != string(data) {
				t.Errorf("got %d of %d bytes, or other bytes", len(got), len(data))
			}
		})
	}
	group.Wait()
	for deadline := time.Now().Add(20 * time.Second); connections.Load() > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d connections are still held", connections.Load())
		}
	}
}

func TestABrokenServerIsNoCleanEnd(t *testing.T) {
	for _, broken := range []bool{false, true} {
		w := newWorld(t, allowing(t, "a.test"), func(conn net.Conn) {
			if _, _ = readBytes(conn, 1); broken {
				Reset(conn)
			}
		})
		conn := w.direct("a.test", 9000)
		say(t, conn, "\x00")
		if _, err := io.ReadAll(conn); (err != nil) != broken {
			t.Errorf("broken is %v, and the client saw %v", broken, err)
		}
	}
}

// BenchmarkDownload reports the proxy's speed as a share of a direct download's.
func BenchmarkDownload(b *testing.B) {
	const size = 256 << 20
	w := newWorld(b, allowing(b, "a.test"), func(conn net.Conn) {
		block := make([]byte, 128<<10)
		for range size / len(block) {
			_, _ = conn.Write(block)
		}
	})
	download := func(conn net.Conn) time.Duration {
		start, buffer := time.Now(), make([]byte, 128<<10)
		for range size / len(buffer) {
			_, err := io.ReadFull(conn, buffer)
			must(b, err)
		}
		must(b, conn.Close())
		return time.Since(start)
	}
	var direct, proxied time.Duration
	for b.Loop() {
		direct += download(connectTo(b, w.server))
		proxied += download(w.viaCONNECT("a.test", 443))
	}
	b.ReportMetric(direct.Seconds()/proxied.Seconds(), "x-direct")
	b.ReportMetric(float64(b.N)*size/1e6/proxied.Seconds(), "MB/s")
}
