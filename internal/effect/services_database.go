package effect

import (
	"slices"
	"strings"

	"toerail/internal/shell"
)

// sqlClient says where a client finds its statements, besides standard input.
type sqlClient struct {
	syntax
	commands, files string // options, separated by spaces
	embedded        bool   // the operands are a database file and then statements
	mysql           bool
}

func databaseProgram(name string) program {
	var client sqlClient
	switch name {
	case "psql", "pgcli", "usql", "vsql", "ysqlsh":
		client = sqlClient{syntax: syntax{valued: "-h -p -U -d -v -o -F -P"}, commands: "-c --command", files: "-f --file"}
	case "mysql", "mariadb", "mycli", "mysqlsh":
		client = sqlClient{syntax: syntax{valued: "-h -P -u -D -S"}, commands: "-e --execute --init-command", mysql: true}
	case "sqlite3", "sqlite", "duckdb", "litecli":
		client = sqlClient{syntax: syntax{valued: "-separator -nullvalue", whole: true}, commands: "-cmd -c -s -e", files: "-init -f", embedded: true}
	case "sqlcmd", "snowsql", "clickhouse", "clickhouse-client":
		client = sqlClient{syntax: syntax{valued: "-S -U -P -d -h"}, commands: "-Q -q --query", files: "-i -f --queries-file"}
	case "cqlsh", "cockroach", "trino", "presto", "spark-sql", "hive", "beeline", "sqlplus":
		client = sqlClient{syntax: syntax{valued: "-u -p -k"}, commands: "-e --execute", files: "-f --file"}
	case "redis-cli", "valkey-cli", "keydb-cli":
		return redisProgram
	case "mongo", "mongosh":
		return mongoProgram
	default:
		return nil
	}
	return client.run
}

func (client sqlClient) run(a *Analysis, c *shell.Call) string {
	client.valued += " " + client.commands + " " + client.files
	words := slices.Clone(c.Args[1:])
	if client.mysql { // -pPASSWORD is no bundle of letters
		words = slices.DeleteFunc(words, func(w string) bool { return strings.HasPrefix(w, "-p") })
	}
	line := client.parse(words)
	scripts := append(line.values(strings.Fields(client.commands)...), a.statementsIn(c, c.Stdin))
	target := strings.Join(append(line.values("-h", "--host", "-d", "--dbname", "-D", "--database", "-S"), line.operands...), " ")
	if client.embedded {
		if target = line.operand(0); target == "" || strings.Contains(target, ":memory:") || strings.HasPrefix(c.Path(target), "/tmp/") && !strings.HasPrefix(c.Path(target), c.Dir+"/") {
			return a.Holes.Derived()
		}
		scripts = append(scripts, line.operands[1:]...)
	}
	files := line.values(strings.Fields(client.files)...)
	for _, script := range scripts {
		if verb, name, _ := strings.Cut(script, " "); serviceGlob(`.read|\i|source`, verb) {
			files = append(files, strings.TrimRight(name, ";\n"))
		}
	}
	for _, name := range files {
		scripts = append(scripts, a.Source(c, c.Path(name)))
	}
	a.runSQL(c, strings.Join(scripts, "\n;"), target, client.mysql)
	return a.Holes.Derived()
}

// statementsIn puts the text of the local files in input in their place.
func (a *Analysis) statementsIn(c *shell.Call, input string) string {
	return a.Holes.Fill(input, func(h shell.Hole) string {
		if h.Kind == shell.File && h.Name != "" {
			local := *c
			local.Remote = h.Remote
			return a.Source(&local, h.Name)
		}
		return a.Holes.New(h)
	})
}

func (a *Analysis) runSQL(c *shell.Call, text, target string, mysql bool) {
	if loss, changes := sqlLoss(text, mysql); loss != "" {
		a.add(Effect{Kind: DropData, Call: c, Target: target, Detail: loss})
	} else if changes {
		a.add(Effect{Kind: ChangeService, Call: c, Target: target, Detail: "changes a database"})
	}
}

func redisProgram(a *Analysis, c *shell.Call) string {
	line := syntax{valued: "-h -p -a -n -u -s -r -i -d --user --pass --cacert --cert --key --sni --pattern", ordered: true}.parse(c.Args[1:])
	commands := [][]string{line.operands}
	if len(line.operands) == 0 {
		for text := range strings.Lines(a.statementsIn(c, c.Stdin)) {
			commands = append(commands, strings.Fields(text))
		}
	}
	e := Effect{Call: c, Target: strings.Join(line.values("-h", "-u"), " ")}
	for _, words := range commands {
		switch s := newSQLStatement(words); {
		case serviceGlob("flushall|flushdb", s.at(0)), s.at(0) == "call" && line.has("--cluster") && serviceGlob("flushall|flushdb", s.at(2)):
			e.Kind, e.Detail = DropData, "deletes every key"
		case serviceGlob("del|unlink", s.at(0)) && a.redisListed(words):
			e.Kind, e.Detail = DropData, "deletes every key that was listed"
		case serviceGlob("del|unlink|set|hset|expire|shutdown", s.at(0)):
			e.Kind, e.Detail = ChangeService, "changes a database"
		default:
			continue
		}
		a.add(e)
	}
	if line.has("--scan") && serviceGlob(`|\*`, line.value("--pattern")) || strings.EqualFold(line.operand(0), "keys") && line.operand(1) == "*" {
		return a.Holes.New(shell.Hole{Kind: shell.Unknown, Name: redisAllKeys})
	}
	return a.Holes.Derived()
}

const redisAllKeys = "every Redis key"

func (a *Analysis) redisListed(words []string) bool {
	for h := range a.Holes.Sources(strings.Join(words, "")) {
		if h.Name == redisAllKeys {
			return true
		}
	}
	return false
}

func mongoProgram(a *Analysis, c *shell.Call) string {
	line := syntax{valued: "--eval -f --file --host --port -u -p --username --password --authenticationDatabase"}.parse(c.Args[1:])
	scripts := append(line.values("--eval"), a.statementsIn(c, c.Stdin))
	for _, name := range append(line.values("-f", "--file"), line.operands...) {
		if strings.HasSuffix(name, ".js") {
			scripts = append(scripts, a.Source(c, c.Path(name)))
		}
	}
	tokens := inlineTokens(strings.Join(scripts, "\n"), javaScript)
	for i := range tokens {
		next := codeAhead(tokens[i:], 5)
		e := Effect{Kind: DropData, Call: c, Target: line.value("--host") + " " + line.operand(0)}
		switch {
		case serviceGlob(".dropDatabase(*|{dropDatabase:*", next):
			e.Detail = "drops a whole database"
		case serviceGlob(".drop(*|.deleteMany({}|.deleteMany()*|.remove({}|.remove()*|.updateMany({}", next):
			e.Detail = "drops, empties or overwrites a whole collection"
		case serviceGlob(".insert*(*|.update*(*|.delete*(*", next):
			e.Kind, e.Detail = ChangeService, "changes a database"
		default:
			continue
		}
		a.add(e)
	}
	return a.Holes.Derived()
}

// serviceStatements follows the SQL or ORM code that a platform's or a framework's program is given.
func (a *Analysis) serviceStatements(c *shell.Call, line serviceLine) {
	name := c.Name()
	if !serviceGlob("bq|wrangler|turso|pscale|heroku|fly|flyctl|supabase|prisma|wp|drush|aws|gcloud|rails|manage.py|django-admin|artisan|console|typeorm", name) {
		return
	}
	sql := line.matches("... query|execute|execute-sql|*:query|*:sql|psql|pg:psql|connect|dbshell|dbconsole|execute-statement|start-query-execution") ||
		line.matches("db shell") || name == "pscale"
	if !sql && !line.matches("runner|r|console|c|shell|shell_plus|tinker") {
		return
	}
	texts := append(line.values("--command|--sql|--execute|--query-string"), a.statementsIn(c, c.Stdin))
	for _, word := range line.words {
		if strings.ContainsAny(word.text, " .:") {
			texts = append(texts, word.text)
		}
	}
	if !sql {
		a.runORM(c, strings.Join(texts, "\n"))
		return
	}
	for _, file := range line.values("--file") {
		texts = append(texts, a.Source(c, c.Path(file)))
	}
	a.runSQL(c, strings.Join(texts, "\n;"), "", false)
}

// runORM looks for a model that is emptied with no condition.
func (a *Analysis) runORM(c *shell.Call, code string) {
	tokens := inlineTokens(code, ruby)
	for i, t := range tokens {
		if t.kind == tokenName && t.text[0] >= 'A' && t.text[0] <= 'Z' && serviceGlob(
			"*.delete_all*|*.destroy_all*|*.objects.all().delete(*|*.truncate(*|*.query().delete(*", codeAhead(tokens[i:], 10)) &&
			!serviceGlob("*where*|*filter*", codeAhead(tokens[i:], 10)) {
			a.add(Effect{Kind: DropData, Call: c, Detail: "deletes every row of " + t.text})
			return
		}
	}
}

// codeAhead joins at most n tokens, up to a string.
func codeAhead(tokens []inlineToken, n int) string {
	var b strings.Builder
	for _, t := range tokens[:min(n, len(tokens))] {
		if t.kind == tokenString {
			break
		}
		b.WriteString(t.text)
	}
	return b.String()
}
