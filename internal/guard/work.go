package guard

type repoCache struct{}
