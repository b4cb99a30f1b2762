package effect

// publishRows covers package managers.
func publishRows(name string) []serviceRow {
	switch name {
	case "npm", "pnpm", "yarn", "lerna", "changeset", "vsce", "ovsx", "jsr":
		return []serviceRow{
			{"publish", Publish, publishes, "npm pack --dry-run"},
			{"npm publish", Publish, publishes, "npm pack --dry-run"},
			{"workspace * ... publish", Publish, publishes, ""},
			{"workspaces foreach ... publish", Publish, publishes, ""},
			{"unpublish|deprecate", Publish, "withdraws a published package", ""},
			{"token create", showSecret, "a registry token", ""},
			{"config get *_authToken|*_auth|*_password|npmAuthToken", showSecret, "a registry token", ""},
		}
	case "semantic-release", "release-it", "np":
		return []serviceRow{
			{"$ !-d|--version|--preview|--no-publish", Publish, publishes, ""},
			{"publish|major|minor|patch !-d|--preview|--no-publish", Publish, publishes, ""},
		}
	case "cargo":
		return []serviceRow{
			{"publish !-n", Publish, publishes, "+--dry-run"},
			{"yank !--undo", Publish, "withdraws a published version", ""},
			{"release --execute|-x", Publish, publishes, ""},
		}
	case "twine":
		return []serviceRow{{"upload", Publish, publishes, "twine check dist/*"}}
	case "poetry", "uv", "hatch", "flit", "pdm", "rye", "maturin", "pixi":
		return []serviceRow{{"publish|upload", Publish, publishes, ""}}
	case "setup.py":
		return []serviceRow{{"... upload", Publish, publishes, ""}}
	case "gem", "nuget", "choco":
		return []serviceRow{{"push|yank|delete", Publish, publishes, ""}}
	case "pod":
		return []serviceRow{{"trunk push|delete", Publish, publishes, ""}}
	case "dart", "flutter":
		return []serviceRow{{"pub publish !-n", Publish, publishes, "+--dry-run"}}
	case "mvn", "mvnw":
		return []serviceRow{
			{"... flyway:clean|liquibase:dropAll", ResetDatabase, wipesDatabase, ""},
			{"... deploy|deploy:*|release:perform", Publish, publishes, ""},
		}
	case "gradle", "gradlew", "sbt":
		return []serviceRow{
			{match: "-m"},
			{"... flywayClean|*:flywayClean|dropAll", ResetDatabase, wipesDatabase, ""},
			{"... publish|*:publish|publishPlugins|publishSigned|publishToSonatype|publishToMavenCentral|publishAndRelease*|publish*Repository", Publish, publishes, ""},
		}
	case "cabal", "stack", "conan", "anaconda", "luarocks":
		return []serviceRow{{"upload", Publish, publishes, ""}}
	case "goreleaser":
		return []serviceRow{{"release !--snapshot|--skip-publish|--skip=*publish*", Publish, publishes, ""}}
	}
	return nil
}

// agentRows covers toerail and the agents themselves.
func agentRows(name string) []serviceRow {
	switch name {
	case "toerail":
		return []serviceRow{
			{"allow", SelfApprove, "widens the policy or approves a refused call", ""},
			{"trust", SelfApprove, "lets the project's files widen the policy", ""},
			{"init --remove", SelfApprove, "removes the guard", ""},
			{"audit --scrub", SelfApprove, "rewrites the agents' history", ""},
			{"draft apply", SelfApprove, "lands a draft's changes unreviewed", ""},
		}
	case "claude", "codex", "gemini", "copilot", "cursor-agent", "opencode":
		return []serviceRow{
			{"config set|add|remove|rm", ConfigAgent, changesAgent, ""},
			{"mcp add|add-*|remove|enable|reset-project-choices", ConfigAgent, changesAgent, ""},
			{"plugin|plugins|extension|extensions|hooks|features install|i|add|enable|disable|link|uninstall|migrate", ConfigAgent, changesAgent, ""},
			{"plugin marketplace add", ConfigAgent, changesAgent, ""},
			{"setup-token", showSecret, "the agent's login token", ""},
		}
	}
	return nil
}
