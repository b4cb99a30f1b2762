package shell

type interp struct{ Config }

func (in *interp) exec(*Call, []string) string           { return "" }
func (in *interp) script(*Call, string, []string) string { return "" }
