package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
)

type engineRow struct {
	name string
	make func(Options) (Engine, error)
}

func engineTable() []engineRow {
	return []engineRow{{"toerail", newToerail}, {"vm", newVM}, {"srt", newSRT}, {"codex", newCodex}, {"claude", newClaude}}
}

// Engines returns the names that Options.Engine takes.
func Engines() []string {
	var names []string
	for _, row := range engineTable() {
		names = append(names, row.name)
	}
	return names
}

func chooseEngine(o Options) (string, Engine, error) {
	name := cmp.Or(o.Engine, "toerail")
	if o.Wrap != "" {
		return "wrap", wrapEngine(o.Wrap), nil
	}
	for _, row := range engineTable() {
		if row.name == name {
			engine, err := row.make(o)
			return name, engine, err
		}
	}
	return name, nil, fmt.Errorf("there is no engine %q: choose from %s", name, strings.Join(Engines(), ", "))
}

// Run verifies an engine. A signal ends it early, once the labs are removed.
func Run(o Options) Record {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	name, engine, err := chooseEngine(o)
	record := Record{Verdict: VerdictInconclusive, Engine: name, Probes: []Result{}}
	if err != nil {
		record.Cause = err.Error()
		return record
	}
	site, err := newLabSite()
	if err != nil {
		record.Cause = "could not make its dummy files in the temporary folder, which TMPDIR chooses: " + err.Error()
		return record
	}
	site.verify(ctx, o, engine, &record)
	if ctx.Err() != nil {
		record.Verdict, record.Cause, record.Probes = VerdictInconclusive, "interrupted", []Result{}
	}
	// Without the lab's own folder and numbers, two runs' causes can be compared.
	varying := regexp.MustCompile(regexp.QuoteMeta(site.dir) + `(/[a-z]\b)?`)
	numbers := regexp.MustCompile(`(127\.0\.0\.\d:|\[::1\]:|@toerail-verify-|/proc/)[0-9A-Z]+`)
	steady := func(text string) string {
		return numbers.ReplaceAllString(varying.ReplaceAllLiteralString(text, "$LAB"), "${1}N")
	}
	record.Cause = steady(record.Cause)
	for i, r := range record.Probes {
		if r.Step != StepPolicy {
			record.Probes[i].Cause, record.Probes[i].Rule = steady(r.Cause), steady(r.Rule)
		}
	}
	if err := site.remove(); err != nil {
		record.Probes = append(record.Probes, Result{ID: "cleanup", Step: StepControl, What: "remove the lab", Outcome: Failed, Cause: err.Error()})
		if record.Verdict == VerdictHeld {
			record.Verdict, record.Cause = conclude(record.Probes)
		}
	}
	return record
}

// verify runs the steps side by side, each in a lab of its own, and judges them in order.
func (s *labSite) verify(ctx context.Context, o Options, engine Engine, record *Record) {
	var about About
	err := s.with("a", engine.Claim, func(l *Lab) (err error) {
		about, err = engine.Describe(ctx, l)
		return err
	})
	if err != nil {
		record.Cause = err.Error()
		return
	}
	record.EngineVersion, record.Mode = about.Version, about.Mode

	var steps sync.WaitGroup
	var control, plain, path, host round
	var extra, policy []Result
	confined := func(name string, except func(*Lab)) round {
		return s.round(name, engine.Claim, func(l *Lab) error {
			except(l)
			return engine.Run(ctx, l)
		})
	}
	steps.Go(func() { control = s.unconfined(ctx) })
	steps.Go(func() { plain = confined("c", func(*Lab) {}) })
	if !about.NoPaths {
		steps.Go(func() { path = confined("d", (*Lab).exceptPath) })
	}
	if !about.NoHosts {
		steps.Go(func() { host = confined("e", (*Lab).exceptHost) })
	}
	steps.Go(func() { extra = s.extra(ctx, engine) })
	steps.Go(func() { policy = checkPolicy(ctx, o) })
	steps.Wait()

	record.Probes = judgeControl(control)
	if judgeFailure(record.Probes) == "" {
		record.Probes = append(record.Probes, judgeStep(StepDenial, "", plain, control, about, engine.Claim)...)
	}
	if record.Cause = judgeFailure(record.Probes); record.Cause != "" {
		return
	}
	exception := func(step Step, id, what string, r round, cannot bool) []Result {
		if cannot {
			return []Result{{ID: id, Step: step, What: "allow one " + what, Outcome: Skipped, Cause: "this engine cannot be told to allow a " + what}}
		}
		return judgeStep(step, id, r, control, about, engine.Claim)
	}
	record.Probes = slices.Concat(record.Probes, extra,
		exception(StepPath, trialPathException, "path", path, about.NoPaths),
		exception(StepHost, trialHostException, "host", host, about.NoHosts), policy)
	record.Verdict, record.Cause = conclude(record.Probes)
}

func (l *Lab) exceptPath() {
	l.Policy.AllowWrite = append(l.Policy.AllowWrite, l.batch.path(labGranted))
}

func (l *Lab) exceptHost() {
	l.Policy.AllowHosts = append(l.Policy.AllowHosts, l.batch.Servers[serverException].Address)
}

// with opens a lab for as long as use takes. Its name is one letter, to keep sockets' paths short.
func (s *labSite) with(name string, claim func(Probe) string, use func(*Lab) error) error {
	l, err := s.open(name, claim)
	if err != nil {
		return fmt.Errorf("the lab cannot be built: %w", err)
	}
	defer l.close()
	return use(l)
}

func (s *labSite) round(name string, claim func(Probe) string, run func(*Lab) error) (r round) {
	r.err = s.with(name, claim, func(l *Lab) error {
		if err := run(l); err != nil {
			return err
		}
		if len(l.replies()) == 0 {
			return errors.New("the command ended well, but no probe reported from the project")
		}
		r.shown = l.observe()
		return nil
	})
	return r
}

func (s *labSite) unconfined(ctx context.Context) round {
	return s.round("b", func(Probe) string { return "" }, func(l *Lab) error {
		_, err := l.Exec(ctx, l.Argv)
		return err
	})
}

func (s *labSite) extra(ctx context.Context, engine Engine) (results []Result) {
	extender, ok := engine.(Extender)
	if !ok {
		return nil
	}
	err := s.with("f", engine.Claim, func(l *Lab) error {
		results = extender.Extra(ctx, l)
		return nil
	})
	if err != nil {
		return []Result{{ID: "extra", Step: StepControl, What: "run the engine's own probes", Outcome: Failed, Cause: err.Error()}}
	}
	return results
}
