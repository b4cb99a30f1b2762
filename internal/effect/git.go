package effect

func gitProgram(string) program { return nil }
