package effect

import (
	"cmp"
	"path"
	"strings"

	"toerail/internal/secret"
	"toerail/internal/shell"
)

func dataNetworkProgram(name string) program {
	switch name {
	case "curl", "curlie":
		return dataCurl
	case "wget", "wget2":
		return dataWget
	case "http", "https", "xh", "xhs":
		return dataHTTPie
	case "nc", "ncat", "netcat", "telnet", "socat":
		return dataSocket
	case "mail", "mailx", "mutt", "sendmail", "msmtp":
		return dataMail
	case "pastebinit", "wgetpaste", "wormhole", "croc", "ffsend":
		return func(a *Analysis, c *shell.Call) string {
			a.dataSend(c, name, a.dataInput(c, syntax{}.parse(c.Args[1:]).operands))
			return a.Holes.Derived()
		}
	}
	return nil
}

func (a *Analysis) dataSend(c *shell.Call, target, data string) {
	if !shell.Known(data) {
		a.add(Effect{Kind: Send, Call: c, Target: target, Data: data})
	}
}

// dataRequest notes what a request carries, and returns the response. Credentials
// in a header or a parameter that is meant for them are used, and not sent as data.
func (a *Analysis) dataRequest(c *shell.Call, url, body string, headers []string) string {
	if !c.Spend(len(body)>>8 + len(headers)>>2) {
		return ""
	}
	sent := []string{body}
	_, query, _ := strings.Cut(url, "?")
	for _, field := range append(strings.Split(query, "&"), headers...) {
		if end := strings.IndexAny(field, ":="); end < 0 || !secret.Mentioned(field[:end]) {
			sent = append(sent, field)
		}
	}
	for h := range a.Holes.Sources(url) {
		if h.Kind == shell.File && secretFile(h.Name) && query == "" || h.Name == Environment {
			sent = append(sent, url)
			break
		}
	}
	a.dataSend(c, url, strings.Join(sent, ""))
	a.Uses.URLs = append(a.Uses.URLs, url)
	return a.Holes.New(shell.Hole{Kind: shell.Download, Name: url})
}

// dataURLFile is the name under which a download is saved.
func dataURLFile(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return path.Base(url)
}

func dataCurl(a *Analysis, c *shell.Call) string {
	opts := syntax{valued: "-d --data --data-ascii --data-binary --data-raw --data-urlencode --json -F --form --form-string -T --upload-file " +
		"-H --header -u --user -o --output --output-dir -X --request -A --user-agent -e --referer -b --cookie -c --cookie-jar -w --write-out " +
		"-m --max-time --connect-timeout --retry --retry-delay --retry-max-time -x --proxy -K --config -E --cert --key --cacert --url " +
		"-D --dump-header -r --range -C --resolve --proto --netrc-file --oauth2-bearer --unix-socket --max-redirs --limit-rate --aws-sigv4"}.parse(c.Args[1:])
	var body strings.Builder
	for _, f := range opts.flags {
		name, file, found := strings.Cut(f.value, "@")
		switch f.name {
		case "-d", "--data", "--data-ascii", "--data-binary", "--json":
			found = found && name == ""
		case "--data-urlencode":
			found = found && !strings.Contains(name, "=")
		case "-F", "--form":
			_, value, _ := strings.Cut(f.value, "=")
			found = strings.HasPrefix(value, "@") || strings.HasPrefix(value, "<")
			file, _, _ = strings.Cut(strings.TrimLeft(value, "@<"), ";")
		case "-T", "--upload-file":
			file, found = f.value, true
		case "--data-raw", "--form-string", "-A", "--user-agent":
			found = false
		default:
			continue
		}
		if found {
			body.WriteString(a.dataInput(c, []string{strings.Trim(file, `"`)}))
		} else {
			body.WriteString(f.value)
		}
	}
	var out strings.Builder
	files, headers := opts.values("-o", "--output"), opts.values("-H", "--header")
	for i, url := range append(opts.operands, opts.values("--url")...) {
		var data, file string
		if local, ok := strings.CutPrefix(url, "file://"); ok {
			data = a.Read(c, c.Path(local))
		} else {
			data = a.dataRequest(c, url, body.String(), headers)
		}
		if i < len(files) {
			file = files[i]
		} else if opts.has("-O", "--remote-name", "--remote-name-all") {
			file = dataURLFile(url)
		}
		if dir := opts.value("--output-dir"); dir != "" && file != "" {
			file = dir + "/" + file
		}
		out.WriteString(a.dataOutput(c, file, data))
	}
	return out.String()
}

func dataWget(a *Analysis, c *shell.Call) string {
	opts := syntax{valued: "-O --output-document -P --directory-prefix -o -a -i -t -T -U -e --header --post-data --post-file " +
		"--body-data --body-file --method --user --password --tries --timeout --user-agent"}.parse(c.Args[1:])
	body := opts.value("--post-data", "--body-data")
	if files := opts.values("--post-file", "--body-file"); files != nil {
		body += a.dataInput(c, files)
	}
	var out strings.Builder
	for _, url := range opts.operands {
		data := a.dataRequest(c, url, body, opts.values("--header"))
		if file := opts.value("-O", "--output-document"); file != "" {
			out.WriteString(a.dataOutput(c, file, data))
		} else { // wget picks a new name rather than overwrite
			a.remember(c, c.Path(cmp.Or(opts.value("-P", "--directory-prefix"), ".")+"/"+dataURLFile(url)), data)
		}
	}
	return out.String()
}

func dataHTTPie(a *Analysis, c *shell.Call) string {
	opts := syntax{valued: "-a --auth -A --auth-type -o --output -p --print --session --cert --cert-key --timeout"}.parse(c.Args[1:])
	items := opts.operands
	if len(items) > 1 && strings.Trim(strings.ToUpper(items[0]), "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
		items = items[1:] // the method
	}
	if len(items) == 0 {
		return ""
	}
	body := []string{c.Stdin}
	var headers []string
	for _, item := range items[1:] {
		switch i := strings.IndexAny(item, ":=@"); {
		case i < 0:
		case item[i] == '@' || strings.HasPrefix(item[i:], "=@") || strings.HasPrefix(item[i:], ":=@"):
			body = append(body, a.Read(c, c.Path(strings.TrimLeft(item[i:], ":=@"))))
		case item[i] == ':':
			headers = append(headers, item)
		default:
			body = append(body, item)
		}
	}
	return a.dataOutput(c, opts.value("-o", "--output"), a.dataRequest(c, items[0], strings.Join(body, ""), headers))
}

func dataSocket(a *Analysis, c *shell.Call) string {
	opts := syntax{valued: "-w -q -p -s -i -x"}.parse(c.Args[1:])
	host, data := opts.operand(0), c.Stdin
	for _, address := range opts.operands { // socat's
		switch kind, rest, _ := strings.Cut(address, ":"); strings.ToLower(kind) {
		case "file", "open":
			file, _, _ := strings.Cut(rest, ",")
			data += a.Read(c, c.Path(file))
		case "tcp", "tcp4", "tcp6", "udp", "openssl", "ssl":
			host = rest
		}
	}
	a.dataSend(c, host, data)
	return a.Holes.New(shell.Hole{Kind: shell.Download, Name: host})
}

func dataMail(a *Analysis, c *shell.Call) string {
	opts := syntax{valued: "-s -a -A -c -b -r -f --attach --subject"}.parse(c.Args[1:])
	a.dataSend(c, cmp.Or(opts.operand(0), "a mail recipient"), c.Stdin+a.dataInput(c, opts.values("-a", "-A", "--attach")))
	return ""
}
