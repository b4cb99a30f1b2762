package effect

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"toerail/internal/hostpath"
	"toerail/internal/shell"
)

// isFolder is Folder for a program's operand. Without a disk, the spelling tells.
func (a *Analysis) isFolder(c *shell.Call, arg string) bool {
	name := c.Path(arg)
	if arg = c.Names().Slashed(arg); strings.HasSuffix(arg, "/") || path.Base(arg) == "." || path.Base(arg) == ".." || name == a.Home || name == "/tmp" {
		return true
	}
	return a.disk.folders[name] || a.onDisk(c) && a.Folder(name)
}

// readTree returns the content of a file, or of a folder less what the patterns exclude.
func (a *Analysis) readTree(c *shell.Call, arg string, excluded []string) string {
	name := c.Path(arg)
	if data, written := a.disk.files[c.Remote+name]; written {
		return data
	}
	if !a.isFolder(c, arg) {
		return a.Read(c, name)
	}
	return a.readAll(c, treeWithout(name, excluded))
}

func treeWithout(root string, excluded []string) *shell.Selection {
	files := &shell.Selection{Root: root, MinDepth: 1}
	if len(excluded) > 0 {
		files.Skip = func(rel string) bool { return anyFileGlob(excluded, rel) }
		files.Match = func(rel string, _ bool) bool { return !files.Skip(rel) }
	}
	return files
}

// copyPlaces returns the sources of cp, mv or ln, and where each of them lands.
func (a *Analysis) copyPlaces(c *shell.Call, args args) (sources, targets []string) {
	sources, target := args.operands, args.value("-t", "--target-directory")
	into := target != ""
	if !into {
		if len(sources) < 2 {
			return nil, nil
		}
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
		into = len(sources) > 1 || !args.has("-T", "--no-target-directory") && a.isFolder(c, target)
	}
	for _, source := range sources {
		if into {
			targets = append(targets, path.Join(c.Path(target), path.Base(c.Names().Slashed(source))))
		} else {
			targets = append(targets, c.Path(target))
		}
	}
	return sources, targets
}

func fileCopy(a *Analysis, c *shell.Call) string {
	args := syntax{valued: "-t --target-directory -S --suffix -m --mode -o --owner -g --group"}.parse(c.Args[1:])
	if c.Name() == "install" && args.has("-d", "--directory") {
		return fileMkdir(a, c)
	}
	careful := args.has("-n", "--no-clobber", "-i", "--interactive") || args.value("--update") == "none"
	var out string
	sources, targets := a.copyPlaces(c, args)
	for i, source := range sources {
		target := targets[i]
		if careful && a.onDisk(c) {
			if _, err := os.Lstat(hostpath.Native(target)); err == nil {
				continue
			}
		}
		if strings.HasSuffix(c.Name(), "mv") {
			if target == "/dev/null" {
				a.onFile(Effect{Kind: Delete, Call: c, Recursive: true}, source)
				continue
			}
			a.onFile(Effect{Kind: Move, Call: c, Target: target}, source)
		}
		if target == "/dev/stdout" || target == "/dev/stderr" || target == "/dev/tty" {
			out += a.Read(c, c.Path(source))
			continue
		}
		a.copyTree(c, source, target, nil, careful || args.has("-b", "--backup"))
	}
	return out
}

// copyTree writes source at target. A folder is merged, so what is there is not replaced.
func (a *Analysis) copyTree(c *shell.Call, source, target string, excluded []string, keep bool) {
	folder := a.isFolder(c, source)
	a.Write(c, target, a.readTree(c, source, excluded), keep || folder)
	if folder {
		a.madeFolder(c, target)
	}
}

func fileLink(a *Analysis, c *shell.Call) string {
	args := syntax{valued: "-t --target-directory -S --suffix"}.parse(c.Args[1:])
	if len(args.operands) == 1 && !args.has("-t", "--target-directory") {
		args.operands = append(args.operands, ".")
	}
	if args.has("-n", "-h") && !strings.HasSuffix(args.operand(1), "/") {
		args.flags = append(args.flags, flag{name: "-T"})
	}
	sources, targets := a.copyPlaces(c, args)
	for i, source := range sources {
		if args.has("-s", "--symbolic") && shell.Known(source) && !c.Names().Rooted(source) {
			source = path.Join(path.Dir(targets[i]), source)
		}
		a.look(c, c.Path(source))
		// A link reads nothing, but whoever reads it later gets the source.
		data := a.Holes.New(shell.Hole{Kind: shell.File, Name: c.Path(source), Remote: c.Remote})
		a.Write(c, targets[i], data, !args.has("-f", "--force"))
		a.remember(c, targets[i], data)
	}
	return ""
}

// syncPlace splits host:path, and returns the call as it is seen where the path lies.
func syncPlace(c *shell.Call, arg string) (there *shell.Call, name string) {
	host, name, found := strings.Cut(arg, ":")
	if !found || len(host) < 2 || strings.Contains(host, "/") {
		return c, arg
	}
	if rest, ok := strings.CutPrefix(name, "//"); ok {
		host, name, _ = strings.Cut(rest, "/")
	}
	if !path.IsAbs(name) {
		name = shell.RemoteHome + "/" + strings.TrimPrefix(name, "~")
	}
	return c.On(host), name
}

func fileSync(a *Analysis, c *shell.Call) string {
	valued := "-i -P -o -F -J -l -c -S"
	if c.Name() == "rsync" {
		valued = "-e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from --rsync-path " +
			"--port --chmod --chown --bwlimit --timeout --backup-dir --link-dest --log-file --password-file -T --temp-dir"
	}
	args := syntax{valued: valued}.parse(c.Args[1:])
	last := len(args.operands) - 1
	if last < 1 || args.has("-n", "--dry-run", "--list-only") {
		return a.Holes.Derived()
	}
	there, target := syncPlace(c, args.operands[last])
	excluded := args.values("--exclude")
	for _, operand := range args.operands[:last] {
		here, source := syncPlace(c, operand)
		landing := there.Path(target)
		folder := a.isFolder(here, source)
		whole := !strings.HasSuffix(source, "/") && path.Base(c.Names().Slashed(source)) != "."
		if whole && (folder || last > 1 || a.isFolder(there, target)) {
			landing = path.Join(landing, path.Base(c.Names().Slashed(source)))
		}
		if (folder || !whole) && syncDeletes(args) {
			a.add(Effect{Kind: Delete, Call: there, Select: a.syncExtras(here, source, landing, args), Recursive: true})
		}
		switch {
		case there != c:
			a.add(Effect{Kind: Send, Call: c, Target: there.Remote, Data: a.readTree(here, source, excluded)})
		case here != c:
			a.Write(c, landing, a.readTree(here, source, excluded), true)
		default:
			a.copyTree(c, source, landing, excluded, args.has("--ignore-existing", "-b", "--backup"))
		}
	}
	return ""
}

func syncDeletes(args args) bool {
	return !args.has("-b", "--backup") &&
		args.has("--del", "--delete", "--delete-before", "--delete-during", "--delete-delay", "--delete-after", "--delete-excluded")
}

// syncExtras selects what is at target and not at source.
func (a *Analysis) syncExtras(c *shell.Call, source, target string, args args) *shell.Selection {
	var kept []string
	if !args.has("--delete-excluded") {
		kept = args.values("--exclude")
	}
	extras := treeWithout(target, kept)
	extras.Match = func(rel string, _ bool) bool {
		if anyFileGlob(kept, rel) {
			return false
		}
		if !a.onDisk(c) {
			return true
		}
		_, err := os.Lstat(hostpath.Native(path.Join(c.Path(source), rel)))
		return err != nil
	}
	return extras
}

func fileTar(a *Analysis, c *shell.Call) string {
	words := slices.Clone(c.Args[1:])
	if len(words) > 0 && !strings.HasPrefix(words[0], "-") { // the old style, where values follow all the letters
		letters, file, _ := strings.Cut(words[0], "f")
		if words[0] = "-" + letters + file; strings.Contains(c.Args[1], "f") {
			words[0] += "f"
		}
	}
	args := syntax{valued: "-f --file -C --directory --exclude -X --exclude-from -T --files-from -I --strip-components --transform"}.parse(words)
	archive := cmp.Or(args.value("-f", "--file"), "-")
	in := *c
	in.Dir = c.Path(cmp.Or(args.value("-C", "--directory"), "."))
	if !args.has("-c", "--create", "-r", "--append", "-u", "--update") {
		if !args.has("-O", "--to-stdout") {
			return a.Holes.Derived()
		} else if archive == "-" {
			return a.Holes.Derived(c.Stdin)
		}
		return a.Holes.Derived(a.Read(c, c.Path(archive)))
	}
	if args.value("-T", "--files-from") == "-" {
		args.operands = append(args.operands, strings.Fields(c.Stdin)...)
	}
	return a.pack(&in, c, archive, args.operands, args.values("--exclude"))
}

func fileZip(a *Analysis, c *shell.Call) string {
	words, excluded := c.Args[1:], []string(nil)
	if i := slices.IndexFunc(words, func(w string) bool { return w == "-x" || w == "--exclude" }); i >= 0 {
		words, excluded = words[:i], words[i+1:]
	}
	names := syntax{valued: "-P -b -n"}.parse(words).operands
	if c.Name() != "zip" {
		if len(names) == 0 || names[0] != "a" {
			return a.Holes.Derived()
		}
		names = names[1:]
	}
	if len(names) < 2 {
		return a.Holes.Derived()
	}
	return a.pack(c, c, names[0], names[1:], excluded)
}

// pack puts members, as the call in sees them, into an archive; "-" is the output.
func (a *Analysis) pack(in, c *shell.Call, archive string, members, excluded []string) string {
	var contents []string
	for _, member := range members {
		if !anyFileGlob(excluded, member) {
			contents = append(contents, a.readTree(in, member, excluded))
		}
	}
	data := a.Holes.Derived(contents...)
	if archive == "-" {
		return data
	}
	a.Write(c, c.Path(archive), data, false)
	return ""
}
