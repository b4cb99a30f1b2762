package check

import (
	"bytes"
	"encoding/pem"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/report"
	"toerail/internal/safefile"
	"toerail/internal/secret"
	"toerail/internal/settings"
	"toerail/internal/xdg"
)

// machineCredential is something that grants access. It never holds the value.
type machineCredential struct {
	name, file string
	kinds      []string // what its format tells
	broad      bool
	denied     bool   // the policy has a rule against it
	narrow     string // how to keep it from an agent, besides the boundary
}

func machineCredentials(c *Context) {
	o, policy := c.Options, c.Policy.Sandbox
	for _, cred := range slices.Concat(machineStores(o.Dirs, policy), machineVariables(o.Env, policy), machineSockets(o, "/var/run/docker.sock")) {
		c.Report(cred.finding())
	}
}

func (m machineCredential) finding() Finding {
	f := Finding{File: m.file, Message: "an agent outside the boundary can reach " + m.name, Fix: "start agents with `toerail run`, which hides it"}
	if len(m.kinds) > 0 {
		f.Message += " (" + strings.Join(m.kinds, "; ") + ")"
	}
	if m.denied {
		f.Message += ", by a program of its own: your rule against it holds for those only in a sandbox"
		return f
	}
	if f.Fix += ", or " + m.narrow; m.broad {
		f.Severity = report.Low
	}
	return f
}

func (m *machineCredential) add(kind string, broad bool) {
	if m.broad = m.broad || broad; !slices.Contains(m.kinds, kind) {
		m.kinds = append(m.kinds, kind)
	}
}

// machineScopes are the formats that tell how much a token opens.
var machineScopes = []struct {
	prefix, kind string
	broad        bool
}{
	{"ghp_", "classic GitHub token, broad", true},
	{"gho_", "GitHub login, broad", true},
	{"github_pat_", "fine-grained GitHub token, scoped", false},
	{"ghs_", "GitHub app token, scoped", false},
	{"ghu_", "GitHub app token, scoped", false},
	{"AKIA", "long-lived AWS key, broad", true},
	{"ASIA", "temporary AWS key, scoped", false},
	{"sk_live_", "unrestricted Stripe key, broad", true},
	{"rk_live_", "restricted Stripe key, scoped", false},
	{"sk-admin-", "OpenAI admin key, broad", true},
	{"sk-proj-", "OpenAI project key, scoped", false},
	{"sk-ant-admin", "Anthropic admin key, broad", true},
	{"xoxp-", "Slack user token, broad", true},
	{"xoxb-", "Slack bot token, scoped", false},
	{"sbp_", "Supabase account token, broad", true},
}

// read notes the kinds of credential in a text.
func (m *machineCredential) read(text []byte) {
	if secret.HoldsPrivateKey(text) {
		if block, _ := pem.Decode(text); block != nil && machineLocked(block) {
			m.add("private key with a passphrase", false)
		} else {
			m.add("private key without a passphrase, broad", true)
		}
		return
	}
	for _, token := range secret.Find(string(text)) {
		kind, broad := token.Rule, false
		for _, scope := range machineScopes {
			if bytes.HasPrefix(text[token.Start:], []byte(scope.prefix)) {
				kind, broad = scope.kind, scope.broad
			}
		}
		m.add(kind, broad)
	}
}

func machineLocked(key *pem.Block) bool {
	if cipher, ok := bytes.CutPrefix(key.Bytes, []byte("openssh-key-v1\x00")); ok {
		return !bytes.HasPrefix(cipher, []byte("\x00\x00\x00\x04none"))
	}
	return strings.Contains(key.Type+key.Headers["Proc-Type"], "ENCRYPTED")
}

func machineVariables(env xdg.Env, policy settings.Sandbox) []machineCredential {
	var found []machineCredential
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); secret.Variable(name, value) {
			m := machineCredential{name: "the variable " + name, narrow: "unset it before you start one"}
			m.denied = slices.ContainsFunc(policy.DenyEnv, func(rule settings.NameRule) bool { return rule.Name == name })
			m.read([]byte(value))
			found = append(found, m)
		}
	}
	return found
}

func machineSockets(o settings.Options, systemEngine string) []machineCredential {
	var found []machineCredential
	if socket := o.Env.Get("SSH_AUTH_SOCK"); machineSocket(socket) {
		found = append(found, machineCredential{
			name: "ssh-agent, through SSH_AUTH_SOCK", kinds: []string{"every key loaded in it, broad"}, broad: true,
			narrow: "load keys with `ssh-add -c`, which asks before each use",
		})
	}
	engines := []string{strings.TrimPrefix(o.Env.Get("DOCKER_HOST"), "unix://"), systemEngine, filepath.Join(o.Dirs.Home, ".docker", "run", "docker.sock")}
	if dir := o.Env.Get("XDG_RUNTIME_DIR"); dir != "" {
		engines = append(engines, filepath.Join(dir, "docker.sock"), filepath.Join(dir, "podman", "podman.sock"))
	}
	for _, socket := range engines {
		if machineSocket(socket) {
			found = append(found, machineCredential{
				name: "a container engine's socket", file: socket, kinds: []string{"all the rights of its daemon, often root's, broad"}, broad: true,
				narrow: "stop the engine, or leave its group",
			})
		}
	}
	return found
}

func machineStores(dirs xdg.Dirs, policy settings.Sandbox) []machineCredential {
	var found []machineCredential
	for _, store := range secret.Stores() {
		at := machineStorePath(dirs, store)
		info, err := os.Stat(at)
		if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
			continue
		}
		m := machineCredential{name: "the credential store " + store, file: at}
		rule, files := "/"+filepath.ToSlash(at), []string{at}
		if rel, err := filepath.Rel(dirs.Home, at); err == nil && filepath.IsLocal(rel) {
			rule = "~/" + filepath.ToSlash(rel)
		}
		if info.IsDir() {
			rule, files = rule+"/**", machineEntries(at)
		}
		if strings.Contains(store, "hist") || strings.HasSuffix(store, "_sessions") {
			m.name = "any secret that was typed into " + store
		} else if files = m.readFiles(files, machineMixed(store)); len(files) == 0 {
			continue
		}
		m.narrow = `add "Read(` + rule + `)" to permissions.deny`
		m.denied = !slices.ContainsFunc(files, func(file string) bool {
			return !slices.ContainsFunc(policy.DenyRead, func(rule settings.PathRule) bool { return rule.Path.Covers(file) })
		})
		found = append(found, m)
	}
	return found
}

// readFiles returns those of a store's files that may hold a credential. A
// large one is a database or a cache, and is taken on its name.
func (m *machineCredential) readFiles(files []string, mixed bool) []string {
	const limit = 16 << 10
	return slices.DeleteFunc(files, func(file string) bool {
		text, err := safefile.Read(file, limit)
		if err != nil || bytes.IndexByte(text, 0) >= 0 {
			return mixed
		}
		if name := filepath.Base(file); strings.HasSuffix(name, ".pub") || strings.HasPrefix(name, "known_hosts") || name == "authorized_keys" {
			return true
		}
		m.read(text)
		return mixed && !secret.HoldsPrivateKey(text) && len(secret.Lines(string(text))) == 0
	})
}

// machineMixed reports whether a store is as often mere settings.
func machineMixed(store string) bool {
	switch path.Base(store) {
	case ".ssh", ".npmrc", ".yarnrc.yml", "rc", "gradle.properties", ".terraformrc", ".tofurc":
		return true
	}
	return false
}

// machineEntries lists the start of a folder: a store may be a browser's whole profile.
func machineEntries(dir string) []string {
	const most = 64
	folder, err := os.Open(dir)
	if err != nil {
		return nil // then an agent cannot read it either
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(most) // an empty one ends at once
	slices.Sort(names)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

func machineStorePath(dirs xdg.Dirs, store string) string {
	for _, base := range [...][2]string{{".config/", dirs.Config}, {".cache/", dirs.Cache}, {".local/share/", dirs.Data}, {".local/state/", dirs.State}} {
		if rest, ok := strings.CutPrefix(store, base[0]); ok {
			return filepath.Join(base[1], rest)
		}
	}
	return filepath.Join(dirs.Home, store)
}
