package setup

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"toerail/internal/agent"
)

// cargoURLs reads Cargo's folder, as a stable Cargo cannot print its registries:
// those that the user's configuration names, and those that Cargo has an index
// of, each with the place that it serves crates from.
func cargoURLs(dir string) (urls []string) {
	var config struct {
		Registries, Source map[string]struct{ Index, Registry string }
	}
	content, _ := agent.ReadConfig(filepath.Join(dir, "config.toml"))
	_ = toml.Unmarshal(content, &config) // a broken file names none
	for _, table := range []map[string]struct{ Index, Registry string }{config.Registries, config.Source} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			urls = append(urls, strings.TrimPrefix(table[name].Index+table[name].Registry, "sparse+"))
		}
	}
	indexes := filepath.Join(dir, "registry", "index")
	files, _ := fs.Glob(os.DirFS(indexes), "*-*/config.json") // fails only for a bad pattern
	for _, file := range files {
		host := file[:strings.LastIndexByte(file, '-')] // a hash follows it, and no port
		if !slices.ContainsFunc(agent.Hosts(urls...), func(known string) bool { return strings.HasPrefix(known, host+":") }) {
			urls = append(urls, "https://"+host)
		}
		index, _ := agent.ReadObject(filepath.Join(indexes, file)) // a broken one serves nothing
		urls = append(urls, index.Text("dl"))
	}
	return urls
}
