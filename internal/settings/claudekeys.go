package settings

// claudeKeys are Claude Code's other keys that it was seen to drop a file over.
var claudeKeys = []schemaKey{
	{"model", word}, {"cleanupPeriodDays", number}, {"env", table},
}

// checkClaudeKeys looks for the faults outside the policy's own keys that make
// Claude Code drop a file.
func (s *Source) checkClaudeKeys() {
	for _, key := range claudeKeys {
		if node := s.Root.Get(key.path); node != nil && !key.shape.fits(node) {
			s.drop(node.Line, key.path+" must be "+key.shape.String(), "correct the value")
		}
	}
	for _, group := range s.Root.Get("hooks", "PreToolUse").list() {
		for _, hook := range group.Get("hooks").list() {
			timeout, onFailure := hook.Get("timeout"), hook.Get("onFailure")
			switch {
			case hook.Get("type").text() == "command" && !hook.Get("command").is(String):
				s.drop(hook.Line, "a PreToolUse hook has no command", "add one, or remove the hook")
			case timeout != nil && timeout.Kind != Number:
				s.drop(timeout.Line, "a hook's timeout must be a number", "correct the value")
			case onFailure != nil && onFailure.text() != "block" && onFailure.text() != "continue":
				s.drop(onFailure.Line, "a hook's onFailure has an unknown value", `write "block"`)
			}
		}
	}
}
