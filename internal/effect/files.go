package effect

func fileProgram(string) program { return nil }
