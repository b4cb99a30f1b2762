package effect

func inlineProgram(string) program { return nil }
