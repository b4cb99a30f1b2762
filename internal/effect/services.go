package effect

func serviceProgram(string) program { return nil }
