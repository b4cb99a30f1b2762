package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gofrs/flock"

	"toerail/internal/boundary"
	"toerail/internal/verdict"
)

// prepareFolders makes the project's private folders and claims a layer for the
// warm caches. Where that fails, as with a read-only home, the caches last for
// this run only.
func prepareFolders(job Job) (layer string, release func()) {
	var failed error
	steps := job.Plan.Steps
	for i := range steps {
		if s := &steps[i]; s.Kind == boundary.Private {
			if err := os.MkdirAll(s.Source, 0o700); err != nil {
				s.Kind, failed = boundary.Temp, err
			}
		}
	}
	release = func() {}
	if failed == nil && slices.ContainsFunc(steps, func(s boundary.Step) bool { return s.Kind == boundary.Warm }) {
		var lock *flock.Flock
		if layer, lock, failed = claimLayer(job.Layers); failed == nil {
			release = func() { _ = lock.Close() }
		}
	}
	if failed != nil {
		job.Notify(verdict.Problem{
			What:   fmt.Sprintf("caches are not kept after this run: %v", failed),
			Remedy: "point XDG_CACHE_HOME and XDG_STATE_HOME at writable folders",
		})
	}
	return layer, release
}

// claimLayer locks the first layer that no run is using. Two overlays must not
// share one, and one run after another always gets the same.
func claimLayer(dir string) (string, *flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	for n := 0; ; n++ {
		layer := filepath.Join(dir, strconv.Itoa(n))
		lock := flock.New(layer + ".lock")
		if got, err := lock.TryLock(); got || err != nil {
			return layer, lock, err
		}
	}
}
