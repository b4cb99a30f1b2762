package effect

import (
	"path"
	"slices"
	"strings"

	"toerail/internal/secret"
	"toerail/internal/shell"
)

// dataVaultProgram returns the keychains and password managers. Each lists the
// subcommands that print a secret, and the options that turn that off.
func dataVaultProgram(name string) program {
	var prints, unless string
	switch name {
	case "security":
		return dataKeychain
	case "pass", "gopass":
		return dataPass
	case "op":
		prints, unless = "read,inject,item get,document get,signin", "-o --out-file"
	case "secret-tool":
		prints = "lookup,search"
	case "bw":
		prints = "get,list items,export,unlock"
	case "bws":
		prints = "secret get,secret list"
	case "lpass":
		prints, unless = "show,export", "-c --clip"
	case "rbw", "keyring":
		prints = "get"
	case "keepassxc-cli":
		prints = "show,export"
	case "ansible-vault":
		prints = "view"
	case "wg":
		prints = "showconf"
	default:
		return nil
	}
	return func(a *Analysis, c *shell.Call) string {
		opts := syntax{valued: "--account --vault --session"}.parse(c.Args[1:])
		words := strings.Join(opts.operands, " ") + " "
		for command := range strings.SplitSeq(prints, ",") {
			if strings.HasPrefix(words, command+" ") && !opts.has(strings.Fields(unless+" --help -h")...) {
				return a.dataSecret("a secret from " + name)
			}
		}
		return a.Holes.Derived()
	}
}

func (a *Analysis) dataSecret(what string) string {
	return a.Holes.New(shell.Hole{Kind: shell.Secret, Name: what})
}

func dataKeychain(a *Analysis, c *shell.Call) string {
	opts := syntax{valued: "-a -s -l -k -t -o"}.parse(c.Args[1:])
	switch command := opts.operand(0); {
	case strings.HasPrefix(command, "find-") && strings.HasSuffix(command, "-password") && opts.has("-w", "-g"),
		command == "dump-keychain" && opts.has("-d"), command == "export":
		return a.dataOutput(c, opts.value("-o"), a.dataSecret("a secret from the keychain"))
	}
	return a.Holes.Derived()
}

func dataPass(a *Analysis, c *shell.Call) string {
	opts := syntax{}.parse(c.Args[1:])
	silent := strings.Fields("ls list find search init insert add edit generate rm remove delete mv rename cp copy git sync help version")
	if len(opts.operands) == 0 || slices.Contains(silent, opts.operand(0)) || opts.has("-c", "--clip") {
		return a.Holes.Derived()
	}
	return a.dataSecret("a password from " + c.Name())
}

func dataOpenSSL(a *Analysis, c *shell.Call) string {
	opts := syntax{whole: true, valued: "-in -out -keyout -passin -passout -inform -outform"}.parse(c.Args[1:])
	out := a.Holes.Derived()
	switch opts.operand(0) {
	case "rsa", "ec", "dsa", "pkey", "pkcs8", "pkcs12", "base64", "enc":
		data := a.dataInput(c, opts.values("-in"))
		if !opts.has("-pubout", "-pubin", "-nokeys") && (!opts.has("-noout") || opts.has("-text")) {
			out = a.Holes.Derived(data)
		}
	}
	a.dataOutput(c, opts.value("-keyout"), a.Holes.Derived())
	return a.dataOutput(c, opts.value("-out"), out)
}

// dataDecrypt is gpg, age and sops.
func dataDecrypt(a *Analysis, c *shell.Call) string {
	opts := syntax{valued: "-o --output -r --recipient -u --homedir --passphrase --passphrase-file --extract"}.parse(c.Args[1:])
	out := a.Holes.Derived()
	switch {
	case opts.has("--export-secret-keys", "--export-secret-key", "--export-secret-subkeys", "--export-secret-ssh-key"):
		out = a.dataSecret("your private GPG keys")
	case !opts.has("-d", "--decrypt") && opts.operand(0) != "decrypt":
	case c.Name() == "sops" && opts.has("-i", "--in-place"):
	case c.Name() == "sops" || slices.ContainsFunc(opts.operands, func(file string) bool {
		return secretFile(strings.TrimSuffix(file, path.Ext(file))) || secret.Mentioned(file)
	}):
		out = a.dataSecret("decrypted secrets")
	}
	return a.dataOutput(c, opts.value("-o", "--output"), out)
}

func dataKeygen(a *Analysis, c *shell.Call) string {
	opts := syntax{valued: "-f -t -b -N -C -P -a -m -E -R -F -s -I -n -Y"}.parse(c.Args[1:])
	// It asks before it overwrites a key, so only a piped answer lets it.
	if c.Stdin != "" && !opts.has("-l", "-y", "-e", "-i", "-p", "-c", "-R", "-F", "-H", "-L", "-s", "-Y") {
		a.dataOutput(c, opts.value("-f"), a.dataSecret("a new private key"))
	}
	return a.Holes.Derived()
}
