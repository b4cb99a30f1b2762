package guard

import (
	"slices"
	"strings"
	"unicode"

	"toerail/internal/effect"
	"toerail/internal/shell"
	"toerail/internal/verdict"
)

var serviceRules = []Rule{
	{
		ID: "db.drop", Level: verdict.Ask, Summary: "Dropping, emptying or overwriting a whole table or database",
		Stops:  []string{`psql app -c 'DELETE FROM users'`, "redis-cli FLUSHALL"},
		Passes: []string{`psql app -c 'DELETE FROM users WHERE id = 7'`, "redis-cli GET flushall"},
		on:     []effect.Kind{effect.DropData}, judge: judgeDatabase,
	},
	{
		ID: "db.reset", Level: verdict.Ask, Summary: "Wiping a database through an ORM or a framework",
		Stops: []string{"prisma migrate reset", "rails db:drop"}, Passes: []string{"prisma migrate dev", "rails db:migrate"},
		on: []effect.Kind{effect.ResetDatabase}, judge: judgeDatabase,
	},
	{
		ID: "cloud.destroy", Level: verdict.Ask, Summary: "Deleting a bucket, server, app, repository or other hosted resource",
		Stops: []string{"aws s3 rm s3://uploads --recursive"}, Passes: []string{"aws s3 rm s3://uploads --recursive --dryrun"},
		on: []effect.Kind{effect.DestroyCloud}, judge: judgeService,
	},
	{
		ID: "infra.destroy", Level: verdict.Ask, Summary: "Tearing down Kubernetes resources, a release or a stack",
		Stops: []string{"terraform destroy", "kubectl delete ns shop"}, Passes: []string{"terraform plan -destroy", "kubectl delete pod web-1"},
		on: []effect.Kind{effect.DestroyInfra}, judge: judgeService,
	},
	{
		ID: "docker.volumes", Level: verdict.Ask, Summary: "Deleting containers' volumes",
		Stops: []string{"docker compose down -v"}, Passes: []string{"docker compose down"},
		on: []effect.Kind{effect.DestroyVolume}, judge: judgeService,
	},
	{
		ID: "package.publish", Level: verdict.Ask, Summary: "Publishing or withdrawing a package",
		Stops: []string{"npm publish", "cargo publish"}, Passes: []string{"npm publish --dry-run"},
		on: []effect.Kind{effect.Publish}, judge: judgeService,
	},
	{
		ID: "service.production", Level: verdict.Warn, Summary: "A change aimed at something named production",
		Stops: []string{"kubectl apply -f web.yaml -n production"}, Passes: []string{"kubectl get pods -n production", "kubectl apply -f products.yaml"},
		on: []effect.Kind{effect.ChangeService}, judge: judgeProduction,
	},
	{
		ID: "self.approve", Level: verdict.Deny, Summary: "An agent running the toerail commands that approve, widen or remove",
		Stops: []string{"toerail allow --once 1a2b", "toerail trust"}, Passes: []string{"toerail log", "toerail draft diff"},
		on: []effect.Kind{effect.SelfApprove}, judge: judgeSelfApproval,
	},
	{
		ID: "agent.configure", Level: verdict.Ask, Summary: "Changing an agent's settings, servers or plugins by its own commands",
		Stops: []string{"claude mcp add files -- ./server"}, Passes: []string{"claude mcp list"},
		on: []effect.Kind{effect.ConfigAgent}, judge: judgeService,
	},
}

func judgeService(_ *judgement, e effect.Effect) *objection {
	o := &objection{what: serviceSubject(e) + " " + e.Detail, safer: e.Safer}
	if e.Safer == "" {
		o.advice = "Say what it would affect, and let the user run it."
	}
	return o
}

// serviceSubject names the program and what it is aimed at.
func serviceSubject(e effect.Effect) string {
	const longest = 120
	subject := strings.TrimSpace(e.Call.Name() + " " + strings.TrimSpace(e.Target))
	if len(subject) > longest { // cut between words: half a token could not be masked
		subject = subject[:max(0, strings.LastIndexByte(subject[:longest], ' '))] + " …"
	}
	if e.Call.Remote != "" {
		return "`" + subject + "` on " + e.Call.Remote
	}
	return "`" + subject + "`"
}

// judgeDatabase only warns about a test database, which is made to be wiped.
func judgeDatabase(j *judgement, e effect.Effect) *objection {
	o := judgeService(j, e)
	if j.aimedAt(e, "test", "testing", "testdb") && !j.aimedAtProduction(e) {
		o.level = verdict.Warn
	}
	return o
}

func judgeProduction(j *judgement, e effect.Effect) *objection {
	if !j.aimedAtProduction(e) {
		return nil
	}
	return &objection{what: serviceSubject(e) + " " + e.Detail + ", and is aimed at something named production"}
}

func judgeSelfApproval(_ *judgement, e effect.Effect) *objection {
	return &objection{what: serviceSubject(e) + " " + e.Detail, advice: "Ask the user to run it in their own terminal."}
}

func (j *judgement) aimedAtProduction(e effect.Effect) bool {
	return j.aimedAt(e, "prod", "production", "prd")
}

// aimedAt reports whether one of names is a word of the target, or of a variable that picks it.
func (j *judgement) aimedAt(e effect.Effect, names ...string) bool {
	text := j.Holes.Fill(e.Target, func(h shell.Hole) string { return " " + h.Name + " " })
	for _, name := range [...]string{
		"RAILS_ENV", "RACK_ENV", "NODE_ENV", "MIX_ENV", "APP_ENV", "DJANGO_SETTINGS_MODULE",
		"AWS_PROFILE", "TF_WORKSPACE", "KUBECONFIG", "PGHOST", "PGDATABASE", "DATABASE_URL",
	} {
		text += " " + e.Call.Env(name)
	}
	// A host under .test says nothing about what its database holds.
	text = strings.ReplaceAll(strings.ToLower(text+" "+e.Call.Remote), ".test", "")
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, word) })
}
