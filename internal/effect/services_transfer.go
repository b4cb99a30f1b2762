package effect

import (
	"path"
	"slices"
	"strings"

	"toerail/internal/shell"
)

// serviceTransfers adds what a call uploads, and returns local content that it shows.
func (a *Analysis) serviceTransfers(c *shell.Call, line serviceLine) string {
	switch c.Name() {
	case "gh", "glab":
		a.forgeUploads(c, line)
	case "aws", "gsutil", "gcloud", "rclone", "azcopy", "s3cmd", "s5cmd", "az":
		a.bucketUploads(c, line)
	case "docker", "podman", "docker-compose", "podman-compose":
		// Compose fills the project's variables into what it prints.
		files := line.values("--env-file")
		if len(files) > 0 && line.matches("... config !-q|--quiet|--services|--volumes|--images|--no-interpolate") {
			return a.Read(c, c.Path(files[0]))
		}
	}
	return ""
}

func (a *Analysis) upload(c *shell.Call, name, target string, recursive bool) {
	e := Effect{Kind: Send, Call: c, Target: target, Data: c.Stdin}
	switch {
	case name == "-":
	case recursive && shell.Known(name) && a.Folder(c.Path(name)):
		e.Data = a.readAll(c, &shell.Selection{Root: c.Path(name)})
	default:
		e.Data = a.Read(c, c.Path(name))
	}
	a.add(e)
}

func (a *Analysis) forgeUploads(c *shell.Call, line serviceLine) {
	host := "github.com"
	if c.Name() == "glab" {
		host = "gitlab.com"
	}
	if line.matches("secret|auth|variable") {
		return // these are where a secret belongs
	}
	files := line.values("--body-file|--notes-file|--input|-F|--field|--add")
	operands := syntax{valued: "-d --desc -f --filename -t --title -n --notes -F --notes-file -R --repo --target"}.parse(c.Args[1:]).operands
	switch {
	case line.matches("gist|snippet create|new") && len(operands) >= 2:
		if files = operands[2:]; len(files) == 0 {
			files = []string{"-"}
		}
	case line.matches("release create|upload") && len(operands) > 3:
		files = append(files, operands[3:]...)
	}
	for _, name := range files {
		if _, file, ok := strings.Cut(name, "=@"); ok {
			a.upload(c, file, host, false)
		} else if !strings.Contains(name, "=") {
			a.upload(c, name, host, false)
		}
	}
	for _, text := range line.values("--body|-b|--title|-t|--notes|-n|--description|-d|--message|-m|--comment|-f|--raw-field|-F|--field") {
		if !shell.Known(text) {
			a.add(Effect{Kind: Send, Call: c, Target: host, Data: text})
		}
	}
}

func (a *Analysis) bucketUploads(c *shell.Call, line serviceLine) {
	if line.matches("s3api put-object") || line.matches("storage blob|file upload|upload-batch") {
		for _, name := range line.values("--body|--file|-f|--source|-s") {
			a.upload(c, name, "a storage bucket", true)
		}
		return
	}
	parsed := syntax{valued: "--exclude --include --profile --region --acl --endpoint-url --config --filter -x"}.parse(c.Args[1:])
	verb := slices.IndexFunc(parsed.operands, func(w string) bool { return serviceGlob("cp|mv|sync|rsync|copy|copyto|move|moveto|put|rcat", w) })
	if verb < 0 {
		return
	}
	names := parsed.operands[verb+1:]
	remote := slices.IndexFunc(names, func(w string) bool { return strings.Index(w, ":") > 1 })
	if remote < 0 {
		return
	}
	if parsed.operands[verb] == "rcat" {
		a.upload(c, "-", names[remote], false)
	}
	for _, name := range names[:remote] {
		a.upload(c, name, names[remote], !parsed.has("--exclude", "--include", "--filter", "-x"))
	}
	if remote == 0 && len(names) == 2 && names[1] != "-" && path.Ext(names[1]) != "" && !strings.Contains(names[1], ":") {
		a.Write(c, c.Path(names[1]), a.Holes.New(shell.Hole{Kind: shell.Download, Name: names[0]}), false)
	}
}
