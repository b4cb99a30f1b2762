package effect

import (
	"path"

	"toerail/internal/secret"
)

// secretFile reports whether a file's text must stay out of the analysis.
func secretFile(name string) bool { return secret.FileName(path.Base(name)) == secret.Secret }
