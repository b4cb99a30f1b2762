package boundary

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/pattern"
	"toerail/internal/repo"
	"toerail/internal/safefile"
	"toerail/internal/secret"
)

// maxIncludes is git's own limit on nested includes.
const maxIncludes = 10

// gitConfigs lists the user's git configuration, in the order that git reads it.
func (b *builder) gitConfigs() []string {
	if path := b.Host.Env.Get("GIT_CONFIG_GLOBAL"); filepath.IsAbs(path) {
		return []string{path}
	}
	return []string{b.inHome(".config/git/config"), b.inHome(".gitconfig")}
}

// copyGitConfig shows a configuration file without its secrets, and the files
// that it names.
func (b *builder) copyGitConfig(path string, depth int) {
	b.copyConfig(path, func(data []byte) []byte {
		entries, _ := repo.ParseConfig(data) // git itself refuses the file, outside too
		entries = slices.DeleteFunc(entries, func(e repo.ConfigEntry) bool {
			return secret.Setting(e.Section+"."+e.Subsection+"."+e.Key, e.Value)
		})
		for _, e := range entries {
			switch named := b.gitPath(path, e.Value); gitKey(e) {
			case "include.path", "includeif.path":
				if depth < maxIncludes {
					b.copyGitConfig(named, depth+1)
				}
			case "core.excludesfile", "core.attributesfile", "core.hookspath", "commit.template", "init.templatedir":
				b.show(named, "named by git's configuration")
			}
		}
		return repo.FormatConfig(entries)
	})
}

func gitKey(e repo.ConfigEntry) string { return strings.ToLower(e.Section + "." + e.Key) }

// gitPath reads a path that is written in the configuration file at from.
func (b *builder) gitPath(from, value string) string {
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		return filepath.Join(b.Host.Dirs.Home, rest)
	}
	if filepath.IsAbs(value) {
		return value
	}
	return filepath.Join(filepath.Dir(from), value)
}

// addGitExcludes has git ignore the files that are hidden from it: `git add -A`
// and `git stash -u` would fail on them.
func (b *builder) addGitExcludes() {
	var ignore []byte
	for _, path := range b.excluded {
		if root, ok := repo.Find(filepath.Dir(path)); ok && !strings.Contains(path, "\n") {
			escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `)
			ignore = append(ignore, escape.Replace(path[len(root.Root):])+"\n"...)
		}
	}
	if len(ignore) == 0 {
		return
	}
	var config []repo.ConfigEntry
	theirs := b.inHome(".config/git/ignore")
	for _, path := range b.gitConfigs() {
		entries, _ := repo.ParseConfig(b.visible(path)) // as above
		for _, e := range entries {
			switch gitKey(e) {
			case "include.path", "includeif.path":
				e.Value = b.gitPath(path, e.Value)
			case "core.excludesfile":
				theirs = b.gitPath(path, e.Value)
			}
			config = append(config, e)
		}
	}
	const ignorePath, configPath = RunDir + "/gitignore", RunDir + "/gitconfig"
	config = append(config, repo.ConfigEntry{Section: "core", Key: "excludesFile", Value: ignorePath})
	ignore = slices.Concat(b.visible(theirs), []byte("\n"), ignore)
	b.put(Step{Kind: Text, Path: ignorePath, Content: ignore, Why: "git skips hidden files"})
	b.put(Step{Kind: Text, Path: configPath, Content: repo.FormatConfig(config), Why: "git skips hidden files"})
	b.Needs.SetEnv = append(b.Needs.SetEnv, "GIT_CONFIG_GLOBAL="+configPath)
}

// visible returns what the inside would read at path.
func (b *builder) visible(path string) []byte {
	p := b.Resolve(path)
	s := cmp.Or(b.steps[b.inside(path)], b.at(p.Path))
	if s.Kind == Text {
		return s.Content
	}
	if !b.at(p.Path).fromHost() || pattern.Within(p.Path, "/dev") {
		return nil
	}
	data, _ := safefile.Read(p.Path, maxConfig) // usually absent
	return data
}
