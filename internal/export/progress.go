package export

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"toerail/internal/journal"
	"toerail/internal/report"
	"toerail/internal/safefile"
	"toerail/internal/verdict"
	"toerail/internal/xdg"
)

const (
	progressVersion = 1
	maxProgress     = 256 << 20
)

// progress is what one endpoint has accepted.
type progress struct {
	Version   int                        `json:"version"`
	Collector string                     `json:"collector"` // for a person who looks for the file
	Saved     time.Time                  `json:"saved"`
	Journal   journal.Cursor             `json:"journal"`
	Findings  map[string]report.Severity `json:"findings"` // by key
}

// progressPath ignores the URL's login and query, so that a new token does not start afresh.
func progressPath(dirs xdg.Dirs, c *Collector) string {
	sum := sha256.Sum256([]byte(strings.ToLower(c.String()) + c.url.Path))
	return filepath.Join(dirs.OwnState(), "export", fmt.Sprintf("%x.json", sum[:12]))
}

func loadProgress(path string) (p progress, err error) {
	data, err := safefile.Read(path, maxProgress)
	if errors.Is(err, fs.ErrNotExist) {
		return progress{Findings: map[string]report.Severity{}}, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	at := verdict.Origin{File: path}
	switch {
	case p.Version > progressVersion:
		return p, &verdict.Problem{Origin: at, What: fmt.Sprintf("the export's cursor has version %d, from a newer toerail", p.Version), Remedy: "upgrade toerail"}
	case err == nil && (p.Version != progressVersion || p.Findings == nil):
		err = errors.New("a part is missing")
	}
	if err != nil {
		return p, &verdict.Problem{Origin: at, What: "the export's cursor cannot be read: " + err.Error(), Remedy: "delete the file to send everything again"}
	}
	return p, nil
}

func (p *progress) save(path string) error {
	p.Version, p.Saved = progressVersion, time.Now()
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return safefile.Write(path, data, 0o600)
}
